"""URLs, and what is known of each before it is fetched."""

import functools
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx

from imgml.data.walk import IMAGE_SUFFIXES
from imgml.scrape.outcomes import Outcome, Skip

_LONGEST_URL = 8000
_LONGEST_TEXT = 500
_PARTS = re.compile(r"(?:[^:/?#]+://([^/?#]*))?([^?#]*)")


@dataclass(frozen=True, slots=True)
class Find:
    """A URL to visit, and how it was found."""

    url: str
    label: str = ""
    is_image: bool = False
    """It is meant to be an image, so a page in its place is an error page, and is not searched."""
    depth: int = 0
    """How many links in a row may still be followed from it."""
    followed: bool = False
    """It is a link on `page`, and must stay on that site."""
    page_unread: bool = False
    """An engine named `page`, which may opt out."""
    page: str = ""
    alt: str = ""
    licence: str = ""
    licence_url: str = ""
    author: str = ""


def tidy_url(text: str, base: str = "") -> str:
    """One spelling for each address, with no password or fragment. A bad one is left for `parse_url` to refuse."""
    text = re.sub(r"[\t\r\n]", "", text).strip().partition("#")[0]
    try:
        text = urljoin(base, text)
        url = parse_url(text)
    except (ValueError, Skip):
        return tidy_text(re.sub(r"(?<=://)[^/]*@", "", text[: _LONGEST_URL + 1]), most=_LONGEST_URL + 1)
    return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}"


@functools.lru_cache(maxsize=1024)
def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, ValueError) as error:
        raise Skip(Outcome.BAD_URL, tidy_text(str(error))) from None
    if url.scheme not in ("http", "https"):
        raise Skip(Outcome.BAD_URL, "only http and https are fetched")
    if not re.fullmatch(rb"[\w.:-]+", url.raw_host) or not 0 <= (url.port or 0) < 2**16:
        raise Skip(Outcome.BAD_URL, "no valid host and port")
    if len(url.raw_path) + len(url.netloc) > _LONGEST_URL - len("https://"):
        raise Skip(Outcome.BAD_URL, f"over {_LONGEST_URL:,} characters")
    return url


def is_web(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))


def site_of(url: str) -> str:
    """The host and port, less `www.`."""
    return _parts(url)[0].removeprefix("www.")


def names_an_image(url: str) -> bool:
    return posixpath.splitext(_parts(url)[1])[1].lower() in IMAGE_SUFFIXES


def tidy_text(text: str, most: int = _LONGEST_TEXT) -> str:
    """A stranger's text, fit for one cell of a table."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())[:most]


def _parts(url: str) -> tuple[str, ...]:
    match = _PARTS.match(url)
    return match.groups("") if match else ("", "")
