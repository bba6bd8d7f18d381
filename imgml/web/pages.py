"""Serves a page and its static files. A page may load nothing from elsewhere."""

import json
import secrets
from pathlib import Path
from string import Template

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

STATIC = Path(__file__).parent / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def page_routes(page: str, token: str) -> list[BaseRoute]:
    files = {f"/static/{file.relative_to(STATIC).as_posix()}": file for file in STATIC.rglob("*")}
    files = {url: file for url, file in files.items() if file.suffix in _TYPES}
    # A cookie would also go to every other port of this host, so the import map puts the token on each module's URL.
    imports = json.dumps({"imports": {url: f"{url}?token={token}" for url in files}})
    nonce = secrets.token_hex(16)
    template = Template((STATIC / page / "index.html").read_text(encoding="utf-8"))
    html = template.substitute(token=token, imports=imports, nonce=nonce)
    policy = (
        f"default-src 'self'; script-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )

    async def index(request: Request) -> Response:
        return HTMLResponse(html, headers={"content-security-policy": policy, "cache-control": "no-store"})

    def static(request: Request) -> Response:
        file = files[request.scope["path"]]
        return Response(file.read_bytes(), media_type=_TYPES[file.suffix])

    return [Route("/", index), *(Route(url, static) for url in files)]
