"""Makes a scene out of one object: several of it, near and far, on a table or in a bag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from imgml.data.decode import flatten, resize
from imgml.data.photos import photo_files, read_photo
from imgml.data.types import Example, Floats, Pixels
from imgml.ops.background import cut_out
from imgml.ops.base import Op, Rng
from imgml.settings import Count, Share

_SIDE = 192
_PHOTO_SHARE = 0.3


@dataclass(frozen=True)
class Scatter(Op):
    """Lay up to `most` copies of the object on a shaded surface or on `photos`; a share `film` goes under plastic."""

    kind = "scatter"
    most: Count = 6
    photos: Path | None = None
    film: Share = 0.0
    patches: Share = 0.0
    """How often a photo with no plain background, such as one of a heap, lends a round patch of itself."""

    def __call__(self, example: Example, rng: Rng) -> Example:
        if example.boxes:
            return example  # Boxes mark a scene, and not one object.
        cut = cut_out(example.image)
        if not cut and rng.random() >= self.patches:
            return example
        scene = self._surface(rng)
        count = int((self.most + 1) ** rng.random()) if cut else 1
        extent = _SIDE * rng.uniform(0.35 if cut else 0.5, 0.95) / count**0.33
        middle = rng.uniform(0.38, 0.62, 2) * _SIDE
        for _ in range(count):
            centre = middle + rng.uniform(-0.55, 0.55, 2) * extent * (count - 1) ** 0.4
            colours, alpha = cut or _patch(flatten(example.image), rng)
            scene = _laid(scene, colours, alpha, centre, extent * rng.uniform(0.85, 1.15), rng)
        return replace(example, image=_under_film(scene, rng) if rng.random() < self.film else scene)

    def _surface(self, rng: Rng) -> Pixels:
        if self.photos and rng.random() < _PHOTO_SHARE:
            files = photo_files(self.photos)
            return resize(_square(read_photo(files[rng.integers(len(files))]), rng.uniform(0.2, 1), rng), _SIDE, _SIDE)
        # Most tables, trays and walls are near grey.
        colour = rng.uniform(20, 255) + rng.uniform(-90, 90, 3) * rng.random() ** 2
        shade = 0.6 * rng.random() * _waves((3, 3), rng)
        light = 1 + shade + 0.3 * rng.random() ** 2 * _waves(rng.integers(3, 60, 2).tolist(), rng)
        return (light[..., None] * colour.astype(np.float32)).clip(0, 255).astype(np.uint8)


def _square(image: Pixels, share: float, rng: Rng) -> Pixels:
    """A square of that share of the shorter side, more often from near the middle."""
    side = max(1, int(min(image.shape[:2]) * share))
    top, left = (int((length - side) * rng.beta(3, 3)) for length in image.shape[:2])
    return image[top : top + side, left : left + side]


def _patch(image: Pixels, rng: Rng) -> tuple[Pixels, Floats]:
    colours = _square(image, rng.uniform(0.35, 0.8), rng)
    across = np.linspace(-1, 1, len(colours), dtype=np.float32)
    return colours, (12 * (1 - np.hypot(across[:, None], across))).clip(0, 1)


def _laid(scene: Pixels, colours: Pixels, alpha: Floats, centre: Floats, extent: float, rng: Rng) -> Pixels:
    """The scene with the object on it, turned, `extent` pixels long, and casting a shadow."""
    height, width = (max(1, round(side * extent / max(alpha.shape))) for side in alpha.shape)
    colours, alpha = resize(colours, width, height), resize(alpha, width, height).clip(0, 1)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
    matrix[:, 2] += centre - (width / 2, height / 2)
    colours = cv2.warpAffine(colours, matrix, (_SIDE, _SIDE), borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpAffine(alpha, matrix, (_SIDE, _SIDE))
    shadow = cv2.blur(alpha, (1 + int(extent / 4),) * 2) * np.float32(rng.uniform(0.2, 0.9))
    scene = cv2.blendLinear(scene, np.zeros_like(scene), 1 - shadow, shadow)
    return cv2.blendLinear(cv2.convertScaleAbs(colours, alpha=rng.uniform(0.85, 1.4)), scene, alpha, 1 - alpha)


def _under_film(scene: Pixels, rng: Rng) -> Pixels:
    """A milky veil, with bright creases."""
    creases = np.exp(-40 * np.abs(_waves(rng.integers(3, 9, 2).tolist(), rng)))
    veil = (rng.uniform(0.1, 0.45) + 0.4 * _waves((5, 5), rng) + rng.uniform(0, 0.35) * creases).clip(0, 0.9)
    return cv2.blendLinear(np.full_like(scene, rng.integers(170, 256)), scene, veil, 1 - veil)


def _waves(cells: Sequence[int], rng: Rng) -> Floats:
    """Smooth noise, from about -0.5 to 0.5."""
    return cv2.resize(rng.random(cells, np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC) - 0.5
