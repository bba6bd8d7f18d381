"""Keeps out other users of the machine or network, and other sites open in the same browser."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Guard:
    """Refuses a request that lacks the token, or whose Host or Origin is not this server."""

    def __init__(self, app: ASGIApp, token: str, host: str, loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token.encode(), loopback
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower()} | (set() if loopback else {machine, f"{machine.split('.')[0]}.local"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = self._refusal(Request(scope))
        await (JSONResponse({"error": reason}, 403) if reason else self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if not self._is_ours(host):
            return "this server does not answer to that host name. Use the address that imgml printed."
        if request.headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return "requests from other sites are refused."
        token = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token):
            return "the token is missing or out of date. Use the whole address that imgml printed."
        return None

    def _is_ours(self, host: str) -> bool:
        # Any port, because a tunnel may have its own. On a network, any number, because only a name can be rebound.
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return False
