"""The labelling page's requests. Images are asked for by number, so no other file can be."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from imgml.label.history import Action
from imgml.label.session import Hand, Pile, Reply, Session
from imgml.web.uploads import read_upload

_SIDES = {"image": 1200, "thumbnail": 256}
_MOST_MEGABYTES = 10


def routes(session: Session) -> list[Route]:
    def picture_route(kind: str) -> Route:
        def endpoint(request: Request) -> Response:
            content, media_type = session.picture(request.path_params["index"], _SIDES[kind])
            return Response(content, media_type=media_type, headers={"cache-control": "private, max-age=3600"})

        return Route(f"/{kind}/{{index:int}}", endpoint)

    return [
        *map(picture_route, _SIDES),
        Route("/api/session", lambda request: JSONResponse(session.describe())),
        Route("/api/audit", lambda request: JSONResponse(session.audit())),
        _post("/api/next", Hand, session.next),
        _post("/api/pile", Pile, session.pile),
        _post("/api/save", list[Action], session.save),
    ]


def _post(path: str, kind: Any, work: Callable[[Any], Reply]) -> Route:
    adapter: TypeAdapter[Any] = TypeAdapter(kind)

    async def endpoint(request: Request) -> Response:
        _, body = await read_upload(request, _MOST_MEGABYTES)
        try:
            asked = adapter.validate_json(body)
        except ValidationError as error:
            raise HTTPException(400, f"the request is not understood: {error.errors()[0]['msg']}") from None
        return JSONResponse(await run_in_threadpool(work, asked))

    return Route(path, endpoint, methods=["POST"])
