"""Connections: a gate and a pool for each host, and only to addresses that were checked."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

import httpx

from imgml.scrape.network import Network, checked_addresses, proxy_for
from imgml.scrape.pacing import Gate

_CONNECT_SECONDS = 15
_MOST_IDLE_HOSTS = 20


class Host:
    def __init__(self, url: httpx.URL, gate: Gate) -> None:
        self.name, self.gate, self.proxy = url.raw_host.decode(), gate, proxy_for(url)
        self.addresses: list[str] | None = None
        self.transport: httpx.AsyncBaseTransport | None = None
        self.requests = 0


class Hosts:
    """Each has a pool of its own: httpx searches a shared one on every request, and pools by address, not by name."""

    def __init__(self, network: Network, named: Collection[str], width: int, interval: float) -> None:
        self._network, self._named, self._width, self._interval = network, named, width, interval
        self._hosts: dict[str, Host] = {}
        self._idle: dict[Host, None] = {}

    def __getitem__(self, url: httpx.URL) -> Host:
        if (key := origin_of(url)) not in self._hosts:
            self._hosts[key] = Host(url, Gate(self._width, self._interval))
        return self._hosts[key]

    @asynccontextmanager
    async def get(self, url: httpx.URL, headers: dict[str, str]) -> AsyncIterator[httpx.Response]:
        """One request, with no cookies, no credentials and no redirects."""
        host = self[url]
        if host.addresses is None:
            host.addresses = await checked_addresses(self._network, host.name, self._named, bool(host.proxy))
        host.transport = host.transport or self._network.transport(host.proxy)
        host.requests += 1
        self._idle.pop(host, None)
        try:
            response = await _send(host.transport, url, headers, [] if host.proxy else host.addresses)
            try:
                yield response
            finally:
                await response.aclose()
        finally:
            host.requests -= 1
            if not host.requests:
                self._idle[host] = None
                if len(self._idle) > _MOST_IDLE_HOSTS:
                    await self._hang_up(next(iter(self._idle)))

    async def close(self) -> None:
        await asyncio.gather(*(self._hang_up(host) for host in list(self._idle)))

    async def _hang_up(self, host: Host) -> None:
        del self._idle[host]
        transport, host.transport = host.transport, None
        if transport:
            await transport.aclose()


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


async def _send(
    transport: httpx.AsyncBaseTransport, url: httpx.URL, headers: dict[str, str], addresses: list[str]
) -> httpx.Response:
    """Ask the first address. If it cannot be reached it goes last, for the next attempt."""
    name = url.raw_host.decode()
    address = addresses[0] if addresses else name
    request = httpx.Request(
        "GET",
        url if address == name else url.copy_with(host=address),
        headers={"Host": url.netloc.decode(), **headers},
        extensions={"timeout": {"connect": _CONNECT_SECONDS}} | ({"sni_hostname": name} if addresses else {}),
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        addresses.sort(key=address.__eq__)
        raise
