"""Runs one page and its routes on a thread."""

import ipaddress
import os
import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute

from imgml.errors import ImgmlError
from imgml.web.guard import Guard
from imgml.web.pages import page_routes

LOOPBACK = "127.0.0.1"


class Server:
    """Listens from the moment that it is made. `wait` for Ctrl-C, or use it in a `with` block."""

    def __init__(
        self,
        page: str,
        routes: Sequence[BaseRoute],
        host: str = LOOPBACK,
        port: int = 0,
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        listener = _listen(host, port)
        bound, port = listener.getsockname()[:2]
        self.token = secrets.token_hex(16)
        self.loopback = ipaddress.ip_address(bound).is_loopback
        hosts = _network_addresses() if ipaddress.ip_address(bound).is_unspecified else [host]
        self.addresses = [f"http://{f'[{name}]' if ':' in name else name}:{port}/?token={self.token}" for name in hosts]
        """Every way to the page, best first."""

        app = Starlette(
            routes=[*page_routes(page, self.token), *routes],
            exception_handlers=dict.fromkeys((HTTPException, ImgmlError, OSError), _error_reply),
        )
        config = uvicorn.Config(
            Guard(app, self.token, host, self.loopback),
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            headers=[("x-content-type-options", "nosniff"), ("referrer-policy", "same-origin")],
            timeout_graceful_shutdown=5,
        )
        self._server, self._on_close = uvicorn.Server(config), on_close
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    @property
    def address(self) -> str:
        return self.addresses[0]

    def wait(self) -> None:
        with self:
            while self._thread.is_alive():
                self._thread.join(0.5)  # On Windows, a wait with no end cannot be interrupted.

    def close(self) -> None:
        """Finish the requests under way, and stop."""
        self._server.should_exit = True
        self._thread.join()
        self._on_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port <= 65535:
        raise ImgmlError(f"cannot listen on '{host}', port {port}. Give an address, and a port from 0 to 65535.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        way_out = "--port" if host == LOOPBACK else "--host or --port"
        raise ImgmlError(f"cannot listen on {host}, port {port}: {cause}. Choose another {way_out}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each small reply waits 40 ms.
    return listener


def _network_addresses() -> list[str]:
    """This machine's addresses, those of a home or office network before those of containers and tunnels."""
    import ifaddr

    found = [
        (adapter.name.startswith(("docker", "br-", "veth", "virbr", "vbox", "vmnet", "tun", "utun")), address.ip)
        for adapter in ifaddr.get_adapters()
        for address in adapter.ips
        if isinstance(address.ip, str) and not address.ip.startswith(("127.", "169.254."))
    ]
    found.sort(key=lambda pair: (pair[0], not pair[1].startswith("192.168."), not pair[1].startswith("10.")))
    return [address for _, address in found] or [LOOPBACK]


def _error_reply(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"{error.filename}: {error.strerror}" if error.filename else str(error)}, 500)
    return JSONResponse({"error": str(error)}, 422)
