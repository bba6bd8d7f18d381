"""Holds decoded images in a memory-mapped file, so that training decodes each once at any size of dataset."""

import math
import mmap
import os
import shutil
import tempfile
import threading
from pathlib import Path

import numpy as np
import platformdirs

from imgml.data.types import Pixels


def cache_folder() -> Path:
    return Path(os.environ.get("IMGML_CACHE") or platformdirs.user_cache_dir("imgml"))


class ImageCache:
    """The file has no name, so no run can see another's, and the system frees it however the process ends."""

    def __init__(self, gigabytes: float) -> None:
        folder = cache_folder()  # Not the temporary folder, which is often held in memory.
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError:
            folder = Path(tempfile.gettempdir())
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._capacity = min(gigabytes * 1e9, shutil.disk_usage(folder).free / 2)
        self._places: dict[str, tuple[int, tuple[int, ...]]] = {}
        self._size = 0
        self._map: mmap.mmap | None = None
        self._lock = threading.Lock()

    def put(self, key: str, image: Pixels) -> None:
        """Keep `image` if there is room."""
        with self._lock:
            if self._size + image.nbytes <= self._capacity and key not in self._places:
                self._file.write(np.ascontiguousarray(image).data)
                self._places[key] = self._size, image.shape
                self._size += image.nbytes

    def get(self, key: str) -> Pixels | None:
        if key not in self._places:
            return None
        with self._lock:
            if self._map is None or len(self._map) < self._size:
                self._file.flush()
                self._map = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
            offset, shape = self._places[key]
            return np.frombuffer(self._map, np.uint8, math.prod(shape), offset).reshape(shape)
