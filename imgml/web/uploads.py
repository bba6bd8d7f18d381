"""Takes what a client sends into memory, never onto disk, within limits of size and time."""

import asyncio
from collections.abc import AsyncGenerator

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

_MOST_SECONDS = 120


async def read_upload(request: Request, megabytes: float) -> tuple[str | None, bytes]:
    """The name and content of the one file in a request: its whole body, or a part of a form."""
    chunks = _chunks(request, megabytes)
    try:
        async with asyncio.timeout(_MOST_SECONDS):
            if not request.headers.get("content-type", "").startswith("multipart/form-data"):
                return request.query_params.get("name"), b"".join([chunk async for chunk in chunks])
            parser = MultiPartParser(request.headers, chunks, max_files=1, max_fields=16)
            parser.spool_max_size = int(megabytes * 1e6) + 1
            form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, f"send one image in each request. {error.message}") from None
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"the upload did not finish within {_MOST_SECONDS} s.") from None
    for _, file in form.multi_items():
        if isinstance(file, UploadFile):
            with file.file:
                return request.query_params.get("name", file.filename), file.file.read()
    raise HTTPException(400, "the form holds no file. With curl, write -F image=@photo.jpg")


async def _chunks(request: Request, megabytes: float) -> AsyncGenerator[bytes, None]:
    too_large = HTTPException(413, f"over the limit of {megabytes:g} MB; --max-megabytes raises it")
    if int(request.headers.get("content-length", 0)) > megabytes * 1e6:
        raise too_large
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > megabytes * 1e6:
            raise too_large
        yield chunk
