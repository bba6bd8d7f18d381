"""One run: the crawl on an event loop of its own, with the dataset kept up to date as it goes."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from imgml.data.labels import labels_file, read_labels
from imgml.data.walk import find_images
from imgml.parallel import cores
from imgml.scrape.collection import Collection
from imgml.scrape.crawl import Crawl
from imgml.scrape.engines.base import Engine
from imgml.scrape.journal import STATE_FOLDER, Journal, open_journal
from imgml.scrape.network import Network
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.publish import publish
from imgml.scrape.report import Report, write_report
from imgml.scrape.sources import Source
from imgml.scrape.web import Web

_TICK = 0.1
_LEAST_SECONDS_BETWEEN_WRITES = 3
_MOST_SHARE_OF_TIME_WRITING = 0.05
_LOOKUP_THREADS = 32


@dataclass(frozen=True)
class Progress:
    kept: int
    visited: int


class _Stopped(Exception):
    pass


@dataclass
class Run:
    sources: Sequence[Source]
    out: Path
    options: ScrapeOptions
    engine: Engine | None
    named_hosts: set[str]
    network: Network

    def __post_init__(self) -> None:
        self._progress = Progress(0, 0)
        self._stop = threading.Event()

    def until_done(self, on_progress: Callable[[Progress], None]) -> tuple[Report, list[str]]:
        """The report, and the searches that failed. The caller's thread only waits, so it may have a loop running."""
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(lambda: asyncio.run(self._run()))
            try:
                while not wait([result], _TICK).done:
                    on_progress(self._progress)
            finally:
                self._stop.set()
        return result.result()

    async def _run(self) -> tuple[Report, list[str]]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_LOOKUP_THREADS))
        with open_journal(self.out, self.options) as journal, ThreadPoolExecutor(cores()) as decoders:
            web = Web(self.options, self.named_hosts, self.out / STATE_FOLDER, self.network)
            crawl = Crawl(self.options, self.engine, web, journal, self._catch_up(journal), decoders)
            try:
                await self._supervise(crawl)
            finally:
                decoders.shutdown(wait=False, cancel_futures=True)
                await web.hosts.close()
                journal.database.rollback()  # Whatever a failure cut short.
                publish(crawl.collection)
                report = write_report(self.out, journal.database, self.sources)
            if not journal.database.execute("SELECT 1 FROM visits WHERE picture IS NOT NULL").fetchone():
                journal.forget_all_but_images()  # The user will mend something and try again.
            return report, crawl.failures

    def _catch_up(self, journal: Journal) -> Collection:
        """Take in what a killed run left, and what people did since."""
        if (labels := labels_file(self.out)).exists():
            read_labels(labels)  # If it cannot be read, say so before the downloads.
        elif journal.has_published() and not any(find_images(str(self.out))):
            journal.forget_all()  # `rm out/*` asks for a new start, though it spares the hidden journal.
        pictures = Collection(self.out, journal.database, self.options)
        pictures.forget_lost()
        publish(pictures)
        for _ in pictures.adopt_strangers():
            if self._stop.is_set():
                raise _Stopped
        return pictures

    async def _supervise(self, crawl: Crawl) -> None:
        work = asyncio.create_task(self._gather_all(crawl))
        next_write = time.monotonic() + _LEAST_SECONDS_BETWEEN_WRITES
        try:
            while not self._stop.is_set() and not (await asyncio.wait([work], timeout=_TICK))[0]:
                kept = sum(crawl.collection.kept[source.key] for source in self.sources)
                self._progress = Progress(kept, crawl.visited)
                if (began := time.monotonic()) > next_write:
                    publish(crawl.collection)
                    pause = (time.monotonic() - began) / _MOST_SHARE_OF_TIME_WRITING
                    next_write = time.monotonic() + max(pause, _LEAST_SECONDS_BETWEEN_WRITES)
        finally:
            work.cancel()
            await asyncio.wait([work])
        if not work.cancelled():
            work.result()

    async def _gather_all(self, crawl: Crawl) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for source in self.sources:
                    group.create_task(crawl.gather(source))
        except ExceptionGroup as errors:
            cause: Exception = errors
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            raise cause from None
