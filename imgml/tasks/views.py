"""The only preprocessing: from a decoded image to the arrays that a network sees."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge, Le

from imgml.data.decode import flatten, resize
from imgml.data.types import Example, Pixels
from imgml.ops.base import Rng, Size
from imgml.settings import Kind

Side = Annotated[int, Ge(4), Le(2048)]


@dataclass(frozen=True)
class View:
    """RGB bytes for the network. A position in it, divided by `scale` and added to `origin`, is one in the image."""

    pixels: Pixels
    origin: tuple[float, float] = (0, 0)
    scale: float = 1


@dataclass(frozen=True)
class Views(Kind, ABC):
    @abstractmethod
    def __call__(self, image: Pixels) -> list[View]: ...

    @property
    @abstractmethod
    def shape(self) -> tuple[int | None, int | None]:
        """The height and width of every view, or None for one that varies."""

    @property
    def decode_side(self) -> int | None:
        """The shorter side that a large image may be reduced to as it is decoded. None keeps every pixel."""
        return None

    def fitted(self, sizes: Sequence[Size], any_size: bool) -> Self:
        """Fill in what the config left open, from the training images and whether the network takes any size."""
        return self

    def for_cache(self, image: Pixels) -> Pixels:
        """The image at the smallest size that training can use in place of the original."""
        return image

    def for_training(self, example: Example, rng: Rng) -> list[Example]:
        return [replace(example, image=view.pixels) for view in self(example.image)]

    def stack(self, images: Sequence[Pixels]) -> Pixels:
        """One training batch."""
        return np.stack(images)


@dataclass(frozen=True)
class Resize(Views):
    """The whole picture, squeezed to a square. Nothing is cropped."""

    kind = "resize"
    size: Side | None = None
    train_size: Side | None = None
    """Random crops make things look larger in training, so a smaller size matches them up, and is quicker."""

    def __call__(self, image: Pixels) -> list[View]:
        assert self.size
        return [View(resize(flatten(image), self.size, self.size))]

    @property
    def shape(self) -> tuple[int | None, int | None]:
        return self.size, self.size

    @property
    def decode_side(self) -> int:
        return max(self.size or 192, self.train_size or 0) * 4 // 3

    def fitted(self, sizes: Sequence[Size], any_size: bool) -> Self:
        tiny = bool(sizes) and np.median([max(size) for size in sizes]) <= 64
        size = self.size or self.train_size or (96 if tiny else 192 if any_size else 224)
        smaller = any_size and not tiny and size >= 128
        return replace(
            self, size=size, train_size=self.train_size or (round(size / 1.2 / 32) * 32 if smaller else size)
        )

    def for_cache(self, image: Pixels) -> Pixels:
        height, width = image.shape[:2]
        scale = self.decode_side / min(height, width)
        return resize(image, round(width * scale), round(height * scale)) if scale < 0.9 else image

    def for_training(self, example: Example, rng: Rng) -> list[Example]:
        assert self.train_size
        return [replace(example, image=resize(flatten(example.image), self.train_size, self.train_size))]


@dataclass(frozen=True)
class Canvas(Views):
    """The picture at its own size, centred on white. One too large for the canvas is shrunk to fit."""

    kind = "canvas"
    width: Side | None = None
    height: Side | None = None

    def __call__(self, image: Pixels) -> list[View]:
        assert self.width and self.height
        scale = min(1, self.width / image.shape[1], self.height / image.shape[0])
        width, height = (max(1, int(side * scale)) for side in image.shape[1::-1])
        canvas = np.full((self.height, self.width, 3), 255, np.uint8)
        left, top = (self.width - width) // 2, (self.height - height) // 2
        canvas[top : top + height, left : left + width] = resize(flatten(image), width, height)
        return [View(canvas)]

    @property
    def shape(self) -> tuple[int | None, int | None]:
        return self.height, self.width

    def fitted(self, sizes: Sequence[Size], any_size: bool) -> Self:
        """As large as the largest training image."""
        width, height = np.max(sizes, axis=0).clip(4, 2048).tolist()
        return replace(self, width=self.width or width, height=self.height or height)
