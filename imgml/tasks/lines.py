"""Turns the locator's maps into lines of text."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from imgml.data.text_lines import CORE_SHARE
from imgml.data.types import Floats, Pixels
from imgml.ops.base import size_of
from imgml.tasks.text_line import TextLine, paper_of, surroundings
from imgml.tasks.tiles import OVERLAP
from imgml.tasks.views import View

CELL = 2
"""The locator answers for cells of this many pixels a side: once for the core, and once a pixel for ink."""
OUTPUTS = ("core", "ink top left", "ink top right", "ink bottom left", "ink bottom right")

_IN_CORE = 0.4
_LEAST_SCORE = 0.6
_LEAST_LIKENESS = 1.05
_SMALLEST_WHEN_REDUCED = 14
"""In a reduced image, only lines this tall count. Smaller ones are seen better at the size above."""


def find_lines(image: Pixels, views: Sequence[View], outputs: Sequence[Floats]) -> tuple[list[TextLine], float]:
    """The image's lines in reading order, and the score of the best that was taken for no line."""
    size = size_of(image)
    lines: list[TextLine] = []
    best_rejected = 0.0
    for scale in sorted({view.scale for view in views}, reverse=True):
        level = [(view, output) for view, output in zip(views, outputs, strict=True) if view.scale == scale]
        for line in _lines_in(_stitched(level, size, scale), scale, size):
            if line.score < _LEAST_SCORE or _likeness(image, line) < _LEAST_LIKENESS:
                best_rejected = max(best_rejected, line.score)
            elif scale == 1:
                lines.append(line)
            else:
                lines = _with_large_line(lines, line)
    return sorted(lines, key=lambda line: (line.box[1], line.box[0])), best_rejected


def _stitched(tiles: Sequence[tuple[View, Floats]], size: tuple[int, int], scale: float) -> Floats:
    """One map from the tiles', each of which gives way to the next in the middle of their overlap."""
    width, height = (-(-int(side * scale) // CELL) for side in size)
    if len(tiles) == 1:
        return tiles[0][1][:height, :width]
    whole = np.empty((height, width, len(OUTPUTS)), np.float32)
    for view, output in tiles:
        left, top = (round(position * scale) // CELL for position in view.origin)
        across, down = (OVERLAP // 2 // CELL if start else 0 for start in (left, top))
        part = output[down : height - top, across : width - left]
        whole[top + down :, left + across :][: part.shape[0], : part.shape[1]] = part
    return whole


def _lines_in(maps: Floats, scale: float, size: tuple[int, int]) -> Iterator[TextLine]:
    core = maps[..., 0]
    contours, _ = cv2.findContours((core > _IN_CORE).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        x, y, width, height = cv2.boundingRect(contour)
        inside = cv2.drawContours(np.zeros((height, width), np.uint8), [contour], 0, 1, -1, offset=(-x, -y))
        values = core[y : y + height, x : x + width][inside > 0]
        length = max(cv2.minAreaRect(contour)[1]) + 1
        thickness = len(values) / length
        if length < 3 or (scale < 1 and thickness * CELL / CORE_SHARE < _SMALLEST_WHEN_REDUCED):
            continue
        # The rim of a core is half in it by design, so only the surer half of its cells speak for it.
        score = float(np.sort(values)[len(values) // 2 :].mean())
        grow = int(thickness * (1 / CORE_SHARE - 1) / 2 * 1.25 + 1.5)
        if line := _inked_line(maps, inside, (x, y), grow, score, scale, size):
            yield line


def _inked_line(
    maps: Floats, inside: Pixels, corner: tuple[int, int], grow: int, score: float, scale: float, size: tuple[int, int]
) -> TextLine | None:
    """Grow a core back to its line, and fit the box to the ink there."""
    region = cv2.copyMakeBorder(inside, grow, grow, grow, grow, cv2.BORDER_CONSTANT)
    region = cv2.dilate(region, np.ones((2 * grow + 1,) * 2, np.uint8))
    left, top = max(0, corner[0] - grow), max(0, corner[1] - grow)
    cells = maps[top : corner[1] - grow + len(region), left : corner[0] - grow + region.shape[1], 1:]
    rows, columns = cells.shape[:2]
    region = region[top - (corner[1] - grow) :, left - (corner[0] - grow) :][:rows, :columns]
    ink = (cells * (255 * region[..., None])).astype(np.uint8).reshape(rows, columns, CELL, CELL)
    ink = ink.transpose(0, 2, 1, 3).reshape(rows * CELL, columns * CELL)
    if scale < 1:
        ink = cv2.resize(ink, None, fx=1 / scale, fy=1 / scale)
    left, top = round(left * CELL / scale), round(top * CELL / scale)
    ink = ink[: size[1] - top, : size[0] - left]
    if ink.max(initial=0) < 48:
        return None
    x, y, width, height = cv2.boundingRect((ink > 0.4 * ink.max()).astype(np.uint8))
    if min(width, height) < 4:
        return None
    return TextLine((left + x, top + y, left + x + width, top + y + height), score, ink[y : y + height, x : x + width])


def _likeness(image: Pixels, line: TextLine) -> float:
    """The locator's score, and two things that tell text from windows, stripes and drawings.

    Text is long, and most of it lies on plain paper. The weights are those of a logistic regression on lines found in
    rendered pages and generated photos, against those found in clip art and landscapes.
    """
    short, long = sorted(cv2.minAreaRect(cv2.findNonZero((line.ink > 0.4 * line.ink.max()).astype(np.uint8)))[1])
    crop, ink = surroundings(image, line, margin=max(3, min(line.ink.shape) // 3))
    paper = crop[paper_of(ink)]
    colour = np.median(paper, axis=0)
    depth = np.linalg.norm(crop[ink >= 0.7 * ink.max()].mean(axis=0) - colour)
    plain = (np.linalg.norm(paper - colour, axis=1) < 0.15 * depth).mean()
    return float(line.score + 0.19 * np.log(min((long + 1) / (short + 1), 10)) + 0.36 * plain**4)


def _with_large_line(lines: list[TextLine], large: TextLine) -> list[TextLine]:
    """Add a line from a reduced image, in place of pieces of it, unless it was already found whole."""
    shared = [overlap_area(line.box, large.box) for line in lines]
    if sum(shared) > 0.75 * area(large.box):
        return lines
    inside = [line for line, part in zip(lines, shared, strict=True) if part >= 0.7 * area(line.box)]
    small = [line for line in inside if _is_small_print(line, beside=large)]
    # From far enough off, a column of small lines looks like one large line on its side.
    if sum(line.ink.shape[1] for line in small) > 0.8 * large.ink.shape[1]:
        return lines
    pieces = {line.box for line in inside} - {line.box for line in small}
    return [line for line in lines if line.box not in pieces] + [large]


def _is_small_print(line: TextLine, beside: TextLine) -> bool:
    height, width = line.ink.shape
    return width > 1.3 * height and 3 * height < len(beside.ink)


def area(box: Sequence[float]) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def overlap_area(one: Sequence[float], other: Sequence[float]) -> float:
    return area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))
