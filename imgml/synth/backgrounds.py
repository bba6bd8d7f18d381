"""What lies behind text: gradients, patterns and photos."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from imgml.data.photos import photo_files, read_photo
from imgml.data.types import Pixels
from imgml.ops.base import Rng
from imgml.synth.base import (
    any_colour,
    between,
    chance,
    displaced,
    flat,
    grey,
    log_uniform,
    paint,
    pick,
    smooth_noise,
    spline,
    stroke,
)


def page_colour(rng: Rng) -> tuple[float, ...]:
    light, dark = any_colour(rng, 215, 255), any_colour(rng, 0, 55)
    return pick(
        rng, (grey(255), grey(rng.uniform(225, 255)), light, dark, grey(rng.uniform(0, 50)), *[any_colour(rng)] * 2)
    )


def gradient(width: int, height: int, rng: Rng) -> Pixels:
    first = np.array(page_colour(rng))
    second = first + rng.uniform(-1, 1, 3) * pick(rng, (25, 60, 140))
    angle, steps = rng.uniform(0, 2 * math.pi), np.linspace(-0.5, 0.5, 17)
    along = 0.5 + steps * math.cos(angle) + steps[:, None] * math.sin(angle)
    if chance(rng, 0.2):
        along = 1.5 * np.hypot(steps, steps[:, None])
    coarse = (first + along[..., None] * (second - first)).clip(0, 255).astype(np.float32)
    return cv2.convertScaleAbs(cv2.resize(coarse, (width, height)))


def pattern(width: int, height: int, rng: Rng) -> Pixels:
    """Stripes, checks, dots, weaves, blotches, twigs and heaps: things as regular or as busy as text."""
    draw = pick(rng, (_tiles, _tiles, _tiles, _blotches, _twigs, _heap))
    canvas = draw(width, height, rng)
    if chance(rng, 0.5):
        field = (smooth_noise(rng, width, height, log_uniform(rng, 8, 120), 2) - 0.5) * log_uniform(rng, 2, 25)
        canvas = displaced(canvas, field[..., 0], field[..., 1])
    if chance(rng, 0.5):
        light = smooth_noise(rng, width, height, log_uniform(rng, 2, 100)) * rng.uniform(0.1, 0.8) + 0.6
        canvas = cv2.multiply(canvas, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)
    return canvas


def _two_colours(rng: Rng) -> tuple[tuple[float, ...], tuple[float, ...]]:
    first = page_colour(rng)
    near = tuple((np.array(first) + rng.uniform(-50, 50) + rng.uniform(-15, 15, 3)).clip(0, 255).tolist())
    return first, pick(rng, (near, any_colour(rng), page_colour(rng)))


def _tiles(width: int, height: int, rng: Rng) -> Pixels:
    paper, ink = _two_colours(rng)
    tile = flat(32, 32, paper)
    for _ in range(between(rng, 1, 3)):
        low, high = sorted(rng.integers(33, size=2).tolist())
        match between(rng, 0, 4):
            case 0:
                tile[:, low:high] = ink
            case 1:
                cv2.rectangle(tile, (low, between(rng, 0, 12)), (high, between(rng, 16, 30)), ink, pick(rng, (-1, 2)))
            case 2:
                cv2.circle(tile, (16, 16), between(rng, 4, 15), ink, pick(rng, (-1, -1, 3)), cv2.LINE_AA)
            case 3:
                tile[:16, :16] = tile[16:, 16:] = ink
            case _:
                stroke(tile, np.array([[0, low], [16, high], [32, low]]), ink, between(rng, 1, 8))
        ink = any_colour(rng) if chance(rng, 0.3) else ink
    period = log_uniform(rng, 5, 70)
    tile = cv2.resize(tile, (round(period), round(period * log_uniform(rng, 0.6, 2))), interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), pick(rng, (0, 90, 45, rng.uniform(-8, 8), rng.uniform(0, 180))), 1)
    return cv2.warpAffine(tile, turn, (width, height), borderMode=cv2.BORDER_WRAP)


def _blotches(width: int, height: int, rng: Rng) -> Pixels:
    paper, ink = _two_colours(rng)
    cell = log_uniform(rng, 3, 50)
    field = smooth_noise(rng, width, height, cell) + smooth_noise(rng, width, height, cell / 2.5 + 1) * rng.random() / 2
    if chance(rng, 0.4):
        field = 3 * np.abs(field - 0.6)  # Veins and cracks.
    canvas = flat(width, height, paper)
    paint(canvas, ((field - rng.uniform(0.3, 0.8)) * log_uniform(rng, 300, 4000)).clip(0, 255).astype(np.uint8), ink)
    return canvas


def _twigs(width: int, height: int, rng: Rng) -> Pixels:
    canvas, ink = gradient(width, height, rng), any_colour(rng)
    reach, lean = log_uniform(rng, 8, 120), rng.normal(0, 1, 2) * pick(rng, (0, 1))
    for _ in range(between(rng, 8, 60)):
        points = rng.random(2) * (width, height) + np.cumsum(rng.normal(lean, 0.5, (3, 2)) * reach, axis=0)
        stroke(canvas, spline(points), tuple(ink + rng.uniform(-40, 40, 3)), log_uniform(rng, 1, 5))
    return canvas


def _heap(width: int, height: int, rng: Rng) -> Pixels:
    canvas, base, spread = gradient(width, height, rng), np.array(any_colour(rng)), pick(rng, (15, 40, 120))
    largest, boxy = log_uniform(rng, 8, 90), chance(rng, 0.4)
    for x, y, size, other, shade in rng.random((between(rng, 30, 250), 5)).tolist():
        centre, radius = (int(x * width), int(y * height)), 2 + int(largest * size**3)
        tone = tuple(base + (shade - 0.5) * 200 + rng.uniform(-spread, spread, 3))
        if boxy:
            cv2.rectangle(canvas, centre, (centre[0] + radius, centre[1] + int(radius * (0.3 + 2 * other))), tone, -1)
        else:
            axes = radius, int(radius * (0.3 + other))
            cv2.ellipse(canvas, centre, axes, 999 * shade, 0, 360, tone, -1 if other > 0.15 else 1, cv2.LINE_AA)
    return canvas


def photo(folders: Sequence[Path], width: int, height: int, rng: Rng) -> Pixels:
    """A few hundred photos have to stand for all, so each is turned, scaled and recoloured beyond recognition."""
    image = read_photo(pick(rng, photo_files(pick(rng, folders))))
    scale = log_uniform(rng, 0.45, 2) * max(1, max(width, height) / 512)
    if scale < 0.8:
        image, scale = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 1
    turn = cv2.getRotationMatrix2D((0, 0), pick(rng, (0, 0, 90, 180, rng.uniform(0, 360))), scale)
    turn[:, 2] = rng.uniform(0, 500, 2)
    image = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    if chance(rng, 0.65):
        saturation, gain = rng.random() ** 2, pick(rng, (1, 1, 1.3, 1.8, -1))
        mix = (saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3) * gain
        image = cv2.transform(image, np.c_[mix, 120 * (1 - gain) + rng.uniform(-25, 25, 3)])
    return image
