"""DuckDuckGo's image search, through ddgs."""

import json
from typing import Any, ClassVar
from urllib.parse import unquote

from imgml.scrape.engines.base import Batch, Cursor, Engine
from imgml.scrape.finds import Find, is_web, parse_url, tidy_text, tidy_url
from imgml.scrape.network import proxy_for
from imgml.scrape.outcomes import Outcome, Setback, Skip, status_failure
from imgml.scrape.web import Web


class DuckDuckGo(Engine):
    name = "duckduckgo"
    default_url = "https://duckduckgo.com"
    # It cannot tell share-alike licences from the others, so it has no `cc-by`.
    licences: ClassVar = {"public-domain": "Public", "cc-by-sa": "ModifyCommercially"}

    async def page(self, words: str, cursor: Cursor, web: Web) -> Batch:
        number = cursor.get("page", 1)
        finds = await self.ask_library(lambda: self._results(words, number))
        return Batch(finds, {"page": number + 1} if finds else None)

    def _results(self, words: str, number: int) -> list[Find]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        library = DDGS(proxy=proxy_for(parse_url(self.url)), timeout=15)
        spellings = self._listen_in(library)
        filters = {"license_image": self.licences[self.options.licence]} if self.options.licence else {}
        try:
            # Any other backend may ignore safe search and the licence.
            rows = library.images(
                words, safesearch="on", backend="duckduckgo", page=number, max_results=None, **filters
            )
        except DDGSException as error:
            if isinstance(cause := error.args[0], Skip):
                raise cause from None
            if str(error) == "No results found.":
                return []
            if "vqd" in str(error) and "extract" in str(error):
                raise Skip(Outcome.RATE_LIMITED, "it gave no search token") from None
            raise Setback(Outcome.UNREACHABLE, tidy_text(str(error), most=200)) from None

        finds = []
        for row in rows:
            image, page = (tidy_url(spellings.get(row[key], row[key] or "")) for key in ("image", "url"))
            if image:
                alt = tidy_text(row["title"] or "")
                finds.append(Find(image, is_image=True, page=page, page_unread=is_web(page) and page != image, alt=alt))
        return finds

    def _listen_in(self, library: Any) -> dict[str, str]:
        """Send the library's requests to our address, and save what it throws away.

        That is the status of a refusal, and each URL's true spelling: it turns `a%20b%23c` into `a+b#c`.
        """
        client = library._get_engines("images", "duckduckgo")[0].http_client
        send, spellings = client.request, {}

        def request(method: str, url: str, **rest: Any) -> Any:
            response = send(method, url.replace(self.default_url, self.url.rstrip("/"), 1), **rest)
            if response.status_code == 202:  # Its way of saying 429.
                raise Setback(Outcome.RATE_LIMITED, "HTTP 202")
            if response.status_code != 200:
                raise status_failure(response.status_code)
            if url.endswith("/i.js"):
                for result in json.loads(response.text).get("results", []):
                    for address in filter(None, (result.get("image"), result.get("url"))):
                        spellings[unquote(address).replace(" ", "+")] = address
            return response

        client.request = request
        return spellings
