"""What a site asks of robots: robots.txt, X-Robots-Tag and the robots meta tag."""

import re
from collections.abc import Iterable

from protego import Protego

AGENT = "imgml"
MOST_BYTES = 512 * 1024
MOST_REDIRECTS = 5

_OPT_OUTS = frozenset({"noai", "noimageai", "noindex", "noimageindex", "none"})
_WITH_A_VALUE = r"(?:max-[a-z-]+|unavailable_after)"


class Rules:
    def __init__(self, robots_txt: bytes = b"") -> None:
        self._parsed = Protego.parse(robots_txt.decode("utf-8-sig", errors="replace"))
        self.delay: float = self._parsed.crawl_delay(AGENT) or 0

    def allow(self, url: str) -> bool:
        return self._parsed.can_fetch(url, AGENT)


def directives(values: Iterable[str]) -> set[str]:
    """Those meant for imgml. In `noai, googlebot: noindex, nofollow`, the last two are for another robot."""
    found = set()
    for value in values:
        agent = AGENT
        for part in re.sub(rf"{_WITH_A_VALUE} *: *[^,\s]*", "", value[:2000].lower()).split(","):
            if named := re.match(r" *([a-z*][\w-]*) *:(.*)", part):
                agent, part = named.groups()
            if agent in (AGENT, "*"):
                found |= set(part.replace(";", " ").split())
    return found


def opt_out(found: set[str]) -> str:
    """The directives that forbid taking an image, or nothing."""
    return ", ".join(sorted(found & _OPT_OUTS))
