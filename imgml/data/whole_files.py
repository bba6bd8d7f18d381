"""Writes a file whole or not at all, and keeps two runs from writing in one place."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from imgml.errors import ImgmlError


@contextmanager
def replacing(file: Path, locked: bool = False) -> Iterator[BinaryIO]:
    """Yields a stream to a hidden draft, which then takes the place of `file`.

    A caller that has the file `locked` is keeping work that cannot be done again. So the file is also made to
    outlast a power cut, and the draft has one name, which leaves no litter however often the writer is killed.
    """
    draft = draft_of(file) if locked else file.with_name(f".{uuid.uuid4().hex}")
    try:
        with blamed_on(file, draft), draft.open("wb") as stream:
            yield stream
            if locked:
                stream.flush()
                os.fsync(stream.fileno())
        with suppress(OSError):  # There is no file yet, or its disk has no permissions.
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        with suppress(OSError):
            draft.unlink()
    if locked:
        _sync_folder(file.parent)


@contextmanager
def blamed_on(out: Path, draft: Path) -> Iterator[None]:
    """An error in writing names no file, or a hidden one that the user never asked for. Name `out` instead."""
    try:
        yield
    except OSError as error:
        if error.errno and Path(error.filename or draft).is_relative_to(draft):
            raise OSError(error.errno, error.strerror, str(out)) from None
        raise


def draft_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.new")


def write_whole(file: Path, parts: Iterable[str]) -> None:
    with replacing(file) as stream:
        stream.writelines(part.encode() for part in parts)


@contextmanager
def claimed(lock_file: Path, out: Path) -> Iterator[None]:
    """Hold `out` against other runs. The system lets go of the lock however this process ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ImgmlError(f"another run is using '{out}'. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            lock_file.unlink()


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step for a new name to last.
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
