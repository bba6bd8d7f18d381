"""Ops that move pixels."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Ge, Gt, Le

from imgml.data.types import Floats
from imgml.ops.base import Rng, Size, Warp, shift
from imgml.settings import Count, Share

Fraction = Annotated[float, Gt(0), Le(1)]
Factor = Annotated[float, Ge(1), Le(10)]


def _about_centre(size: Size, linear: list[list[float]]) -> tuple[Floats, Size]:
    matrix = np.eye(3)
    matrix[:2, :2] = linear
    return shift(size[0] / 2, size[1] / 2) @ matrix @ shift(-size[0] / 2, -size[1] / 2), size


def _either_way(factor: float, rng: Rng) -> float:
    return float(factor ** rng.uniform(-1, 1))


@dataclass(frozen=True)
class Flip(Warp):
    """Mirror the picture."""

    kind = "flip"
    p: Share = 0.5
    axis: Literal["horizontal", "vertical"] = "horizontal"

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        sign = -1 if self.axis == "horizontal" else 1
        return _about_centre(size, [[sign, 0], [0, -sign]])


@dataclass(frozen=True)
class Rotate(Warp):
    """Turn by up to `degrees` either way."""

    kind = "rotate"
    degrees: Annotated[float, Ge(0), Le(180)] = 15

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        angle = math.radians(rng.uniform(-self.degrees, self.degrees))
        return _about_centre(size, [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


@dataclass(frozen=True)
class Shear(Warp):
    """Slant by up to `degrees` either way."""

    kind = "shear"
    degrees: Annotated[float, Ge(0), Le(60)] = 10

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        return _about_centre(size, [[1, math.tan(math.radians(rng.uniform(-self.degrees, self.degrees)))], [0, 1]])


@dataclass(frozen=True)
class Zoom(Warp):
    """Zoom in or out by up to `factor`, and move by up to `shift` of the shorter side."""

    kind = "zoom"
    factor: Factor = 1.2
    shift: Share = 0.0

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        scale = _either_way(self.factor, rng)
        zoom, _ = _about_centre(size, [[scale, 0], [0, scale]])
        return shift(*rng.uniform(-self.shift, self.shift, 2) * min(size)) @ zoom, size


@dataclass(frozen=True)
class Stretch(Warp):
    """Make the picture wider or narrower by up to `factor`. Nothing is cut off."""

    kind = "stretch"
    factor: Factor = 1.2

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        width = max(1, round(size[0] * _either_way(self.factor, rng)))
        return np.diag([width / size[0], 1, 1]), (width, size[1])


@dataclass(frozen=True)
class Crop(Warp):
    """Keep a random part, of at least `area` of the picture and `min_side` pixels a side."""

    kind = "crop"
    area: Fraction = 0.5
    aspect: Factor = 1.2
    min_side: Count = 48

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        scale, aspect = math.sqrt(rng.uniform(self.area, 1)), _either_way(self.aspect, rng)
        width = min(size[0], max(self.min_side, round(size[0] * scale * aspect)))
        height = min(size[1], max(self.min_side, round(size[1] * scale / aspect)))
        left, top = rng.integers(size[0] - width + 1), rng.integers(size[1] - height + 1)
        return shift(-float(left), -float(top)), (width, height)


@dataclass(frozen=True)
class Perspective(Warp):
    """Tilt, moving each corner by up to `amount` of the picture."""

    kind = "perspective"
    amount: Annotated[float, Ge(0), Le(0.24)] = 0.1

    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
        moved = corners + rng.uniform(-self.amount, self.amount, (4, 2)) * size
        return cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32)), size
