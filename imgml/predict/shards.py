"""Shares images out among machines that never talk to each other."""

import hashlib
import os
import re
from dataclasses import dataclass

from imgml.data.decode import ImageLike
from imgml.data.text_files import composed
from imgml.errors import ImgmlError


@dataclass(frozen=True)
class Shard:
    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise ImgmlError(f"--shard takes I/N with I from 1 to N, like 1/4, not '{text}'.")
        return cls(int(match[1]), int(match[2]))

    def holds(self, image: ImageLike, position: int) -> bool:
        if self.count == 1:
            return True
        return (_draw(image) if isinstance(image, str) else position) % self.count == self.number - 1


WHOLE = Shard(1, 1)


def _draw(path: str) -> int:
    """From the file's name and size: machines agree on those, whatever its folder is called and its place in a list."""
    name = composed(os.path.basename(path))
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    return int.from_bytes(hashlib.sha256(f"{name}/{size}".encode(errors="backslashreplace")).digest()[:8])
