"""Views for reading text: a whole line, or its characters cut out one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge, Le, MultipleOf

from imgml.data.decode import contrasting_page, flatten, resize
from imgml.data.types import Example, Pixels
from imgml.ops.base import Rng, Size, size_of
from imgml.tasks.ctc import frames_needed
from imgml.tasks.views import Side, View, Views

FRAME_WIDTH = 4
_MARGIN = 4
_FAINTEST = 8
"""An image whose darkest and lightest pixels are closer than this is blank."""
_WIDEST = 16_384


def dark_on_light(image: Pixels) -> tuple[Pixels, Pixels]:
    """The image with light paper and full contrast, and its paper's colour. A negative gives the same result."""
    image = flatten(image, contrasting_page(image))
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    paper = np.median(edge, axis=0)
    if paper.sum() < sum(cv2.mean(image)):
        image, paper = 255 - image, 255 - paper
    low, high = int(image.min()), int(image.max())
    levels = (255 - (high - np.arange(256)) * min(255 / max(1, high - low), 10)).clip(0, 255).astype(np.uint8)
    return cv2.LUT(image, levels), levels[paper.astype(int)]


def _is_blank(image: Pixels) -> bool:
    image = flatten(image, contrasting_page(image))
    return all(high - low < _FAINTEST for low, high, *_ in map(cv2.minMaxLoc, cv2.split(image)))


