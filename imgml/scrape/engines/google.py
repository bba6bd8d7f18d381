"""Google, through googlesearch-python. It finds pages, whose images are then read like any page's."""

import importlib.util
import re
from contextlib import suppress
from typing import Any, NoReturn

from imgml.scrape.engines.base import Batch, Cursor, Engine
from imgml.scrape.finds import Find, is_web, site_of, tidy_text, tidy_url
from imgml.scrape.outcomes import Outcome, Setback, status_failure
from imgml.scrape.pacing import retry_after
from imgml.scrape.web import Web

_RESULTS_A_PAGE = 10
_GOOGLES_OWN = re.compile(r"((accounts|maps|policies|support)\.)?google\.com")


class _EndOfPage(Exception):
    pass


class Google(Engine):
    name = "google"
    default_url = "https://www.google.com/search"
    finds_images = False

    async def page(self, words: str, cursor: Cursor, web: Web) -> Batch:
        start = cursor.get("start", 0)
        finds = await self.ask_library(lambda: self._results(words, start))
        return Batch(finds, {"start": start + _RESULTS_A_PAGE} if finds else None)

    def _results(self, words: str, start: int) -> list[Find]:
        import requests

        # Empty and relative links count toward `num_results`, so ask for more than a page holds.
        most = start + 2 * _RESULTS_A_PAGE
        links = []
        try:
            with suppress(_EndOfPage):
                for link in self._library().search(
                    words, most, safe="active", timeout=15, start_num=start, unique=True
                ):
                    links.append(tidy_url(link))
        except requests.HTTPError as error:
            assert error.response is not None
            self.gate.hold(retry_after(error.response.headers.get("retry-after", "")))
            raise status_failure(error.response.status_code) from None
        except requests.RequestException as error:
            raise Setback(Outcome.UNREACHABLE, tidy_text(f"{type(error).__name__} from {self.url}")) from None
        return [Find(link) for link in links if is_web(link) and not _GOOGLES_OWN.fullmatch(site_of(link))]

    def _library(self) -> Any:
        """The library has a fixed address, and no way to ask for one page. A copy of it is ours to change."""
        import requests

        def stop(seconds: float) -> NoReturn:
            raise _EndOfPage

        spec = importlib.util.find_spec("googlesearch")
        assert spec and spec.loader
        library = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(library)
        vars(library).update(get=lambda url, **request: requests.get(self.url, **request), sleep=stop)
        return library
