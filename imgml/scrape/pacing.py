"""How often a server is asked, and asked again."""

import email.utils
from asyncio import Semaphore, sleep
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from time import monotonic, time
from typing import TypeVar

import tenacity

from imgml.scrape.outcomes import Outcome, Setback, Skip

FIRST_BACKOFF = 0.5
LONGEST_WAIT = 120
"""A server that asks for a longer pause is left alone until a later run."""

Result = TypeVar("Result")


class Gate:
    """Lets `width` requests through at a time, `interval` seconds apart."""

    def __init__(self, width: int, interval: float = 0) -> None:
        self.interval = interval
        self._room = Semaphore(width)
        self._last = self._held_until = -float("inf")

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, monotonic() + seconds)

    @asynccontextmanager
    async def passing(self) -> AsyncIterator[None]:
        async with self._room:
            while (wait := max(self._last + self.interval, self._held_until) - monotonic()) > 0:
                if (held := self._held_until - monotonic()) > LONGEST_WAIT:
                    raise Skip(Outcome.RATE_LIMITED, f"the server asks for a pause of {held:,.0f} s; run again later")
                await sleep(wait)
            self._last = monotonic()
            yield


async def with_retries(attempt: Callable[[], Awaitable[Result]], retries: int) -> Result:
    """Attempt again after each `Setback`, waiting twice as long each time."""
    try:
        return await attempt()  # Most go well, and tenacity would add a tenth to their cost.
    except Setback as setback:
        first = setback
    async for trial in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(Setback),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=tenacity.wait_exponential(FIRST_BACKOFF, max=30) + tenacity.wait_random(0, FIRST_BACKOFF),
        reraise=True,
    ):
        with trial:
            if trial.retry_state.attempt_number == 1:
                raise first
            result = await attempt()
    return result


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for. It holds a number or a date."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    try:
        date = email.utils.parsedate_tz(header)
        return email.utils.mktime_tz(date) - time() if date else 0
    except (ValueError, OverflowError):
        return 0
