"""Where suggestions come from: a head that learns from the labels so far, or a model that the user names."""

import logging
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from imgml.data.decode import Limits
from imgml.data.types import Floats
from imgml.errors import ImgmlError, UnreadableImage, listed
from imgml.fitting.head import Head, fit_head
from imgml.inference.embeddings import Embedder
from imgml.inference.predictor import Predictor
from imgml.label.ledger import Ledger
from imgml.models.encoders import DEFAULT_BACKBONE, DEFAULT_TOWER
from imgml.models.seen import Seen
from imgml.parallel import ordered_map

log = logging.getLogger(__name__)

Lessons = Mapping[int, str]
"""Labels to learn from, by image, the most trusted first."""

RANKS = 5
_DINOV2 = "vit_small_patch14_dinov2.lvd142m"
_MOST_LESSONS, _FEWEST_FOR_A_CLASS = 5000, 20
_CHUNK = 4096
_NO_CLASS, _NO_CLASS_LOGITS = "something else", 2.0
"""An image matches a class if it fits the name this much better than it fits these words."""


@dataclass(frozen=True)
class Guesses:
    """A row for each image, with the likeliest answer first. A label is None where there is no guess."""

    labels: NDArray[Any]
    confidences: Floats
    familiarity: Floats
    """How like the nearest class the image is, up to 1."""
    matches_no_class: NDArray[np.bool_]

    @classmethod
    def none(cls, count: int, ranks: int) -> "Guesses":
        shape = count, ranks
        return cls(np.full(shape, None), np.zeros(shape, np.float32), np.ones(count, np.float32), np.zeros(count, bool))

    def put(self, rows: Any, other: "Guesses") -> None:
        for name, values in vars(other).items():
            getattr(self, name)[rows] = values

    def __getitem__(self, rows: Any) -> "Guesses":
        return Guesses(*(values[rows] for values in vars(self).values()))

    def ranked(self, row: int) -> list[tuple[str, float]]:
        pairs = zip(self.labels[row], self.confidences[row].tolist(), strict=True)
        return [(label, confidence) for label, confidence in pairs if label is not None]


class Adviser(ABC):
    learns: ClassVar[bool]

    def __init__(self, ledger: Ledger, ranks: int) -> None:
        self.paths, self.ranks = [sample.path for sample in ledger.samples], ranks
        self.seen = np.zeros(len(self.paths), bool)
        self.unreadable: dict[int, str] = {}

    def load(self) -> None:  # noqa: B027
        """Whatever is slow, and must come before `look`."""

    def look(self, index: int) -> None:
        """The costly work on one image, which is done once. Safe on several threads."""
        try:
            self._look(index)
            self.seen[index] = True
        except UnreadableImage as error:
            self.unreadable[index] = str(error)

    def look_at_all(self, indices: Sequence[int]) -> None:
        self.load()
        told = time.monotonic()
        for done, _ in enumerate(ordered_map(self.look, [index for index in indices if not self.seen[index]])):
            if time.monotonic() > told + 10:
                told = time.monotonic()
                log.info("looked at %s of %s images", f"{done:,}", f"{len(indices):,}")

    @abstractmethod
    def _look(self, index: int) -> None: ...

    @abstractmethod
    def guess(self, indices: Sequence[int] | NDArray[np.intp], lessons: Lessons, classes: Sequence[str]) -> Guesses:
        """For images that have been looked at, as have those of the `lessons`."""

    def agrees(self, guess: str | None, label: str) -> bool:
        return guess == label

    def can_answer(self, label: str) -> bool:
        return True

    def trained_on(self, digest: str) -> bool:
        """Whether it knew the image with this content hash already, so that a right answer proves nothing."""
        return False


