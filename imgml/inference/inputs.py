"""Turns what a user names (files, folders, standard input, images in memory) into single inputs."""

import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from imgml.data.decode import ImageLike
from imgml.data.walk import find_images, looks_like_image
from imgml.errors import ImgmlError

Inputs = ImageLike | Iterable[ImageLike]
STDIN = "-"
_BinaryFile = io.BufferedIOBase | io.RawIOBase


def as_items(inputs: Inputs) -> Iterable[ImageLike]:
    is_stack = isinstance(inputs, np.ndarray) and inputs.ndim == 4
    is_single = isinstance(inputs, str | os.PathLike | bytes | Image.Image | np.ndarray | _BinaryFile) and not is_stack
    return [inputs] if is_single else inputs  # type: ignore[list-item, return-value]


def expand(inputs: Inputs) -> Iterator[ImageLike]:
    """Paths come back as text, as the user would type them."""
    for item in as_items(inputs):
        if isinstance(item, _BinaryFile):
            yield item.read()
        elif not isinstance(item, str | os.PathLike):
            yield item
        elif item == STDIN:
            yield from _paths_on_stdin()
        elif os.path.isdir(item):
            yield from find_images(os.fspath(item))
        else:
            yield os.fspath(item)


def _paths_on_stdin() -> Iterator[str]:
    # Not sys.stdin itself: a thread still waiting on that when the program ends would abort the interpreter.
    with open(sys.stdin.fileno(), "rb", closefd=False) as lines:
        for line in lines:
            path = _unquoted(line.rstrip().removeprefix(codecs.BOM_UTF8))
            if "\0" in path:
                raise ImgmlError("standard input must hold paths, one on each line, as UTF-8.")
            if path and looks_like_image(path):
                yield path


def _unquoted(line: bytes) -> str:
    """Undo git's quoting of names that hold unusual characters."""
    if len(line) > 1 and line.startswith(b'"') and line.endswith(b'"'):
        line = line[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(line)
