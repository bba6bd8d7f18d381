"""Finds resized and recompressed copies: a coarse sketch nominates, and pixels confirm."""

from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from imgml.data.decode import flatten, resize
from imgml.data.types import LUMA, Pixels

THUMBNAIL_SIDE = 16
# The largest and the mean difference between copies. JPEG keeps brightness far better than it keeps colour.
_BRIGHTNESS_TOLERANCE, _COLOUR_TOLERANCE = (10, 1.8), (48, 5)
_FULL_SPREAD = 36


def thumbnail(image: Pixels) -> Pixels:
    small = flatten(image)
    if min(small.shape[:2]) > 8 * THUMBNAIL_SIDE:
        small = resize(small, 8 * THUMBNAIL_SIDE, 8 * THUMBNAIL_SIDE)
    return cv2.resize(small, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)


class CopyFinder:
    """An index of thumbnails. Copies have nearly the same brightness, so a search reads only a thin slice of it."""

    def __init__(self, thumbnails: Sequence[Pixels] | Pixels) -> None:
        self._thumbnails = np.asarray(thumbnails, np.uint8).reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3)
        sketches = np.array([_sketch(small) for small in self._thumbnails], np.float32).reshape(-1, 16)
        brightness = sketches.mean(axis=1)
        self._order = np.argsort(brightness, kind="stable")
        self._sketches, self._brightness = sketches[self._order], brightness[self._order]

    def copies_of(self, small: Pixels) -> NDArray[np.intp]:
        """Positions of the thumbnails that show the same picture as `small`."""
        sketch = _sketch(small)
        low, high = np.searchsorted(self._brightness, sketch.mean() + np.array([-1.5, 1.5], np.float32))
        near = np.flatnonzero(np.abs(self._sketches[low:high, 5] - sketch[5]) <= 5) + low
        nominees = self._order[near[np.abs(self._sketches[near] - sketch).max(axis=1) <= 5]][:256]
        if not len(nominees):
            return nominees
        difference = self._thumbnails[nominees].astype(np.float32) - small
        # On a nearly flat picture, a small difference may be all that there is to see.
        leeway = min(1, float(small.std(axis=(0, 1)).mean()) / _FULL_SPREAD)
        same = np.ones(len(nominees), bool)
        for errors, (most, mean) in ((difference @ LUMA, _BRIGHTNESS_TOLERANCE), (difference, _COLOUR_TOLERANCE)):
            errors = np.abs(errors).reshape(len(nominees), -1)
            same &= (errors.max(axis=1) <= most) & (errors.mean(axis=1) <= mean * leeway)
        return nominees[same]


def near_copies(thumbnails: Sequence[Pixels], labels: Sequence[str | None]) -> tuple[list[tuple[int, int]], set[int]]:
    """Pairs of copies, and the images that cannot be told from copies by their thumbnails.

    A fixed camera makes many pictures of a class look alike at this size. Those are not copies of each other.
    """
    finder, class_sizes = CopyFinder(thumbnails), Counter(labels)
    matches = [finder.copies_of(small) for small in thumbnails]
    alike = {i for i, found in enumerate(matches) if len(found) > min(100, max(8, class_sizes[labels[i]] / 4))}
    pairs = [(i, int(j)) for i, found in enumerate(matches) if i not in alike for j in found if i < j not in alike]
    return pairs, alike


def same_value_pairs(values: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    first: dict[str, int] = {}
    for index, value in enumerate(values):
        if value is not None and first.setdefault(value, index) != index:
            yield first[value], index


def clusters(count: int, pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The connected components of `range(count)`."""
    parent = list(range(count))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for first, second in pairs:
        parent[root(second)] = root(first)
    members: dict[int, list[int]] = {}
    for index in range(count):
        members.setdefault(root(index), []).append(index)
    return list(members.values())


def _sketch(small: Pixels) -> NDArray[np.float32]:
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.resize(grey, (4, 4), interpolation=cv2.INTER_AREA).ravel()
