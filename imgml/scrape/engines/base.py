"""What a search engine must do: give one page of results, and say where the next one is."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from imgml.errors import ImgmlError, listed, suggest
from imgml.scrape.finds import Find
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import Outcome, Skip
from imgml.scrape.pacing import Gate, with_retries
from imgml.scrape.sources import check_url
from imgml.scrape.web import PLAIN, Web

Cursor = dict[str, Any]
"""An engine's own note of where it is, as JSON. Empty at the first page."""

LICENCES = ("public-domain", "cc-by", "cc-by-sa")
"""Each admits those before it."""


@dataclass(frozen=True)
class Batch:
    finds: list[Find]
    next: Cursor | None


class Engine(ABC):
    name: ClassVar[str]
    default_url: ClassVar[str]
    finds_images: ClassVar[bool] = True
    """Otherwise it finds pages."""
    licences: ClassVar[Mapping[str, str]] = {}
    """The values of --licence that it can apply, each with its own word for it."""
    takes_contact: ClassVar[bool] = False
    seconds_between_searches: ClassVar[float] = 2
    why_nothing: ClassVar[str] = "It answers the same way when it blocks a search."

    def __init__(self, options: ScrapeOptions) -> None:
        if options.engine_url is not None:
            check_url(options.engine_url)
        if options.contact is not None and not self.takes_contact:
            raise ImgmlError(f"--contact goes only to Wikimedia Commons, not to {self.name}. Leave it out.")
        if options.licence is not None and options.licence not in LICENCES:
            raise ImgmlError(f"unknown licence '{options.licence}'. {suggest(options.licence, LICENCES)}")
        if options.licence and options.licence not in self.licences:
            can = f"It knows {listed(self.licences)}. " if self.licences else ""
            raise ImgmlError(
                f"{self.name} cannot filter by the licence '{options.licence}'. {can}Use --engine commons."
            )
        self.options, self.url = options, options.engine_url or self.default_url
        self.identity = f"{self.name} {self.url} {options.licence or ''}"
        self.gate = Gate(1, self.seconds_between_searches)
        self.download_manners = PLAIN

    async def search(self, words: str, cursor: Cursor, web: Web) -> Batch:
        others = " or ".join(f"--engine {kind.name}" for kind in Engine.__subclasses__() if kind.name != self.name)
        try:
            batch = await self.page(words, cursor, web)
        except Skip as failure:
            blocked = failure.outcome == Outcome.RATE_LIMITED or failure.detail == "HTTP 403"
            problem = f"the search for '{words}' on {self.name} {'was blocked' if blocked else 'failed'}: {failure}"
            raise ImgmlError(f"{problem}. Run the same command later, or try {others}.") from None
        if not (cursor or batch.finds or batch.next):
            raise ImgmlError(f"{self.name} found nothing for '{words}'. {self.why_nothing} Try {others}.")
        return batch

    @abstractmethod
    async def page(self, words: str, cursor: Cursor, web: Web) -> Batch:
        """Raises `Skip` if the engine does not answer properly."""

    def allows(self, find: Find) -> bool:
        """Whether a result has the licence that was asked for, where the engine leaves that to be checked."""
        return True

    async def ask_library(self, call: Callable[[], list[Find]]) -> list[Find]:
        """Run a library's blocking search, at this engine's pace."""

        async def attempt() -> list[Find]:
            async with self.gate.passing():
                return await asyncio.to_thread(call)

        return await with_retries(attempt, self.options.retries)
