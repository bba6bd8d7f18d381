"""Where a request may go, and by which way: names, private addresses and proxies."""

import asyncio
import functools
import ipaddress
import socket
import ssl
import urllib.request
from collections.abc import Collection

import httpx

from imgml.errors import ImgmlError
from imgml.scrape.outcomes import Outcome, Skip

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class Network:
    """The resolver and the transport. Tests put their own in its place."""

    async def resolve(self, host: str) -> list[str]:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(str(address[0]) for *_, address in found))

    def transport(self, proxy: str | None) -> httpx.AsyncBaseTransport:
        try:
            return httpx.AsyncHTTPTransport(self._trust, proxy=proxy, limits=httpx.Limits())
        except ImportError:
            raise ImgmlError("the proxy variables name a SOCKS proxy. Run 'pip install socksio' to use it.") from None
        except (ValueError, httpx.InvalidURL):  # Its message would show the proxy's password.
            raise ImgmlError("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is no proxy. Write http://host:port.") from None

    @functools.cached_property
    def _trust(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


def proxy_for(url: httpx.URL) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def checked_addresses(network: Network, host: str, named: Collection[str], proxied: bool) -> list[str]:
    """Where `host` is, IPv4 first. Connect to these and never to the name, whose answer could change meanwhile.

    Behind a proxy there may be no resolver. The list is then empty, and the name alone is judged.
    """
    try:
        addresses = [str(ipaddress.ip_address(host))]
    except ValueError:
        try:
            addresses = await network.resolve(host)
        except (OSError, UnicodeError) as error:
            if not proxied:
                raise Skip(Outcome.UNREACHABLE, f"cannot look up {host}: {error}") from None
            addresses = []
    if host not in named and not (all(map(is_public, addresses)) if addresses else _sounds_public(host)):
        raise Skip(Outcome.PRIVATE, f"{host} is not on the public internet; --allow-host {host} allows it")
    return sorted(addresses, key=lambda address: ":" in address)


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _sounds_public(host: str) -> bool:
    name = host.rstrip(".")
    return "." in name and not name.endswith(_LOCAL_SUFFIXES) and not name.rpartition(".")[2][:1].isdigit()
