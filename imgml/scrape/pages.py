"""Finds the images and links of a page, as it is written."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

from imgml.scrape import robots
from imgml.scrape.finds import is_web, names_an_image, site_of, tidy_text, tidy_url

_LAZY = ("data-src", "data-lazy-src", "data-lazy", "data-original", "data-echo", "data-url")
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "poster")
_PREVIEWS = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image")
_UNREADABLE_TYPES = ("image/jxl", "image/svg+xml")
_NOTHING_TO_FETCH = ("#", "data:", "blob:", "about:", "javascript:")
_MOST_NESTING = 200
_MOST_NEIGHBOURS = 40  # Unclosed tags can put all the rest of a page inside each one.

# As in the HTML standard, a URL runs to the next space, so it may hold commas.
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|([^,]*))")
_DESCRIPTOR = re.compile(r"\s*(\d{1,9}(?:\.\d+)?|\.\d+)([wx])")
_IN_BRACKETS = r"""\(\s*+(?:"[^"]*+"|'[^']*+'|[^()]*+)"""
_CSS_BACKGROUND = re.compile(rf"background(?:-image)?\s*+:((?:[^;{{}}(]++|{_IN_BRACKETS})*+)", re.IGNORECASE)
_CSS_URL = re.compile(r"""url\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s()]++))""", re.IGNORECASE)

warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=__name__)


@dataclass(frozen=True)
class Page:
    url: str
    """Where it is, after redirects."""
    images: dict[str, str]
    """Each image's URL, with its alt text."""
    links: list[str]
    """Those that stay on the site and may be followed."""
    opt_out: str


class _ShallowSoup(BeautifulSoup):
    """Caps nesting, as browsers do. Beautiful Soup's time grows with the square of the number of unclosed tags."""

    def handle_starttag(self, *arguments: Any, **options: Any) -> Tag | None:
        if len(self.tagStack) > _MOST_NESTING:
            self.endData()
            while len(self.tagStack) > _MOST_NESTING // 2:
                self.popTag()
        return super().handle_starttag(*arguments, **options)


def read_page(html: bytes, url: str, charset: str | None, robots_headers: list[str]) -> Page:
    soup = _ShallowSoup(html, "lxml", from_encoding=charset)
    tags = [tag for tag in soup.descendants if isinstance(tag, Tag)]
    base = tidy_url(next((_get(tag, "href") for tag in tags if tag.name == "base" and tag.has_attr("href")), ""), url)
    base = base if is_web(base) else url
    metas = [tag for tag in tags if tag.name == "meta" and _get(tag, "name").lower() in ("robots", robots.AGENT)]
    asked = robots.directives([*robots_headers, *(_get(tag, "content") for tag in metas)])

    images: dict[str, str] = {}
    for tag in tags:
        for address, alt in _images(tag):
            if _fetchable(address) and (image := tidy_url(address, base)) != url:
                images[image] = images.get(image) or tidy_text(alt)
    links = [] if asked & {"nofollow", "none"} else [tidy_url(address, base) for address in _links(tags)]
    on_site = [link for link in links if is_web(link) and site_of(link) == site_of(url) and link not in images]
    return Page(url, images, list(dict.fromkeys(on_site)), robots.opt_out(asked))


def _links(tags: list[Tag]) -> Iterator[str]:
    for tag in tags:
        if tag.name in ("a", "area") and "nofollow" not in _get(tag, "rel").lower() and _fetchable(_get(tag, "href")):
            yield _get(tag, "href")


def _images(tag: Tag) -> Iterator[tuple[str, str]]:
    if tag.name == "img" and not _in_picture(tag):
        yield _largest([tag]), _get(tag, "alt")
    elif tag.name == "picture":
        yield _largest(_inside(tag, "source", "img")), _alt_inside(tag)
    elif tag.name == "a" and names_an_image(_get(tag, "href")):
        yield _get(tag, "href"), _alt_inside(tag)
    elif tag.name == "meta" and (_get(tag, "property") or _get(tag, "name")).lower() in _PREVIEWS:
        yield _get(tag, "content"), ""

    styles = [tag.get_text() if tag.name == "style" else _get(tag, "style")]
    for value in filter(None, (_get(tag, name) for name in _BACKGROUNDS)):
        if _CSS_URL.search(value):
            styles.append(f"background: {value}")
        elif not re.fullmatch(r"[\w-]+|\w+\(.*", value):  # Those are colours.
            yield value, _get(tag, "aria-label")
    for declaration in _CSS_BACKGROUND.findall(";".join(styles)):
        yield from (("".join(spellings), _get(tag, "aria-label")) for spellings in _CSS_URL.findall(declaration))


def _in_picture(tag: Tag) -> bool:
    """The parser does not know that `<source>` is empty, and puts the `<img>` inside it."""
    outside = (parent.name for parent in islice(tag.parents, _MOST_NEIGHBOURS) if parent.name != "source")
    return next(outside, "") == "picture"


def _inside(tag: Tag, *names: str) -> list[Tag]:
    return [part for part in islice(_below(tag), _MOST_NEIGHBOURS) if part.name in names]


def _below(tag: Tag) -> Iterator[Tag]:
    """`tag.descendants` would first walk down to the last of them."""
    for child in tag.contents:
        if isinstance(child, Tag):
            yield child
            yield from _below(child)


def _alt_inside(tag: Tag) -> str:
    return next((_get(image, "alt") for image in _inside(tag, "img")), "")


def _largest(tags: list[Tag]) -> str:
    """The best version that an `<img>` and its `<source>`s offer: the widest, else the one for the widest screen."""
    shown_width = next((_number(r"^(\d{1,9})$", _get(tag, "width")) for tag in tags if tag.name == "img"), 0) or 1
    ranked = [
        ((size * (shown_width if unit == "x" else 1), _screen_width(tag)), address)
        for tag in tags
        if _get(tag, "type").lower() not in _UNREADABLE_TYPES
        for address, size, unit in _versions(tag)
        if _fetchable(address)
    ]
    return max(ranked, key=lambda version: version[0], default=(None, ""))[1]


def _versions(tag: Tag) -> Iterator[tuple[str, float, str]]:
    """Lazy-loading attributes come first, to win a tie with the placeholder that they replace."""
    lazy = next((address for name in _LAZY if _fetchable(address := _get(tag, name))), "")
    yield lazy, 1, "x"
    srcset = next(filter(None, (_get(tag, name) for name in _SETS)), "")
    for address, descriptor in _CANDIDATE.findall(srcset):
        size, unit = match.groups() if (match := _DESCRIPTOR.match(descriptor)) else ("1", "x")
        yield address.rstrip(","), float(size), unit
    if not lazy and not _get(tag, "data-srcset") and not re.search(r"\dw\b", srcset):
        yield _get(tag, "src"), 1, "x"


def _screen_width(tag: Tag) -> int:
    media = _get(tag, "media")
    return _number(r"min-width: *(\d{1,9})", media) or (-1 if media else 0)


def _number(pattern: str, text: str) -> int:
    return int(match[1]) if (match := re.search(pattern, text)) else 0


def _fetchable(address: str) -> bool:
    return bool(address) and not address[:16].lower().startswith(_NOTHING_TO_FETCH)


def _get(tag: Tag, attribute: str) -> str:
    value = tag.get(attribute) or ""
    return (value if isinstance(value, str) else " ".join(value)).strip()
