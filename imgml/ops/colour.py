"""Ops that change colours or image quality."""

import math
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge, Le

from imgml.data.decode import resize
from imgml.data.types import LUMA, Pixels
from imgml.ops.base import Recolour, Rng, size_of
from imgml.ops.geometry import Factor, Fraction
from imgml.settings import NonNegative, Share


@dataclass(frozen=True)
class Brightness(Recolour):
    """Brighten or darken by up to `amount`."""

    kind = "brightness"
    amount: Share = 0.2

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        return cv2.convertScaleAbs(rgb, alpha=1 + rng.uniform(-self.amount, self.amount))


@dataclass(frozen=True)
class ColourJitter(Recolour):
    """Vary `saturation`, the colour of the light (`tint`), and `hue` in degrees."""

    kind = "colour"
    saturation: Share = 0.2
    tint: Share = 0.05
    hue: Annotated[float, Ge(0), Le(180)] = 0

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        saturation = 1 + rng.uniform(-self.saturation, self.saturation)
        tint = np.diag(1 + rng.uniform(-self.tint, self.tint, 3))
        turn, _ = cv2.Rodrigues(np.full(3, math.radians(rng.uniform(-self.hue, self.hue)) / math.sqrt(3)))
        return cv2.transform(rgb, tint @ turn @ (saturation * np.eye(3) + (1 - saturation) * LUMA))


@dataclass(frozen=True)
class Contrast(Recolour):
    """Multiply the contrast by `factor` or, without one, by something between `low` and `high`."""

    kind = "contrast"
    factor: NonNegative | None = None
    low: NonNegative = 0.6
    high: NonNegative = 1.4

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g}).")

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        factor = rng.uniform(self.low, self.high) if self.factor is None else self.factor
        middle = LUMA @ cv2.mean(rgb)[:3]
        return cv2.LUT(rgb, (middle + factor * (np.arange(256) - middle)).round().clip(0, 255).astype(np.uint8))


@dataclass(frozen=True)
class Blur(Recolour):
    """Blur by up to `sigma` pixels."""

    kind = "blur"
    sigma: Annotated[float, Ge(0), Le(100)] = 1.5

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        return cv2.GaussianBlur(rgb, (0, 0), max(0.01, self.sigma * rng.uniform(0.25, 1)))


@dataclass(frozen=True)
class Noise(Recolour):
    """Add sensor noise, of up to `sigma` levels in 255."""

    kind = "noise"
    sigma: NonNegative = 10

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        # Bytes are far cheaper to draw than normal deviates; the difference of two has a spread of 104.5.
        first, second = np.frombuffer(rng.bytes(2 * rgb.size), np.uint8).reshape(2, *rgb.shape)
        scale = self.sigma * rng.uniform(0.2, 1) / 104.5
        return cv2.addWeighted(rgb, 1, cv2.subtract(first, second, dtype=cv2.CV_16S), scale, 0, dtype=cv2.CV_8U)


@dataclass(frozen=True)
class Jpeg(Recolour):
    """Compress as JPEG, at `quality` or better."""

    kind = "jpeg"
    quality: Annotated[int, Ge(1), Le(100)] = 30

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        quality = int(rng.integers(self.quality, max(self.quality, 90) + 1))
        _, data = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
        return cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


@dataclass(frozen=True)
class Downscale(Recolour):
    """Lose detail: shrink by up to `factor`, and enlarge again."""

    kind = "downscale"
    factor: Factor = 3

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        (width, height), factor = size_of(rgb), rng.uniform(1, self.factor)
        small = resize(rgb, max(1, round(width / factor)), max(1, round(height / factor)))
        return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Erase(Recolour):
    """Hide a rectangle of up to `area` of the picture."""

    kind = "erase"
    area: Fraction = 0.15

    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels:
        side, aspect = math.sqrt(self.area * rng.uniform(0.2, 1)), 2 ** rng.uniform(-0.7, 0.7)
        size = np.array(size_of(rgb))
        extent = np.clip(size * [side * aspect, side / aspect], 1, size).astype(int)
        (left, top), (width, height) = rng.integers(size - extent + 1), extent
        erased = rgb.copy()
        erased[top : top + height, left : left + width] = rng.integers(256, size=3)
        return erased
