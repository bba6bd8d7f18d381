"""What generators share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import cv2
import numpy as np

from imgml.data.types import Example, Floats, Pixels
from imgml.ops.base import Rng
from imgml.settings import Kind

Item = TypeVar("Item")


@dataclass(frozen=True)
class Generator(Kind, ABC):
    """An endless source of labelled examples."""

    labels: ClassVar[tuple[str, ...]]
    """Its classes, or the characters of its strings."""

    @abstractmethod
    def example(self, index: int, rng: Rng) -> Example: ...


def pick(rng: Rng, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


def chance(rng: Rng, probability: float) -> bool:
    return rng.random() < probability


def between(rng: Rng, low: int, high: int) -> int:
    """Both ends included."""
    return low + int(rng.random() * (high - low + 1))


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def span(first: int, last: int) -> str:
    """The characters from one code point to another, both included."""
    return "".join(map(chr, range(first, last + 1)))


def any_colour(rng: Rng, low: float = 0, high: float = 255) -> tuple[float, ...]:
    return tuple(rng.uniform(low, high, 3).round().tolist())


def grey(level: float) -> tuple[float, ...]:
    return (float(round(level)),) * 3


def flat(width: int, height: int, colour: Sequence[float]) -> Pixels:
    return cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0), (width, height), tuple(colour), -1)


def smooth_noise(rng: Rng, width: int, height: int, cell: float, channels: int = 1) -> Floats:
    """Values of about 0 to 1 that vary over `cell` pixels."""
    coarse = rng.random((int(height / cell) + 2, int(width / cell) + 2, channels), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def unevenly_lit(image: Pixels, rng: Rng) -> Pixels:
    """Under light and shade, or the grain of a surface, in a lamp's own tint."""
    height, width = image.shape[:2]
    light = 1 + (smooth_noise(rng, width, height, log_uniform(rng, 2, 150)) - 0.6) * rng.uniform(0, 0.7)
    tint = rng.uniform(0.55, 1.1) * rng.uniform(0.85, 1.1, 3)
    return cv2.multiply(image, cv2.merge([light * float(share) for share in tint]), dtype=cv2.CV_8U)


def overlap(canvas: Pixels, patch: Pixels, left: int, top: int) -> tuple[Pixels, Pixels]:
    """The parts of `canvas`, and of `patch` laid on it, that cover each other."""
    x, y = max(left, 0), max(top, 0)
    right = max(x, min(left + patch.shape[1], canvas.shape[1]))
    bottom = max(y, min(top + patch.shape[0], canvas.shape[0]))
    return canvas[y:bottom, x:right], patch[y - top : bottom - top, x - left : right - left]


def paint(canvas: Pixels, mask: Pixels, colour: Sequence[float], left: int = 0, top: int = 0) -> None:
    """Lay `colour` on the canvas through `mask`, whose one or three channels run from 0 to 255."""
    region, mask = overlap(canvas, mask, left, top)
    if region.size:
        alpha = mask if mask.ndim == 3 else cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)
        ink = cv2.multiply(flat(region.shape[1], region.shape[0], colour), alpha, scale=1 / 255)
        region[:] = cv2.add(cv2.multiply(region, 255 - alpha, scale=1 / 255), ink)


def stamp(canvas: Pixels, mask: Pixels, left: int, top: int) -> None:
    """Add one mask to another."""
    region, mask = overlap(canvas, mask, left, top)
    np.maximum(region, mask, out=region)


def displaced(image: Pixels, across: Floats, down: Floats) -> Pixels:
    """Move each pixel by the offsets, which broadcast to the image's height and width."""
    height, width = image.shape[:2]
    columns = np.broadcast_to(np.arange(width, dtype=np.float32) + across, (height, width))
    rows = np.broadcast_to(np.arange(height, dtype=np.float32)[:, None] + down, (height, width))
    maps = (np.ascontiguousarray(positions, np.float32) for positions in (columns, rows))
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def spline(points: Floats, steps: int = 6) -> Floats:
    """A Catmull-Rom curve through `points`."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    t = np.linspace(0, 1, steps, endpoint=False)[:, None] ** np.arange(4)
    basis = t @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    return np.concatenate([*(basis @ padded[i : i + 4] for i in range(len(points) - 1)), points[-1:]])


def stroke(canvas: Pixels, points: Floats, colour: Sequence[float] | float, width: float, smooth: bool = True) -> None:
    fixed = (np.asarray(points) * 16).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, colour, max(1, round(width)), cv2.LINE_AA if smooth else cv2.LINE_8, 4)