@dataclass(frozen=True)
class Line(Views):
    """One line of text at a fixed height and its own width, without its empty margins."""

    kind = "line"
    height: Annotated[int, Ge(16), Le(128), MultipleOf(8)] = 40
    stretch: Annotated[float, Ge(0.25), Le(8)] = 1.0
    """Widen by this much, for text that is too narrow to have a frame for each character."""
    close_up: bool = False
    """Cut closer to the characters, past stray lines, and narrow the wide gaps between them."""

    def __call__(self, image: Pixels) -> list[View]:
        return [] if _is_blank(image) else [View(self._line(image))]

    @property
    def shape(self) -> tuple[int | None, int | None]:
        return self.height, None

    @property
    def decode_side(self) -> int:
        return 8 * self.height

    def frames(self, size: Size) -> int:
        return (self._width(size) + 2 * _MARGIN) // FRAME_WIDTH

    def for_training(self, example: Example, rng: Rng) -> list[Example]:
        # Random stretching must not leave a label with too few frames.
        fewest = FRAME_WIDTH * frames_needed(example.label or "") - 2 * _MARGIN
        return [replace(example, image=self._line(example.image, fewest))]

    def stack(self, images: Sequence[Pixels]) -> Pixels:
        # PyTorch prepares its kernels anew for every shape, so keep to a few.
        width = -(-max(image.shape[1] for image in images) // 16) * 16
        borders = ((0, 0, 0, width - image.shape[1], cv2.BORDER_REPLICATE) for image in images)
        return np.stack([cv2.copyMakeBorder(image, *border) for image, border in zip(images, borders, strict=True)])

    def _width(self, size: Size) -> int:
        return min(_WIDEST, max(self.height // 2, round(size[0] * self.height / size[1] * self.stretch)))

    def _line(self, image: Pixels, narrowest: int = 0) -> Pixels:
        image, paper = dark_on_light(image)
        image = _close_up(image, paper) if self.close_up else _trimmed(image, paper)
        line = resize(image, max(narrowest, self._width(size_of(image))), self.height)
        return cv2.copyMakeBorder(line, 0, 0, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT, value=paper.tolist())


def _ink(image: Pixels, paper: Pixels, tolerance: float) -> Pixels:
    return 255 - cv2.inRange(image, tuple(paper - tolerance), tuple(paper + tolerance))


def _around(ink: Pixels, margin_share: float) -> tuple[slice, slice]:
    """The rows and columns that hold ink, with a margin of that share of its height."""
    left, top, width, height = cv2.boundingRect(ink)
    if not width:
        return slice(None), slice(None)
    margin = max(int(height * margin_share), 4)
    return slice(max(0, top - margin), top + height + margin), slice(max(0, left - margin), left + width + margin)


def _trimmed(image: Pixels, paper: Pixels) -> Pixels:
    """Cut wide margins, but keep enough for a character's size to tell its case."""
    return image[_around(_ink(image, paper, 32.0), 1 / 2)]


def _close_up(image: Pixels, paper: Pixels) -> Pixels:
    ink = _without_stray_lines(_ink(image, paper, 20.0))
    window = _around(ink, 1 / 3)
    image, ink = image[window], ink[window]
    reach = max(2, len(ink) // 4)
    near_ink = cv2.dilate(ink.max(axis=0, keepdims=True), np.ones((1, 2 * reach + 1), np.uint8))[0] > 0
    return image if near_ink.all() or not near_ink.any() else image.compress(near_ink, axis=1)


def _without_stray_lines(ink: Pixels) -> Pixels:
    """Less what is thin from top to bottom, and too long to be part of one character."""
    thickest = max(3, len(ink) // 16) | 1
    thin = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, np.ones((thickest, 1), np.uint8))
    kept = cv2.subtract(ink, thin)
    if not kept.any():
        return ink
    pieces, _ = cv2.findContours(thin, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    short = [piece for piece in pieces if cv2.boundingRect(piece)[2] < max(16, len(ink) // 4)]
    return cv2.drawContours(kept, short, -1, 255)


@dataclass(frozen=True)
class Glyphs(Views):
    """Each character, cut out along its contour, as a small grey square. For comparison with `Line`."""

    kind = "glyphs"
    size: Side = 28

    def __call__(self, image: Pixels) -> list[View]:
        if _is_blank(image):
            return []
        grey = dark_on_light(image)[0].min(axis=2)
        return [View(self._square(grey[top:bottom, left:right])) for left, top, right, bottom in _glyph_boxes(grey)]

    @property
    def shape(self) -> tuple[int | None, int | None]:
        return self.size, self.size

    def for_training(self, example: Example, rng: Rng) -> list[Example]:
        """Only an image that falls into as many pieces as it has characters tells which piece is which."""
        views, text = self(example.image), example.label or ""
        if len(views) != len(text):
            return []
        return [Example(view.pixels, character) for view, character in zip(views, text, strict=True)]

    def _square(self, glyph: Pixels) -> Pixels:
        height, width = glyph.shape
        side = max(height, width, self.size)
        square = np.full((side, side), 255, np.uint8)
        square[(side - height) // 2 :, (side - width) // 2 :][:height, :width] = glyph
        return cv2.cvtColor(resize(square, self.size, self.size), cv2.COLOR_GRAY2RGB)


def _glyph_boxes(grey: Pixels) -> list[tuple[int, int, int, int]]:
    # Outer contours only, which leaves out the holes of letters.
    contours, _ = cv2.findContours((grey < 170).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes: list[tuple[int, int, int, int]] = []
    for left, top, width, height in sorted(map(cv2.boundingRect, contours)):
        box = left, top, left + width, top + height
        last = boxes[-1] if boxes else None
        if last and left <= last[2] and (box[3] <= last[1] or last[3] <= top):  # The dot of an i.
            boxes[-1] = last[0], min(last[1], top), max(last[2], box[2]), max(last[3], box[3])
        else:
            boxes.append(box)
    tallest = max((bottom - top for _, top, _, bottom in boxes), default=0)
    pieces = []
    for left, top, right, bottom in boxes:
        if bottom - top >= 0.35 * tallest:  # Not a speck.
            count = int((right - left) / (1.22 * tallest)) + 1  # Wider than any one character: they overlap.
            edges = np.linspace(left, right, count + 1).astype(int).tolist()
            pieces += [(edges[i], top, edges[i + 1], bottom) for i in range(count)]
    return pieces
