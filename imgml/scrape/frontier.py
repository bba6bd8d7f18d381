"""The URLs that one source has yet to visit."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from imgml.scrape.finds import Find, site_of


class Frontier:
    """Queues by host, so that a slow host, or a list sorted by host, does not hold up the others."""

    def __init__(self, per_host: int) -> None:
        self._per_host = per_host
        self._waiting: defaultdict[str, deque[Find]] = defaultdict(deque)
        self._visiting: Counter[str] = Counter()
        self._depths: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._freed = asyncio.Event()
        self.visiting = self.reading = 0
        """How many URLs are being visited, and how many of those may be pages."""

    def __iter__(self) -> Iterator[Find]:
        return (find for queue in self._waiting.values() for find in queue)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, finds: Iterable[Find], first: bool = False) -> int:
        """Queue those that are new, or are now reached by a shorter way, and count them."""
        fresh = []
        for find in finds:
            if find.depth > (depths := self._depths[find.label]).get(find.url, -1):
                depths[find.url] = find.depth
                fresh.append(find)
        for find in reversed(fresh) if first else fresh:
            queue = self._waiting[site_of(find.url)]
            (queue.appendleft if first else queue.append)(find)
        return len(fresh)

    def take(self) -> Find | None:
        site = next((site for site in self._waiting if self._visiting[site] < self._per_host), None)
        if site is None:
            return None
        find = self._waiting[site].popleft()
        if not self._waiting[site]:
            del self._waiting[site]
        self._count(find, 1)
        return find

    def done(self, find: Find) -> None:
        self._count(find, -1)
        self._freed.set()

    async def wait(self) -> None:
        """Until a visit ends."""
        self._freed.clear()
        await self._freed.wait()

    def _count(self, find: Find, change: int) -> None:
        self._visiting[site_of(find.url)] += change
        self.visiting += change
        self.reading += 0 if find.is_image else change
