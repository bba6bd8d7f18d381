"""A line of text that has been found, and the pixels around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from imgml.data.types import Floats, Pixels

_TALLEST = 64
"""Taller lines are sampled at every second pixel, or sparser."""


@dataclass(frozen=True)
class TextLine:
    box: tuple[int, int, int, int]
    score: float
    ink: Pixels
    """How much of each pixel in the box is this line's ink, 0 to 255."""


def surroundings(image: Pixels, line: TextLine, margin: int) -> tuple[Floats, Floats]:
    """The line with a margin, and the share of each pixel there that the locator takes for ink."""
    left, top, right, bottom = line.box
    x, y = max(0, left - margin), max(0, top - margin)
    crop = image[y : bottom + margin, x : right + margin]
    ink = np.zeros(crop.shape[:2], np.uint8)
    ink[top - y : bottom - y, left - x : right - x] = line.ink
    step = 1 + min(line.ink.shape) // _TALLEST
    return crop[::step, ::step].astype(np.float32), ink[::step, ::step] / np.float32(255)


def paper_of(ink: Floats) -> Pixels:
    """The pixels that are clear of the letters and of their blurred edges. There are always some."""
    nearby = cv2.dilate(ink, np.ones((3, 3), np.uint8))
    return nearby <= max(0.2, np.percentile(nearby, 10))