class Learner(Adviser):
    """A linear head on embeddings. With an image-text model, it starts from the names of the classes."""

    learns = True

    def __init__(self, ledger: Ledger, ranks: int, backbone: str | None, zero_shot: bool, limits: Limits) -> None:
        super().__init__(ledger, ranks)
        self._marks, self._backbone, self._zero_shot, self._limits = ledger.marks, backbone, zero_shot, limits

    @cached_property
    def _embedder(self) -> Embedder:
        if self._zero_shot:
            return Embedder.tower(self._backbone or DEFAULT_TOWER, self._limits)
        name, size = (self._backbone, None) if self._backbone else _backbone_for(len(self.paths))
        return Embedder.backbone(name, size, self._limits)

    def load(self) -> None:
        if not self.seen.any():
            width = len(self._embedder.of_image(np.zeros((8, 8, 3), np.uint8)))
            self._vectors = np.zeros((len(self.paths), width), np.float32)

    def _look(self, index: int) -> None:
        self._vectors[index] = self._embedder.of_file(self.paths[index])

    def guess(self, indices: Sequence[int] | NDArray[np.intp], lessons: Lessons, classes: Sequence[str]) -> Guesses:
        lessons, guesses = _enough_of(lessons), Guesses.none(len(indices), self.ranks)
        names = sorted({*lessons.values(), *(classes if self._zero_shot else ())})
        if not names:
            return guesses
        taught, targets = self._vectors[list(lessons)], np.searchsorted(names, list(lessons.values()))
        prior, over_no_class = self._from_names(names) if self._zero_shot else (None, None)
        head = fit_head(taught, targets, len(names), prior) if len(names) > 1 else None
        centres, bar = _centres(taught, targets), _NO_CLASS_LOGITS
        # If a name means little to the model, the images that a person has given it lower the bar.
        if over_no_class and any(checked := [self._marks[index].is_checked for index in lessons]):
            bar = min(bar, float(np.quantile(over_no_class.logits(taught[checked]).max(axis=1), 0.05)))
        for start in range(0, len(indices), _CHUNK):
            vectors, part = self._vectors[indices[start : start + _CHUNK]], guesses[start : start + _CHUNK]
            if head:
                probabilities = head.probabilities(vectors)
                best = np.argsort(-probabilities, axis=1, kind="stable")[:, : self.ranks]
                part.labels[:, : len(names)] = np.array(names, object)[best]
                part.confidences[:, : len(names)] = np.take_along_axis(probabilities, best, axis=1)
            if lessons:
                part.familiarity[:] = (vectors @ centres.T).max(axis=1)
            if over_no_class:
                part.matches_no_class[:] = over_no_class.logits(vectors).max(axis=1) < bar
        return guesses

    def _from_names(self, names: list[str]) -> tuple[Head, Head]:
        """The zero-shot head, and one whose logits say how much better than `_NO_CLASS` each name fits."""
        vectors, scale = self._embedder.of_names([*names, _NO_CLASS]), self._embedder.scale
        return Head.from_names(vectors[:-1], scale), Head.from_names(vectors[:-1] - vectors[-1], scale)


class ModelAdviser(Adviser):
    """A trained model's own answers, kept to `classes` if there are any."""

    learns = False

    def __init__(self, ledger: Ledger, ranks: int, predictor: Predictor, classes: Sequence[str] | None) -> None:
        super().__init__(ledger, ranks)
        self._predictor, self._classes = predictor, classes and frozenset(classes)
        self._labels = np.array(predictor.labels, object)
        self._offered = np.flatnonzero([not classes or label in classes for label in predictor.labels])
        self._guesses = Guesses.none(len(self.paths), ranks)
        if not len(self._offered) and predictor.task.by_class:
            raise ImgmlError(
                f"the model answers {listed(predictor.labels)}, and never {listed(classes or ())}. "
                "Name some of its classes in --classes, or leave out --model."
            )

    def _look(self, index: int) -> None:
        [answer] = self._predictor.answer([self._predictor.open(self.paths[index])])
        labels, confidences = self._guesses.labels[index], self._guesses.confidences[index]
        if answer.probabilities is not None:
            best = self._offered[np.argsort(-answer.probabilities[self._offered], kind="stable")[: self.ranks]]
            labels[: len(best)], confidences[: len(best)] = self._labels[best], answer.probabilities[best]
        elif answer.label and (not self._classes or answer.label in self._classes):
            labels[0], confidences[0] = answer.label, answer.confidence

    def guess(self, indices: Sequence[int] | NDArray[np.intp], lessons: Lessons, classes: Sequence[str]) -> Guesses:
        return self._guesses[np.asarray(indices, np.intp)]

    def agrees(self, guess: str | None, label: str) -> bool:
        return guess == label or (self._predictor.task.options.ignore_case and (guess or "").lower() == label.lower())

    def can_answer(self, label: str) -> bool:
        return not self._predictor.task.by_class or label in self._predictor.labels

    def trained_on(self, digest: str) -> bool:
        return digest in self._trained

    @cached_property
    def _trained(self) -> frozenset[str]:
        return Seen.read(self._predictor.folder).trained if self._predictor.folder else frozenset()


def _backbone_for(images: int) -> tuple[str, int | None]:
    """The best network, and size of image, that gets through them all in a few minutes on a laptop."""
    if images > 10_000:
        return DEFAULT_BACKBONE, None
    return _DINOV2, 168 if images <= 3000 else 112


def _enough_of(lessons: Lessons) -> Lessons:
    """More would slow each fit, and teach a linear head nothing."""
    if len(lessons) <= _MOST_LESSONS:
        return lessons
    most, taken = max(_FEWEST_FOR_A_CLASS, _MOST_LESSONS // len(set(lessons.values()))), Counter[str]()
    enough = {}
    for index, label in lessons.items():
        taken[label] += 1
        if taken[label] <= most:
            enough[index] = label
    return enough


def _centres(vectors: Floats, targets: NDArray[np.intp]) -> Floats:
    sums = np.array([vectors[targets == target].sum(axis=0) for target in np.unique(targets)])
    return sums / np.linalg.norm(sums, axis=-1, keepdims=True).clip(1e-9)
