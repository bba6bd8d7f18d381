"""Digits and short numbers, drawn large and then made tiny and worn."""

import string
from dataclasses import dataclass
from typing import ClassVar, Literal

import cv2
import numpy as np

from imgml.data.decode import resize
from imgml.data.types import Example, Pixels
from imgml.ops import apply, colour, geometry
from imgml.ops.base import Rng
from imgml.settings import Share
from imgml.synth.base import (
    Generator,
    any_colour,
    between,
    chance,
    flat,
    grey,
    log_uniform,
    paint,
    pick,
    smooth_noise,
    stamp,
)
from imgml.synth.digit_shapes import HEIGHT, Hand, handwritten, printed, seven_segment

_HANDS = {"printed": printed, "handwritten": handwritten, "seven-segment": seven_segment, "rolling": printed}
_MIX = (*["printed"] * 3, *["handwritten"] * 4, *["seven-segment"] * 2, "rolling")
_SMALLEST = (6, 8)


@dataclass(frozen=True)
class Digits(Generator):
    """Small, degraded digits and numbers."""

    kind = "digits"
    labels: ClassVar = tuple("." + string.digits)
    style: Literal["mixed", "printed", "handwritten", "seven-segment", "rolling"] = "mixed"
    single: Share = 0.6
    """The share of images that hold one digit."""
    blank: Share = 0.0
    """The share that hold none."""

    def example(self, index: int, rng: Rng) -> Example:
        style = pick(rng, _MIX) if self.style == "mixed" else self.style
        text = pick(rng, string.digits) if chance(rng, self.single) else _number(rng)
        hand = _HANDS[style](rng)
        mask = _counter(text, hand, rng) if style == "rolling" else _line(text, hand, rng)
        if chance(rng, self.blank):
            text, mask = "", mask * 0
        if style != "rolling" and chance(rng, 0.25):
            _rule_edges(mask, rng)
        tilt = (geometry.Rotate(0.6, 8 / max(1, len(text)) ** 0.7), geometry.Shear(0.3, 8))
        return _degraded(apply(tilt, Example(_inked(mask, rng), text), rng), rng)


def _number(rng: Rng) -> str:
    digits = [pick(rng, string.digits) for _ in range(pick(rng, (2, 2, 2, 3, 3, 4, 4, 5, 6, 8)))]
    if chance(rng, 0.2):
        zeros = between(rng, 1, len(digits) - 1)
        digits[:zeros] = "0" * zeros
    if chance(rng, 0.35):
        digits.insert(between(rng, 1, len(digits) - 1), ".")
    return "".join(digits)


def _point(rng: Rng) -> Pixels:
    radius = between(rng, 3, 4)
    mask = np.zeros((HEIGHT, 2 * radius + 3), np.uint8)
    return cv2.circle(mask, (radius + 1, HEIGHT - radius - 1), radius, 255, -1, cv2.LINE_AA)


def _line(text: str, hand: Hand, rng: Rng) -> Pixels:
    shapes = [_point(rng) if character == "." else hand(character) for character in text]
    gap, bounce = between(rng, 2, 13), pick(rng, (0, 0, 1, 3))
    room = pick(rng, (0.02, 0.12, 0.25, 0.4)) * HEIGHT
    above, below, before, after = (round(room * rng.uniform(0.2, 1.3)) for _ in range(4))
    width, height = sum(shape.shape[1] + gap for shape in shapes) - gap + before + after, HEIGHT + above + below
    # A lone digit is often cut out in a square cell.
    spare = max(0, round(height * pick(rng, (0.6, 0.9, 1, 1))) - width)
    mask, left = np.zeros((height, width + spare), np.uint8), before + round(spare * rng.uniform(0.25, 0.75))
    for shape in shapes:
        stamp(mask, shape, left, above + between(rng, -bounce, bounce))
        left += shape.shape[1] + gap
    return mask


def _counter(text: str, hand: Hand, rng: Rng) -> Pixels:
    """Wheels behind a window. The last is part of the way to its next digit, and is read as the nearer one."""
    height, pitch = round(HEIGHT * rng.uniform(1.2, 1.7)), round(HEIGHT * rng.uniform(1.15, 1.45))
    width, divider = hand("0").shape[1] + between(rng, 8, 22), pick(rng, (0, 70, 140))
    wheels = []
    for position, character in enumerate(text):
        if character == ".":
            wheels.append(np.pad(_point(rng), (((height - HEIGHT) // 2, (height - HEIGHT + 1) // 2), (0, 0))))
            continue
        wheel = np.zeros((height, width), np.uint8)
        roll = pitch * (rng.uniform(-0.33, 0.33) if position == len(text) - 1 else rng.uniform(-0.07, 0.07))
        for step in (-1, 0, 1):
            shape = hand(str((int(character) + step) % 10))
            stamp(wheel, shape, (width - shape.shape[1]) // 2, round((height - HEIGHT) / 2 + step * pitch + roll))
        wheel[:, [0, -1]] = divider
        wheels.append(wheel)
    return np.hstack(wheels)


def _rule_edges(mask: Pixels, rng: Rng) -> None:
    """What is left of a table's or a display's frame, on sides that have room for it."""
    for side in (mask, mask[::-1], mask.T, mask.T[::-1]):
        if chance(rng, 0.35) and not side[: (depth := between(rng, 2, 6)) + 3].any():
            side[:depth] = between(rng, 80, 255)


def _inked(mask: Pixels, rng: Rng) -> Pixels:
    height, width = mask.shape
    contrast = log_uniform(rng, 45, 255) if chance(rng, 0.6) else 255
    dark = rng.uniform(0, 255 - contrast)
    tint = np.array(any_colour(rng, -40, 40) if chance(rng, 0.4) else grey(0))
    paper, ink = (tuple((level + tint * rng.uniform(0, 1)).clip(0, 255)) for level in (dark + contrast, dark))
    if chance(rng, 0.3):
        paper, ink = ink, paper
    canvas = flat(width, height, paper)
    paint(canvas, mask, ink)
    if chance(rng, 0.4):
        light = (smooth_noise(rng, width, height, log_uniform(rng, 20, 80)) - 0.5) * contrast * rng.uniform(0, 0.45)
        canvas = (canvas + light[..., None]).clip(0, 255).astype(np.uint8)
    return canvas


def _degraded(example: Example, rng: Rng) -> Example:
    text, (height, width) = example.label or "", example.image.shape[:2]
    # Several digits, and above all a point, need a few more pixels to be there at all.
    fewest = 11 if "." in text else 9 if len(text) > 1 else _SMALLEST[1]
    small = round(log_uniform(rng, fewest, pick(rng, (12, 18, 40))))
    image = apply([colour.Blur(0.6, min(3.5, 0.5 * height / small))], example, rng).image
    size = max(_SMALLEST[0], round(width * small / height * rng.uniform(0.88, 1.12))), small
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA) if chance(rng, 0.7) else resize(image, *size)
    contrast = int(image.max()) - int(image.min())
    wear = (colour.Noise(0.6, max(4, contrast * 0.09)), colour.Jpeg(0.45, 35 if contrast > 100 or small > 14 else 70))
    return apply(wear, Example(image, text), rng)
