"""What embedding keeps on disk: exported encoders, and the vectors that they gave.

All of it can be made again, so a cache that is damaged, full or read-only costs time and never an answer.
"""

import hashlib
import logging
import sqlite3
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from imgml.data.decode import content_hash
from imgml.data.types import Floats

log = logging.getLogger(__name__)


def exported_once(folder: Path, export: Callable[[], bytes]) -> Path | bytes:
    """The ONNX file in `folder`, made if need be, or its content if it cannot be kept. It is named by its hash."""
    if whole := _whole_export(folder):
        return whole
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError):  # Writing will fail too, and say why.
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(folder / "export.lock"))
        if whole := _whole_export(folder):  # Another run made it while this one waited.
            return whole
        content, draft = export(), folder / "export.new"
        try:
            for damaged in folder.glob("*.onnx"):
                damaged.unlink()
            draft.write_bytes(content)
            return draft.replace(folder / f"{content_hash(content)}.onnx")
        except OSError as error:
            _warn_not_kept(folder, error.strerror)
            with suppress(OSError):
                draft.unlink()
            return content


def _whole_export(folder: Path) -> Path | None:
    with suppress(OSError):
        for file in folder.glob("*.onnx"):
            with file.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == file.stem:
                    return file
    return None


class VectorStore:
    """Vectors of length 1 by key, in half precision. SQLite keeps it whole among threads, processes and crashes."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._warned = False

    def get(self, key: str) -> Floats | None:
        row = self._execute("SELECT vector FROM vectors WHERE key = ?", key)
        if not row or not isinstance(row[0], bytes) or len(row[0]) % 2:
            return None
        vector = np.frombuffer(row[0], "<f2").astype(np.float32)
        return vector if abs(vector @ vector - 1) < 1e-3 else None  # SQLite does not check a value's own bytes.

    def put(self, key: str, vector: Floats) -> Floats:
        """Returns the vector as `get` will, so that an answer never depends on what was cached."""
        half = vector.astype("<f2")
        self._execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", key, half.tobytes())
        return half.astype(np.float32)

    def _execute(self, statement: str, *values: object) -> Any:
        with self._lock:
            try:
                return self._connected().execute(statement, values).fetchone()
            except (OSError, sqlite3.OperationalError) as error:
                if not self._warned and "locked" not in str(error):
                    self._warned = True
                    _warn_not_kept(self._file.parent, error)
            except sqlite3.DatabaseError:
                self._discard()
            return None

    def _connected(self) -> sqlite3.Connection:
        if not self._connection:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self._file, timeout=10, isolation_level=None, check_same_thread=False)
            try:
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
                )
            except sqlite3.Error:
                connection.close()
                raise
            self._connection = connection
            weakref.finalize(self, connection.close)
        return self._connection

    def _discard(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self._file}{suffix}").unlink()


def _warn_not_kept(folder: Path, cause: object) -> None:
    log.warning(
        "cannot write to the cache '%s' (%s), so this work will be done again. Set $IMGML_CACHE.", folder, cause
    )
