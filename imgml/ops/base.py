"""What an op is, and how a list of them is applied."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from imgml.data.types import Box, Example, Floats, Pixels
from imgml.settings import Kind, Share

Rng = np.random.Generator
Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True)
class Op(Kind, ABC):
    """A random change to an example, made with probability `p`."""

    p: Share = 1.0

    @abstractmethod
    def __call__(self, example: Example, rng: Rng) -> Example: ...


@dataclass(frozen=True)
class Recolour(Op):
    """An op that changes colours and leaves everything where it is."""

    @abstractmethod
    def recolour(self, rgb: Pixels, rng: Rng) -> Pixels: ...

    def __call__(self, example: Example, rng: Rng) -> Example:
        if example.image.shape[2] == 3:
            return replace(example, image=self.recolour(example.image, rng))
        colours = self.recolour(np.ascontiguousarray(example.image[..., :3]), rng)
        return replace(example, image=np.dstack([colours, example.image[..., 3]]))


@dataclass(frozen=True)
class Warp(Op):
    """An op that moves pixels, and boxes with them."""

    @abstractmethod
    def matrix(self, size: Size, rng: Rng) -> tuple[Floats, Size]:
        """The 3 by 3 map from old positions to new ones, and the new size."""

    def __call__(self, example: Example, rng: Rng) -> Example:
        return warp(example, *self.matrix(size_of(example.image), rng))


def apply(ops: Sequence[Op], example: Example, rng: Rng) -> Example:
    """Apply ops in order. Neighbouring warps are multiplied together, so that pixels are resampled only once."""
    pending: tuple[Floats, Size] | None = None
    for op in ops:
        if rng.random() >= op.p:
            continue
        if isinstance(op, Warp):
            so_far, size = pending or (np.eye(3), size_of(example.image))
            matrix, size = op.matrix(size, rng)
            pending = matrix @ so_far, size
        else:
            example = op(warp(example, *pending) if pending else example, rng)
            pending = None
    return warp(example, *pending) if pending else example


def size_of(image: Pixels) -> Size:
    return image.shape[1], image.shape[0]


def shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def warp(example: Example, matrix: Floats, size: Size) -> Example:
    # Boxes are measured from the corner of a pixel; OpenCV measures from its centre.
    centred = shift(-0.5, -0.5) @ matrix @ shift(0.5, 0.5)
    resample, centred = (cv2.warpPerspective, centred) if matrix[2, :2].any() else (cv2.warpAffine, centred[:2])
    # A mirrored border would show text twice, and half of it backwards.
    example = replace(example, image=resample(example.image, centred, size, borderMode=cv2.BORDER_REPLICATE))
    if example.mask is not None:
        example = replace(example, mask=resample(example.mask, centred, size))
    if not example.boxes:
        return example
    moved = [_moved(box, matrix, size) for box in example.boxes]
    ratios = example.ratios and tuple(ratio for ratio, box in zip(example.ratios, moved, strict=True) if box)
    return replace(example, boxes=tuple(filter(None, moved)), ratios=ratios)


def _moved(box: Box, matrix: Floats, size: Size) -> Box | None:
    left, top, right, bottom = box
    corners = np.array([[[left, top], [right, top], [right, bottom], [left, bottom]]], float)
    corners = cv2.perspectiveTransform(corners, matrix)[0].clip(0, size)
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return (left, top, right, bottom) if min(right - left, bottom - top) >= 1 else None
