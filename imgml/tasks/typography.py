"""What the look of a line says: its size, its weight, and where its colour changes."""

from itertools import pairwise

import cv2
import numpy as np

from imgml.data.types import LUMA, Floats, Pixels
from imgml.tasks.text_line import TextLine

_WORD_GAP = 0.22
_SHORTEST_RUN = 1.4
"""Both as shares of the line's height. A shorter run has too few strokes to measure."""
_ANOTHER_COLOUR = 0.25
"""As a share of the text's difference from its paper."""


def font_size(line: TextLine) -> float:
    """In pixels, from the height of the tall letters above the baseline. A line with none is taken as smaller."""
    rows = line.ink.sum(axis=1, dtype=float)
    baseline = np.flatnonzero(rows >= 0.4 * np.percentile(rows, 75))[-1] + 1
    return float(baseline / 0.73)


def is_bold(line: TextLine) -> bool:
    """A stem is about a twelfth of the font's size in regular faces, and a seventh in bold ones."""
    runs = np.diff(np.pad(line.ink > 127, ((0, 0), (1, 1))).astype(np.int8)).ravel()
    widths = np.flatnonzero(runs < 0) - np.flatnonzero(runs > 0)
    return bool(len(widths) and widths[widths <= np.percentile(widths, 70)].mean() > 0.125 * font_size(line))


def colour_runs(image: Pixels, line: TextLine) -> list[TextLine]:
    """The line, cut wherever its words change colour: a faint link must not pass with the sentence around it."""
    left, top, right, bottom = line.box
    crop, words = image[top:bottom, left:right], _words(line.ink)
    if len(words) < 2:
        return [line]
    looks = [_look(crop[:, start:end], line.ink[:, start:end]) for start, end in words]
    changes = [
        start
        for (start, _), ((one, one_depth), (other, other_depth)) in zip(words[1:], pairwise(looks), strict=True)
        if _distance(one - other) > _ANOTHER_COLOUR * max(one_depth, other_depth, 40)
    ]
    return [_part(line, start, end) for start, end in pairwise([0, *changes, right - left])] if changes else [line]


def _words(ink: Pixels) -> list[tuple[int, int]]:
    """The columns of each word. A short one stays with the nearer of its neighbours."""
    height, width = ink.shape
    inked = np.flatnonzero(ink.max(axis=0) > 0.4 * ink.max())
    gaps, cuts = np.diff(inked), [0, width]
    for widest in np.argsort(-gaps, kind="stable")[: (gaps > 1 + _WORD_GAP * height).sum()]:
        cut = int(inked[widest + 1])
        if all(abs(cut - other) >= _SHORTEST_RUN * height for other in cuts):
            cuts.append(cut)
    return list(pairwise(sorted(cuts)))


def _look(crop: Pixels, ink: Pixels) -> tuple[Floats, float]:
    """Roughly the colour of a word, and how far that is from its paper's."""
    strokes = crop[ink >= ink.max() / 2].astype(np.float32)
    paper = np.median(crop[ink <= ink.min() + 25], axis=0)
    depths = (strokes - paper) @ (strokes.mean(axis=0) - paper)
    colour = strokes[depths >= np.percentile(depths, 90)].mean(axis=0)
    return colour, _distance(colour - paper)


def _distance(difference: Floats) -> float:
    """Hue counts for little, as JPEG smears it."""
    brightness = float(difference @ LUMA)
    return float(np.hypot(brightness, 0.4 * np.linalg.norm(difference - brightness)))


def _part(line: TextLine, start: int, end: int) -> TextLine:
    ink = line.ink[:, start:end]
    x, y, width, height = cv2.boundingRect((ink > 0.4 * ink.max()).astype(np.uint8))
    left, top = line.box[0] + start + x, line.box[1] + y
    return TextLine((left, top, left + width, top + height), line.score, ink[y : y + height, x : x + width])
