"""Fetches a URL politely: robots.txt, redirects, retries, and limits of size and time."""

import asyncio
import functools
import logging
import ssl
import tempfile
import zlib
from collections.abc import Awaitable, Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx

import imgml
from imgml.scrape import robots
from imgml.scrape.finds import parse_url, tidy_text, tidy_url
from imgml.scrape.hosts import Hosts, origin_of
from imgml.scrape.network import Network
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import LASTING, Outcome, Setback, Skip, status_failure, too_large
from imgml.scrape.pacing import FIRST_BACKOFF, LONGEST_WAIT, Gate, retry_after, with_retries

log = logging.getLogger(__name__)

USER_AGENT = f"{robots.AGENT}/{imgml.__version__}"
_MOST_REDIRECTS = 10
_MOST_BYTES_IN_MEMORY = 500_000
_NEVER_IMAGES = ("video/", "audio/", "font/", "application/pdf", "application/zip")


@dataclass(frozen=True)
class Manners:
    """What one service asks for, on top of what every host gets. They do not follow a redirect to another host."""

    agent: str = USER_AGENT
    gate: Gate | None = None
    least_pause: float = FIRST_BACKOFF
    """After a 429 or a 503, whatever its Retry-After."""
    is_api: bool = False
    """An API has a policy of its own, in place of robots.txt."""


PLAIN = Manners()


@dataclass(frozen=True)
class Reply:
    url: str
    is_html: bool
    charset: str | None
    robots_headers: list[str]
    retry_after: float
    body: IO[bytes]
    """On disk if it is large, so that downloads that wait to be decoded do not fill memory."""

    def read(self) -> bytes:
        with self.body:
            self.body.seek(0)
            return self.body.read()


Reader = Callable[[httpx.Response, IO[bytes]], Awaitable[None]]


class Web:
    def __init__(self, options: ScrapeOptions, named: Collection[str], scratch: Path, network: Network) -> None:
        self._options, self._scratch = options, str(scratch)
        self.hosts = Hosts(network, named, options.per_host, options.delay)
        self._rules = functools.lru_cache(maxsize=256)(lambda *key: asyncio.create_task(self._fetch_rules(*key)))

    async def fetch(self, url: str, manners: Manners = PLAIN) -> Reply:
        """Raises `Skip` for all but a whole reply with the status 200."""
        return await self._follow(url, manners, self._read_download, _MOST_REDIRECTS, not manners.is_api)

    async def _follow(self, address: str, manners: Manners, read: Reader, redirects: int, ask_robots: bool) -> Reply:
        url = parse_url(address)
        for _ in range(redirects + 1):
            if ask_robots:
                await self._ask_robots(url, manners.agent)
            answer = await with_retries(functools.partial(self._attempt, url, manners, read), self._options.retries)
            if isinstance(answer, Reply):
                return answer
            manners = manners if answer.netloc == url.netloc else PLAIN
            url = answer
        raise Skip(Outcome.REDIRECT_LOOP, f"more than {redirects} redirects")

    async def _ask_robots(self, url: httpx.URL, agent: str) -> None:
        rules = await asyncio.shield(self._rules(origin_of(url), agent))
        if isinstance(rules, Skip):
            raise Skip(rules.outcome, rules.detail)
        if not rules.allow(str(url)):
            raise Skip(Outcome.ROBOTS, f"{origin_of(url)}/robots.txt disallows it")

    async def _fetch_rules(self, origin: str, agent: str) -> robots.Rules | Skip:
        """A host's rules, or the reason to skip all of its URLs."""
        try:
            reply = await self._follow(
                f"{origin}/robots.txt", Manners(agent), _read_rules, robots.MOST_REDIRECTS, False
            )
        except Skip as failure:
            if failure.outcome == Outcome.SERVER_ERROR:
                return Skip(Outcome.ROBOTS, f"robots.txt gave {failure}, which disallows everything")
            if failure.detail.startswith("HTTP 4") or failure.outcome == Outcome.REDIRECT_LOOP:
                return robots.Rules()
            return Skip(Outcome.ROBOTS if failure.outcome in LASTING else failure.outcome, failure.detail)
        rules, gate = robots.Rules(reply.read()), self.hosts[parse_url(origin)].gate
        if rules.delay > max(LONGEST_WAIT, gate.interval):
            return Skip(Outcome.ROBOTS, f"it asks for {rules.delay:g} s between requests; set --delay to agree")
        if rules.delay > gate.interval:
            log.info(f"{origin} asks for {rules.delay:g} s between requests.")
            gate.interval = rules.delay
        return rules

    async def _attempt(self, url: httpx.URL, manners: Manners, read: Reader) -> Reply | httpx.URL:
        """The reply, or where it redirects to."""
        headers = {"User-Agent": manners.agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        gate, seconds = self.hosts[url].gate, self._options.max_seconds
        async with manners.gate.passing() if manners.gate else nullcontext(), gate.passing():
            try:
                async with asyncio.timeout(seconds), self.hosts.get(url, headers) as response:
                    if response.has_redirect_location:
                        return parse_url(tidy_url(response.headers["location"], str(url)))
                    if response.status_code in (429, 503):
                        gate.hold(max(manners.least_pause, _pause(response)))
                    if response.status_code not in (200, 203, 204):
                        raise status_failure(response.status_code)
                    return await self._reply(url, response, read)
            except TimeoutError:
                raise Skip(Outcome.TOO_SLOW, f"over the limit of {seconds:g} s; --max-seconds raises it") from None
            except (httpx.TransportError, ssl.SSLError, zlib.error) as error:
                raise Setback(Outcome.UNREACHABLE, tidy_text(str(error)) or type(error).__name__) from None

    async def _reply(self, url: httpx.URL, response: httpx.Response, read: Reader) -> Reply:
        body = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY, dir=self._scratch)  # noqa: SIM115
        try:
            await read(response, body)
        except BaseException:
            body.close()
            raise
        robots_headers = response.headers.get_list("x-robots-tag")
        return Reply(str(url), _is_html(response), response.charset_encoding, robots_headers, _pause(response), body)

    async def _read_download(self, response: httpx.Response, body: IO[bytes]) -> None:
        megabytes, option = self._options.max_megabytes, "--max-megabytes"
        if _is_html(response):
            megabytes, option = self._options.max_page_megabytes, "--max-page-megabytes"
        elif (kind := _media_type(response)).startswith(_NEVER_IMAGES):
            raise Skip(Outcome.NOT_AN_IMAGE, tidy_text(kind))
        most, declared = int(megabytes * 1e6), response.headers.get("content-length", "")
        if (declared.isdecimal() and int(declared) > most) or not await _copy(response, body, most):
            raise too_large(megabytes, option)


async def _read_rules(response: httpx.Response, body: IO[bytes]) -> None:
    if not await _copy(response, body, robots.MOST_BYTES):
        body.seek(0)
        body.truncate(body.read().rfind(b"\n") + 1)  # Half a rule could allow more than the whole.


async def _copy(response: httpx.Response, body: IO[bytes], most: int) -> bool:
    """Copy until the end, or until `most` bytes are passed. httpx would unpack a chunk however large it grew."""
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    received = 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body.write(unpacker.decompress(chunk, most + 1 - body.tell()) if packed else chunk)
        if max(received, body.tell()) > most:
            return False
    return True


def _pause(response: httpx.Response) -> float:
    return retry_after(response.headers.get("retry-after", ""))


def _media_type(response: httpx.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _is_html(response: httpx.Response) -> bool:
    return _media_type(response) in ("text/html", "application/xhtml+xml")
