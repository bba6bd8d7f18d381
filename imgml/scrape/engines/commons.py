"""Wikimedia Commons, or any other MediaWiki, through its API."""

import json
import logging
import os
import re
from typing import Any, ClassVar

import httpx
from bs4 import BeautifulSoup

from imgml.errors import ImgmlError
from imgml.scrape.engines.base import Batch, Cursor, Engine
from imgml.scrape.finds import Find, tidy_text, tidy_url
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import Outcome, Setback, Skip
from imgml.scrape.pacing import Gate, with_retries
from imgml.scrape.web import USER_AGENT, Manners, Web

log = logging.getLogger(__name__)

SEARCHES_A_MINUTE, SEARCHES_A_MINUTE_WITH_CONTACT = 10, 200
LEAST_PAUSE = 5.0
_DOWNLOADS_AT_A_TIME = 2
_LAST_OFFSET = 10_000
_BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
_NOT_BITMAPS = ("image/svg+xml", "image/vnd.djvu")
_PUBLIC_DOMAIN = r"public domain|cc0|cc-zero|pdm?\b"
_QUERY: Cursor = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "generator": "search",
    "gsrnamespace": 6,
    "gsrlimit": 50,
    "prop": "imageinfo",
    "iiprop": "url|size|mime|sha1|extmetadata",
    "iiurlwidth": 500,
    "maxlag": 5,
}


class Commons(Engine):
    name = "commons"
    default_url = "https://commons.wikimedia.org/w/api.php"
    licences: ClassVar = {
        "public-domain": _PUBLIC_DOMAIN,
        "cc-by": rf"{_PUBLIC_DOMAIN}|cc[ -]by(?![ -]?[a-z])",
        "cc-by-sa": rf"{_PUBLIC_DOMAIN}|cc[ -]by([ -]sa)?(?![ -]?[a-z])",
    }
    takes_contact = True
    why_nothing = "Other words may find something."

    def __init__(self, options: ScrapeOptions) -> None:
        super().__init__(options)
        contact = (options.contact or os.environ.get("IMGML_CONTACT", "")).strip()
        if not re.fullmatch(r"[ -'*-\[\]-~]*", contact):
            raise ImgmlError(f"the contact {contact!r} cannot go in a header. Give a plain e-mail address or a URL.")
        if not contact:
            log.info(
                f"With no --contact, Commons allows {SEARCHES_A_MINUTE} search requests a minute, of 50 results each. "
                f"An e-mail address or a URL raises that to {SEARCHES_A_MINUTE_WITH_CONTACT}, and goes only to Commons."
            )
        agent = f"{USER_AGENT} ({contact})" if contact else USER_AGENT
        self.gate.interval = 60 / (SEARCHES_A_MINUTE_WITH_CONTACT if contact else SEARCHES_A_MINUTE)
        self._api_manners = Manners(agent, self.gate, LEAST_PAUSE, is_api=True)
        self.download_manners = Manners(agent, Gate(_DOWNLOADS_AT_A_TIME), LEAST_PAUSE)

    def allows(self, find: Find) -> bool:
        return not self.options.licence or bool(re.match(self.licences[self.options.licence], find.licence.lower()))

    async def page(self, words: str, cursor: Cursor, web: Web) -> Batch:
        position = cursor or {"gsrsearch": f"{words} filetype:bitmap"}
        answer = await with_retries(lambda: self._ask(position, web), self.options.retries)
        if not (cursor or answer.keys() & {"query", "continue"}) and self.url != self.default_url:
            # A wiki without the CirrusSearch extension takes `filetype:bitmap` for words that must be there.
            return await self.page(words, {"gsrsearch": words}, web)
        try:
            pages = sorted(answer.get("query", {}).get("pages", []), key=lambda page: page.get("index", 0))
            finds = [self._find(page, page["imageinfo"][0]) for page in pages if _is_bitmap(page)]
            following = {"gsrsearch": position["gsrsearch"], **answer.get("continue", {})}
            ended = (
                "continue" not in answer or following == cursor or int(following.get("gsroffset", 0)) >= _LAST_OFFSET
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._not_an_api() from None
        return Batch(finds, None if ended else following)

    async def _ask(self, position: Cursor, web: Web) -> dict[str, Any]:
        try:
            reply = await web.fetch(str(httpx.URL(self.url).copy_merge_params(_QUERY | position)), self._api_manners)
            answer = json.loads(reply.read())
            error = answer.get("error", {})
            problem = tidy_text(f"{error.get('code')}: {error.get('info', '')}")
        except Skip as failure:
            raise Skip(failure.outcome, failure.detail) from None  # It has had its retries.
        except (ValueError, AttributeError):
            raise self._not_an_api() from None
        if error.get("code") in _BUSY:
            self.gate.hold(max(LEAST_PAUSE, reply.retry_after))
            raise Setback(Outcome.RATE_LIMITED if error["code"] == "ratelimited" else Outcome.SERVER_ERROR, problem)
        if error:
            raise Skip(Outcome.HTTP_ERROR, problem.rstrip("."))
        return answer

    def _find(self, page: dict[str, Any], info: dict[str, Any]) -> Find:
        metadata = info.get("extmetadata") or {}  # PHP writes an empty one as a list.

        def text(field: str) -> str:
            html = str(metadata.get(field, {}).get("value", ""))
            return tidy_text(BeautifulSoup(f"<div>{html}</div>", "lxml").get_text())

        return Find(
            tidy_url(info.get("thumburl") or info["url"], self.url),
            is_image=True,
            page=tidy_url(info["descriptionurl"], self.url) if info.get("descriptionurl") else "",
            alt=text("ImageDescription") or tidy_text(os.path.splitext(page.get("title", "").partition(":")[2])[0]),
            licence=text("LicenseShortName"),
            licence_url=tidy_text(str(metadata.get("LicenseUrl", {}).get("value", ""))),
            author=text("Artist"),
        )

    def _not_an_api(self) -> Skip:
        return Skip(Outcome.HTTP_ERROR, f"{self.url} did not answer as a MediaWiki's api.php does")


def _is_bitmap(page: dict[str, Any]) -> bool:
    info = (page.get("imageinfo") or [{}])[0]
    mime = info.get("mime", "image/")
    return bool(info.get("thumburl") or info.get("url")) and mime.startswith("image/") and mime not in _NOT_BITMAPS
