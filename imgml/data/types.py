"""What flows from a dataset to a model."""

import os
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]

Pixels = NDArray[Any]
"""Height by width by 3 (RGB) or 4 (RGBA) bytes: upright, in sRGB."""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The mix of the channels that is seen as brightness. JPEG keeps it at full resolution, and blurs the rest."""

Floats = NDArray[np.floating[Any]]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""

Split = Literal["train", "val", "test"]


@dataclass(frozen=True, slots=True)
class Sample:
    """A row of a dataset."""

    path: str
    label: str | None = None
    split: Split | None = None
    group: str | None = None
    labelled_by: str = "person"
    boxes: tuple[Box, ...] | None = None
    ratio: float | None = None
    """The true contrast of the faintest line of text, where it is known."""


@dataclass(frozen=True, slots=True)
class Example:
    """A decoded or generated image with its truth."""

    image: Pixels
    label: str | None = None
    boxes: tuple[Box, ...] | None = None
    mask: Pixels | None = None
    """How much of each pixel is ink, and how much is the core of a line: two channels, 0 to 255."""
    ratios: tuple[float, ...] | None = None
    """The true contrast of the text in each box."""


class Source(Protocol):
    """Where training examples come from: a dataset or a generator."""

    def example(self, index: int, rng: np.random.Generator) -> Example: ...
