"""Measures the colour of a line of text, and the colours behind it."""

from dataclasses import dataclass

import numpy as np

from imgml import wcag
from imgml.data.types import Pixels
from imgml.tasks.lines import TextLine


@dataclass(frozen=True)
class Colours:
    foreground: wcag.Colour
    backgrounds: Pixels
    """A sample of what lies behind the letters, all along the line."""


def measure(image: Pixels, line: TextLine) -> Colours:
    left, top, right, bottom = line.box
    crop, ink = image[top:bottom, left:right], line.ink
    paper = crop[ink <= np.percentile(ink, 20)]
    strokes = crop[ink >= ink.max() * 0.5].astype(float)
    distance = np.abs(strokes - np.median(paper, axis=0)).sum(axis=1)
    foreground = strokes[distance >= np.percentile(distance, 95)].mean(axis=0)
    return Colours(wcag.as_colour(foreground), paper[:: 1 + len(paper) // 200])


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
