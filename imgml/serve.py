"""Serve a model to a phone's camera, and to scripts."""

import base64
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from imgml.data.decode import Limits, decode
from imgml.data.types import PathLike
from imgml.errors import ImgmlError, UnreadableImage
from imgml.inference.predictor import Predictor, as_row
from imgml.parallel import cores
from imgml.tasks.base import Row
from imgml.wcag import parse_colour
from imgml.web.pictures import for_browser
from imgml.web.server import LOOPBACK, Server
from imgml.web.uploads import read_upload

UPLOAD_LIMITS = Limits(megabytes=50)
_ANSWERS_SHOWN = 5
_PICTURE_SIDE = 1000


def serve(
    model: PathLike,
    *,
    host: str = LOOPBACK,
    port: int = 0,
    max_queue: int = 16,
    device: str = "cpu",
    limits: Limits = UPLOAD_LIMITS,
    **options: Any,
) -> Server:
    """Start serving, and return the running server. Port 0 is any free one."""
    if max_queue < 1:
        raise ImgmlError(f"--max-queue must be at least 1, not {max_queue}.")
    predictor = Predictor.load(model, device=device, limits=limits, **options)
    desk = _Desk(predictor, os.path.basename(os.path.abspath(model)), max_queue)
    routes = [
        Route("/predict", desk.predict, methods=["POST"]),
        Route("/api/show", desk.show, methods=["POST"]),
        Route("/api/model", desk.describe),
    ]
    return Server("serve", routes, host, port)


class _Desk:
    """Works on one upload for each core, lets a few more wait, and turns the rest away before reading them."""

    def __init__(self, predictor: Predictor, name: str, max_queue: int) -> None:
        self._predictor = self._ranking_predictor = predictor
        if "top" in (task := predictor.task).accepts:
            self._ranking_predictor = replace(predictor, task=task.with_options(top=task.options.top or _ANSWERS_SHOWN))
        self._name, self._free_places = name, max_queue
        self._workers = anyio.CapacityLimiter(cores())

    async def describe(self, request: Request) -> Response:
        return JSONResponse({"name": self._name, "megabytes": self._predictor.limits.megabytes})

    async def predict(self, request: Request) -> Response:
        return await self._handle(request, self._row)

    async def show(self, request: Request) -> Response:
        return await self._handle(request, self._row_with_picture)

    async def _handle(self, request: Request, work: Callable[[str | None, bytes], Row]) -> Response:
        if not self._free_places:
            message = "too many images are waiting. Try again in a moment; --max-queue raises the limit."
            raise HTTPException(503, message, {"retry-after": "1"})
        self._free_places -= 1
        try:
            name, data = await read_upload(request, self._predictor.limits.megabytes)
            return JSONResponse(await anyio.to_thread.run_sync(work, name, data, limiter=self._workers))
        except UnreadableImage as error:
            return JSONResponse(as_row(name, error), 422)
        finally:
            self._free_places += 1

    def _row(self, name: str | None, data: bytes) -> Row:
        [answer] = self._predictor.answer([self._predictor.open(data)])
        return as_row(name, answer)

    def _row_with_picture(self, name: str | None, data: bytes) -> Row:
        """The page shows our decoding, not the browser's: it may be HEIC, and the boxes must lie on the same pixels."""
        predictor = self._ranking_predictor
        image = predictor.open(data)
        row = as_row(name, predictor.answer([image])[0])
        shown = decode(data, _PICTURE_SIDE, predictor.limits) if predictor.views.decode_side else image
        page = parse_colour(row["page_colour"]) if "page_colour" in row else None
        picture, media_type = for_browser(shown, _PICTURE_SIDE, page)
        source = f"data:{media_type};base64,{base64.b64encode(picture).decode()}"
        return {**row, "picture": source, "width": image.shape[1], "height": image.shape[0]}
