"""Visits the URLs of each source until it has given enough.

A later run walks the same way again. The journal answers for all that is known, so only the rest is fetched.
"""

import asyncio
import json
import math
import weakref
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace

from imgml.errors import ImgmlError
from imgml.scrape import robots
from imgml.scrape.collection import Collection
from imgml.scrape.engines.base import Batch, Cursor, Engine
from imgml.scrape.finds import Find, site_of
from imgml.scrape.frontier import Frontier
from imgml.scrape.images import Download, examine
from imgml.scrape.journal import Journal
from imgml.scrape.options import SEARCH_LIMIT, ScrapeOptions
from imgml.scrape.outcomes import Outcome, Skip, too_large
from imgml.scrape.pages import Page, read_page
from imgml.scrape.sources import Source
from imgml.scrape.web import PLAIN, Manners, Reply, Web

MOST_VISITS = 80
"""At a time. With idle connections and spooled downloads, that stays under the 256 open files of macOS."""


@dataclass
class Crawl:
    options: ScrapeOptions
    engine: Engine | None
    web: Web
    journal: Journal
    collection: Collection
    decoders: Executor

    def __post_init__(self) -> None:
        self.failures: list[str] = []
        self.visited = 0
        self._room = asyncio.Semaphore(MOST_VISITS)
        self._fetching: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    async def gather(self, source: Source) -> None:
        limit = self.options.limit or (SEARCH_LIMIT if source.words else math.inf)
        frontier = Frontier(self.options.per_host)
        frontier.add(source.finds)
        cursor: Cursor | None = {} if source.words else None
        async with asyncio.TaskGroup() as visits:
            while True:
                # Every visit may keep an image, so no more are begun than the limit has room for.
                wanted = min(limit - self.collection.kept[source.key], MOST_VISITS) > frontier.visiting
                if wanted and (find := frontier.take()):
                    visits.create_task(self._visit(source, find, frontier))
                elif wanted and cursor is not None and not (frontier or frontier.reading):
                    cursor = await self._search(source, cursor, frontier)
                elif frontier.visiting:
                    await frontier.wait()
                else:
                    break
        self.journal.record(source, frontier, Skip(Outcome.NOT_NEEDED, "--limit was reached"))

    async def _search(self, source: Source, cursor: Cursor, frontier: Frontier) -> Cursor | None:
        """Queue one more page of results, and say where the next one is."""
        assert self.engine
        request = json.dumps([self.engine.identity, source.words, cursor])
        batch: Batch | None = self.journal.recall_search(request)
        if batch is None:
            try:
                batch = await self.engine.search(source.words, cursor, self.web)
            except ImgmlError as error:
                self.failures.append(str(error))
                return None
            if batch.finds:  # No results may be an engine's way to block, which passes.
                self.journal.remember_search(request, batch)
        depth = 0 if self.engine.finds_images else self.options.depth
        new = frontier.add(replace(find, label=source.label, depth=depth) for find in batch.finds)
        return batch.next if new or not batch.finds else None

    async def _visit(self, source: Source, find: Find, frontier: Frontier) -> None:
        try:
            async with self._room:
                result = await self._picture_or_page(source, find)
        except Skip as skip:
            self.journal.record(source, [find], skip)
        else:
            if isinstance(result, Page):
                self.journal.record(source, [find], self._explore(result, source, find, frontier))
            else:
                self.collection.claim(result, source.key)
                self.journal.record(source, [find], result)
        self.visited += 1
        frontier.done(find)

    async def _picture_or_page(self, source: Source, find: Find) -> int | Page:
        engine = self.engine if source.words else None
        if engine and not engine.allows(find):
            raise Skip(Outcome.OTHER_LICENCE, find.licence or "no licence is stated")
        if find.page_unread and (reason := await self._opt_out_of(find.page)):
            raise Skip(Outcome.OPTED_OUT, f"its page says {reason}")
        async with self._fetching.setdefault(find.url, asyncio.Lock()):
            answer = await self._answer(find.url, engine.download_manners if engine else PLAIN)
            if isinstance(answer, Download):
                answer = self.collection.add(answer, _cells(find, source))
                self.journal.remember(find.url, answer)
        return answer

    async def _opt_out_of(self, url: str) -> str:
        async with self._fetching.setdefault(url, asyncio.Lock()):
            with suppress(Skip):
                if isinstance(page := await self._answer(url, PLAIN), Page):
                    return page.opt_out
        return ""

    async def _answer(self, url: str, manners: Manners) -> int | Page | Download:
        if known := self.journal.recall(url):
            return known
        try:
            reply = await self.web.fetch(url, manners)
            answer = await asyncio.get_running_loop().run_in_executor(self.decoders, _read, reply, self.options)
        except Skip as skip:
            self.journal.remember(url, skip)
            raise
        if isinstance(answer, Page):
            self.journal.remember(url, answer)
        return answer

    def _explore(self, page: Page, source: Source, find: Find, frontier: Frontier) -> Skip:
        """Queue what a page leads to, and give the page's own outcome."""
        if find.is_image:
            return Skip(Outcome.NOT_AN_IMAGE, "a page, not an image")
        if find.followed and site_of(page.url) != site_of(find.page):
            return Skip(Outcome.OTHER_SITE, f"it redirects to {page.url}")
        images = [Find(url, find.label, is_image=True, page=page.url, alt=alt) for url, alt in page.images.items()]
        if page.opt_out:
            self.journal.record(source, images, Skip(Outcome.OPTED_OUT, f"its page says {page.opt_out}"))
        else:
            frontier.add(images, first=True)
        if find.depth:
            frontier.add(
                Find(url, find.label, depth=find.depth - 1, followed=True, page=page.url) for url in page.links
            )
        if images or (find.depth and page.links):
            return Skip(Outcome.PAGE, "")
        hint = "--depth follows its links, but " if page.links else ""
        return Skip(Outcome.PAGE, f"it has no images; {hint}imgml does not run its scripts")


def _read(reply: Reply, options: ScrapeOptions) -> Page | Download:
    """Content decides: servers send images as text/html, and pages as anything."""
    data = reply.read()
    try:
        download = examine(data, options)
    except Skip as skip:
        starts_as_page = data[:1024].lstrip().lower().startswith((b"<!doctype html", b"<html"))
        if skip.outcome not in (Outcome.NOT_AN_IMAGE, Outcome.SVG) or not (reply.is_html or starts_as_page):
            raise
        if len(data) > options.max_page_megabytes * 1e6:
            raise too_large(options.max_page_megabytes, "--max-page-megabytes") from None
        return read_page(data, reply.url, reply.charset, reply.robots_headers)
    if reason := robots.opt_out(robots.directives(reply.robots_headers)):
        raise Skip(Outcome.OPTED_OUT, f"its X-Robots-Tag says {reason}")
    return download


def _cells(find: Find, source: Source) -> dict[str, str]:
    credit = {"alt": find.alt, "licence": find.licence, "licence_url": find.licence_url, "author": find.author}
    return {"url": find.url, "page": find.page, "query": source.words, **credit}
