"""Views for finding text: the image at its own size, in overlapping tiles, and reduced for very large letters."""

from dataclasses import dataclass
from typing import Annotated

import cv2
from annotated_types import Ge, Le, MultipleOf

from imgml.data.decode import flatten, resize
from imgml.data.types import Example, Pixels
from imgml.ops.base import Rng, shift, warp
from imgml.tasks.views import View, Views

STRIDE = 32
"""The locator halves its input five times."""
OVERLAP = 128
REDUCTION = 4
_ROOM_FOR_LARGE_TEXT = 192
"""Whatever fits in an image lower or narrower than this, the locator knows at full size."""

TileSide = Annotated[int, Ge(2 * OVERLAP), Le(4096), MultipleOf(STRIDE)]


@dataclass(frozen=True)
class Tiles(Views):
    """The image at its own size, in overlapping tiles of `size`. Training takes crops of `train_size`."""

    kind = "tiles"
    size: TileSide = 1024
    train_size: Annotated[int, Ge(64), Le(1024), MultipleOf(STRIDE)] = 256

    def __call__(self, image: Pixels) -> list[View]:
        views, scale = [], 1.0
        while True:
            height, width = image.shape[:2]
            for top, bottom in self._spans(height):
                for left, right in self._spans(width):
                    views.append(View(_padded(image[top:bottom, left:right]), (left / scale, top / scale), scale))
            if min(height, width) < _ROOM_FOR_LARGE_TEXT:
                return views
            whole = image[: height - height % REDUCTION, : width - width % REDUCTION]
            image, scale = resize(whole, width // REDUCTION, height // REDUCTION), scale / REDUCTION

    @property
    def shape(self) -> tuple[int | None, int | None]:
        return None, None

    def for_training(self, example: Example, rng: Rng) -> list[Example]:
        """A random square."""
        example = Example(flatten(example.image), example.label, example.boxes, example.mask)
        side = self.train_size
        if example.image.shape[:2] == (side, side):
            return [example]
        left, top = (int(rng.integers(min(0, n - side), max(0, n - side) + 1)) for n in example.image.shape[1::-1])
        return [warp(example, shift(-left, -top), (side, side))]

    def _spans(self, length: int) -> list[tuple[int, int]]:
        """The fewest tiles that cover `length`, as even as the stride allows."""
        count = max(1, -(-(length - OVERLAP) // (self.size - OVERLAP)))
        step = max(STRIDE, -(-(length - OVERLAP) // (count * STRIDE)) * STRIDE)
        starts = range(0, max(1, length - OVERLAP), step)
        return [(start, min(length, start + step + OVERLAP)) for start in starts]


def _padded(tile: Pixels) -> Pixels:
    below, right = -tile.shape[0] % STRIDE, -tile.shape[1] % STRIDE
    # Only tiles at the edge need it, and the rest can share the image's memory.
    return cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REPLICATE) if below or right else tile
