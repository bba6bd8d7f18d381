"""Measures the colour of a line of text, and the colours behind it."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from imgml import wcag
from imgml.data.types import LUMA, Floats, Pixels
from imgml.tasks.text_line import TextLine, paper_of, surroundings

_MOST_BACKGROUNDS = 300
_LOSSLESS = 0.3
"""Paper with less noise than this, in levels of 255, has not been through JPEG."""
_WHOLE_INK = 0.9
"""About the most ink that the locator gives to a thin stroke that covers its pixels whole."""


@dataclass(frozen=True)
class Colours:
    foreground: wcag.Colour
    backgrounds: Pixels
    """A sample of what lies behind the letters, all along the line."""


def measure(image: Pixels, line: TextLine) -> Colours:
    crop, ink = surroundings(image, line, margin=max(3, min(line.ink.shape) // 20))
    strokes = ink >= ink.max() / 2
    behind, noise = _behind(crop, strokes, paper_of(ink))
    under = behind[strokes]
    foreground = _foreground(crop, ink, strokes, behind, noise)
    return Colours(wcag.as_colour(foreground), under[:: 1 + len(under) // _MOST_BACKGROUNDS].round().clip(0, 255))


def _behind(crop: Floats, strokes: Pixels, paper: Pixels) -> tuple[Floats, float]:
    """The picture as it would be without the letters, and the noise of the paper around them."""
    level = _level(crop, paper)
    rest = crop - level
    if not rest[paper].any():
        return level, 0.0
    towards_text = rest[strokes].mean(axis=0)
    strength = float(np.linalg.norm(towards_text)) + 1e-3
    # An underline, or the tail of a letter from the line above, is not paper.
    weights = (paper & (rest @ towards_text < 0.6 * strength**2)).astype(np.float32)
    sums = np.dstack([rest * weights[..., None], weights])
    # Each pixel takes after the nearest paper; the wider window only reaches the middle of thick strokes.
    sums = cv2.blur(sums, (7, 7)) + cv2.blur(sums, (41, 41)) / 100
    local = sums[..., :3] / (sums[..., 3:] + 1e-6)
    noise = float(np.percentile(np.abs((rest - local)[paper] @ LUMA), 75))
    only_ringing = np.percentile(np.abs(local[strokes] @ LUMA), 90) < min(noise, 0.04 * strength)
    return level if only_ringing else level + local, noise


def _level(crop: Floats, paper: Pixels) -> Floats:
    """The paper's median colour, followed along the line. It is exact on a flat background."""
    height, width = paper.shape
    edges = np.linspace(0, width, 1 + min(24, max(1, width // max(16, height)))).astype(int)
    spans = [(start, end) for start, end in pairwise(edges) if paper[:, start:end].any()]
    medians = np.array([np.median(crop[:, start:end][paper[:, start:end]], axis=0) for start, end in spans])
    along = [np.interp(np.arange(width), np.mean(spans, axis=1), channel) for channel in medians.T]
    return np.tile(np.array(along, np.float32).T, (height, 1, 1))


def _foreground(crop: Floats, ink: Floats, strokes: Pixels, behind: Floats, noise: float) -> Floats:
    """The colour of the pixels that the strokes cover whole."""
    pixels, paper = crop[strokes], behind[strokes].mean(axis=0)
    hue = _hue(crop - behind, ink)
    # Where the text differs from the paper in little but hue, luma says nothing of how well a pixel is covered.
    axis = LUMA if abs(hue @ LUMA) > 0.25 * np.linalg.norm(hue) else hue
    depths = (pixels - paper) @ axis / (hue @ axis + 1e-9)
    ranked = np.argsort(depths)

    def at(rank: float) -> int:
        return ranked[int(rank * (len(ranked) - 1))]

    deepest = at(0.995 if noise < _LOSSLESS else 0.98)
    if (pixels == pixels[deepest]).all(axis=1).mean() >= 0.04:
        return pixels[deepest]  # Only whole pixels repeat a colour so exactly.
    if noise >= _LOSSLESS:
        # Compression scatters the whole pixels to both sides of the true colour, so take the middle one of them.
        whole = min((ink[strokes] > 0.85).mean(), (depths > 0.9 * depths[deepest]).mean())
        deepest = at(min(1 - whole / 2, 0.98))
    # A stroke thinner than a pixel covers none whole. The locator can tell roughly how much it falls short.
    covered = np.clip(np.percentile(ink[strokes], 95) / _WHOLE_INK, 0.7, 1)
    return paper + hue * depths[deepest] / covered


def _hue(difference: Floats, ink: Floats) -> Floats:
    """The direction from the paper's colour to the text's.

    JPEG, and the subpixel rendering of screenshots, smear the colour of thin strokes. Blurring both the picture and
    the ink by more than that makes them comparable again.
    """
    pattern = cv2.GaussianBlur(ink, (0, 0), 2)
    pattern = cv2.GaussianBlur(pattern - pattern.mean(), (0, 0), 2)
    return pattern.ravel() @ difference.reshape(-1, 3) / (np.square(pattern).sum() + 1e-6)
