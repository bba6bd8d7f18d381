"""Cuts an object off a plain or transparent background, and puts it on another."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from imgml.data.decode import resize
from imgml.data.photos import photo_files, read_photo
from imgml.data.types import Example, Floats, Pixels
from imgml.ops.base import Op, Rng, size_of
from imgml.wcag import parse_colour

_TOLERANCE = 22
_PLAIN_SHARE_OF_EDGE = 0.5


@dataclass(frozen=True)
class Background(Op):
    """Replace a plain or transparent background with a `colour` (a name or `random`), `noise`, or `photos`."""

    kind = "background"
    colour: str | None = None
    noise: bool = False
    photos: Path | None = None

    def __post_init__(self) -> None:
        if self.colour not in (None, "random"):
            parse_colour(str(self.colour))

    def __call__(self, example: Example, rng: Rng) -> Example:
        if not (cut := cut_out(example.image)):
            return example  # A picture with no plain background has nothing to replace.
        colours, alpha = cut
        backdrop = self._backdrop(*size_of(example.image), rng)
        return replace(example, image=cv2.blendLinear(colours, backdrop, alpha, 1 - alpha))

    def _backdrop(self, width: int, height: int, rng: Rng) -> Pixels:
        kinds = [kind for kind in ("colour", "noise", "photos") if getattr(self, kind)] or ["colour"]
        kind = kinds[rng.integers(len(kinds))]
        if kind == "noise":
            return rng.integers(256, size=(height, width, 3), dtype=np.uint8)
        if self.photos and kind == "photos":
            files = photo_files(self.photos)
            photo = read_photo(files[rng.integers(len(files))])
            scale = min(photo.shape[1] / width, photo.shape[0] / height) * rng.uniform(0.5, 1)
            across, down = max(1, int(width * scale)), max(1, int(height * scale))
            left, top = rng.integers(photo.shape[1] - across + 1), rng.integers(photo.shape[0] - down + 1)
            return resize(photo[top : top + down, left : left + across], width, height)
        colour = rng.integers(256, size=3) if self.colour in (None, "random") else parse_colour(str(self.colour))
        return np.full((height, width, 3), colour, np.uint8)


def cut_out(image: Pixels) -> tuple[Pixels, Floats] | None:
    """The object's own colours and its opacity, or None if the background is not plain."""
    if image.shape[2] == 4:
        return np.ascontiguousarray(image[..., :3]), image[..., 3] / np.float32(255)
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    paper = np.median(edge, axis=0)
    if (np.abs(edge - paper).max(axis=1) <= _TOLERANCE).mean() < _PLAIN_SHARE_OF_EDGE:
        return None
    like_paper = cv2.inRange(image, tuple(paper - _TOLERANCE), tuple(paper + _TOLERANCE))
    # Only paper that reaches the edge is background. A highlight inside the object does not.
    flooded = cv2.copyMakeBorder(like_paper, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=255)
    cv2.floodFill(flooded, None, (0, 0), 128)
    solid = cv2.morphologyEx((flooded[1:-1, 1:-1] != 128).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))

    # The rim is part object and part paper. It takes its colour from further in, which leaves no fringe.
    rim = 2 + max(image.shape[:2]) // 400
    inner = cv2.erode(solid, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim + 1,) * 2))
    window = (2 * rim + 3,) * 2
    weight = cv2.blur(inner.astype(np.float32), window)
    near_inner = (weight > 1e-3) & (inner == 0) & (solid == 1)
    sums = cv2.blur(cv2.bitwise_and(image, image, mask=inner).astype(np.float32), window)
    pure, mixed = sums[near_inner] / weight[near_inner, None], image[near_inner]
    colours, alpha = image.copy(), solid.astype(np.float32)
    colours[near_inner] = pure.round()
    share = ((mixed - paper) * (pure - paper)).sum(axis=1) / (np.square(pure - paper).sum(axis=1) + 1)
    alpha[near_inner] = share.clip(0, 1)
    return colours, alpha
