"""Single digits as masks: printed, handwritten and seven-segment. Each kind of hand draws a whole number alike."""

from collections.abc import Callable

import cv2
import numpy as np

from imgml.data.decode import resize
from imgml.data.types import Floats, Pixels
from imgml.ops.base import Rng
from imgml.synth import fonts
from imgml.synth.base import chance, log_uniform, pick, spline, stroke

HEIGHT = 40
Hand = Callable[[str], Pixels]
"""Draws a digit, `HEIGHT` pixels high."""

# The ways that people write each digit. A point is two figures, x then y, on a grid of 0 to 9; a bar lifts the pen.
_STROKES = {
    "0": ("50 12 05 28 59 88 95 82 50 31", "60 22 06 29 68 94 81 50", "40 13 17 49 87 93 60 30"),
    "1": ("50 55 59", "50 55 59", "50 55 59", "50 55 59", "23 60|60 65 69", "32 50|50 59|29 89"),
    "2": (
        "12 40 71 73 46 09|09 58 99",
        "21 50 72 66 39 08 16 46 78 99",
        "11 40 70|70 44 19|19 58 98",
        "30 61 74 57 29 07 25 56 87 97",
        "03 21 50 71 64 28|28 49 98",
    ),
    "3": ("11 40 71 63 34|34 75 87 59 18", "10 80|80 34|34 75 87 59 08", "21 50 71 44|44 85 97 69 29 07"),
    "4": ("60 06|06 96|70 75 79", "20 13 05|05 45 95|80 74 69", "10 13 25 55 84|80 75 79", "30 05|05 55 94|71 65 59"),
    "5": (
        "90 20|20 14|14 43 75 87 59 08",
        "90 51 21|21 24|24 54 76 68 39 07",
        "90 40 12 34 66 68 39 08",
        "30 23 14|14 54 86 79 39 17|31 60 90",
    ),
    "6": ("70 32 15 18 49 78 86 64 35 17", "40 13 06 28 59 88 96 75 46 49", "60 33 16 29 68 86 65 36 28"),
    "7": (
        "00 40 90|90 64 39",
        "03 10|10 50 90|90 75 59",
        "10 90|90 64 49|25 85",
        "01 40 80 83 66 59",
        "00 51 90|90 55 49",
    ),
    "8": (
        "71 40 11 23 55 77 59 28 26 54 72 71",
        "50 21 33 54 73 71 50|54 26 28 59 88 86 54",
        "60 21 23 56 58 39 18 35 63 91",
    ),
    "9": (
        "81 50 11 13 34 64 81|81 75 69",
        "82 60 21 13 35 64 82|82 86 68 39 18",
        "70 31 03 25 54 81|81 85 89",
        "81 50 22 24 53 81|81 55 39",
    ),
}
_SEGMENTS = {
    "0": ("abcdef",),
    "1": ("bc",),
    "2": ("abdeg",),
    "3": ("abcdg",),
    "4": ("bcfg",),
    "5": ("acdfg",),
    "6": ("acdefg", "acdefg", "cdefg"),
    "7": ("abc", "abc", "abcf"),
    "8": ("abcdefg",),
    "9": ("abcdfg", "abcdfg", "abcfg"),
}
_SEGMENT_ENDS = {"a": "00 10", "b": "10 11", "c": "11 12", "d": "02 12", "e": "01 02", "f": "00 01", "g": "01 11"}


def _points(text: str) -> Floats:
    return np.array([list(map(int, pair)) for pair in text.split()], np.float64)


def printed(rng: Rng) -> Hand:
    face, stretch, bold = fonts.random_face(rng), log_uniform(rng, 0.75, 1.3), pick(rng, (0, 0, 0, 2, 3))

    def draw(digit: str) -> Pixels:
        mask, _ = fonts.glyph(face, digit)
        if bold:
            mask = cv2.dilate(np.pad(mask, 1), np.ones((bold, bold), np.uint8))
        return resize(mask, max(3, round(mask.shape[1] * HEIGHT / len(mask) * stretch)), HEIGHT)

    return draw


def handwritten(rng: Rng) -> Hand:
    pen, slant, wobble = rng.uniform(2.5, 8), rng.normal(0.08, 0.2), rng.uniform(0.15, 0.55)
    aspect = log_uniform(rng, 0.5, 1.2)

    def draw(digit: str) -> Pixels:
        offsets = rng.normal(0, wobble, (10, 10, 2))  # By grid point, so that strokes that meet still do.
        paths = [_points(path) for path in pick(rng, _STROKES[digit]).split("|")]
        paths = [path + offsets[tuple(path.astype(int).T)] * (0.4 if digit == "1" else 1) for path in paths]
        paths = [spline(path) / 9 for path in paths]
        # Each writer puts the waist and the middle somewhere else, and makes the top or the bottom wider.
        waist, middle, taper = *rng.uniform(-0.13, 0.13, 2), rng.uniform(-0.35, 0.35)
        for path in paths:
            path += np.sin(np.pi * path.clip(0, 1)) * (middle, waist)
            path[:, 0] = (path[:, 0] - 0.5) * aspect * (1 + taper * (2 * path[:, 1] - 1)) - slant * path[:, 1]
            path[:, 1] += path[:, 0] * taper * 0.3 * np.sign(waist)
        low, high = np.concatenate(paths).min(axis=0), np.concatenate(paths).max(axis=0)
        scale = (HEIGHT - pen - 1) / (high[1] - low[1])
        mask = np.zeros((HEIGHT, int((high[0] - low[0]) * scale + pen + 2)), np.uint8)
        for path in paths:
            stroke(mask, (path - low) * scale + pen / 2, 255, pen - 1)
        return mask

    return draw


def seven_segment(rng: Rng) -> Hand:
    width, thick = round(HEIGHT * rng.uniform(0.45, 0.68)), rng.uniform(3, 7)
    gap, lean = rng.uniform(-0.5, 1.6), pick(rng, (0, 0, rng.uniform(0, 0.2)))
    unlit = rng.uniform(0, 45) if chance(rng, 0.4) else 0
    shapes = {digit: pick(rng, ways) for digit, ways in _SEGMENTS.items()}

    def draw(digit: str) -> Pixels:
        mask = np.zeros((HEIGHT, width + round(lean * HEIGHT) + 1), np.uint8)
        for name in sorted(_SEGMENT_ENDS, key=lambda name: name in shapes[digit]):
            start, end = _points(_SEGMENT_ENDS[name]) * (width - thick, (HEIGHT - thick - 1) / 2) + thick / 2
            along = (end - start) / np.linalg.norm(end - start)
            start, end, tip, side = start + along * gap, end - along * gap, along * thick / 2, along[::-1] * thick / 2
            corners = np.array([start, start + tip + side, end - tip + side, end, end - tip - side, start + tip - side])
            corners[:, 0] += lean * (HEIGHT - corners[:, 1])
            level = 255 if name in shapes[digit] else unlit
            cv2.fillConvexPoly(mask, (corners * 16).astype(np.int32), level, cv2.LINE_AA, 4)
        return mask

    return draw
