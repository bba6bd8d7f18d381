"""Lines of text are located by their cores: the middle half of each, so that neighbouring lines never touch."""

from collections.abc import Iterable

import numpy as np

from imgml.data.types import Box, Pixels

CORE_SHARE = 0.5
INK, CORE = 0, 1
"""The channels of an example's mask."""


def draw_cores(boxes: Iterable[Box], width: int, height: int) -> Pixels:
    """How much of each pixel lies in a core, 0 to 255."""
    cores = np.zeros((height, width), np.uint8)
    for left, top, right, bottom in boxes:
        inset = min(right - left, bottom - top) * (1 - CORE_SHARE) / 2
        rows, down = _coverage(top + inset, bottom - inset, height)
        columns, across = _coverage(left + inset, right - inset, width)
        cores[rows, columns] = np.maximum(cores[rows, columns], 255 * np.outer(down, across))
    return cores


def _coverage(start: float, end: float, size: int) -> tuple[slice, Pixels]:
    first = min(size, max(0, int(start)))
    edges = np.arange(first, max(first, min(size, int(end) + 1)))
    return slice(first, first + len(edges)), (np.minimum(edges + 1, end) - np.maximum(edges, start)).clip(0, 1)
