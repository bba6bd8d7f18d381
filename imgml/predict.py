"""Run a model on images, and check what it answers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.errors import ImgmlError, listed
from imgml.inference.inputs import STDIN, Inputs, as_items
from imgml.inference.predictor import Predictor
from imgml.models.registry import model_for_checks
from imgml.tasks.base import Row


@dataclass
class Predictions:
    """Iterate for the rows, in input order. The lists fill as it goes."""

    predictor: Predictor
    inputs: Sequence[Any]
    fail_on: Sequence[str]
    min_confidence: float
    failures: list[str] = field(default_factory=list)
    """The reasons of each check that failed."""
    unreadable: list[Row] = field(default_factory=list)

    def __iter__(self) -> Iterator[Row]:
        count = 0
        for row in self.predictor.rows(self.inputs):
            count += 1
            yield self._checked(row)
        names = [os.fspath(item) for item in self.inputs if isinstance(item, str | os.PathLike)]
        if not count and names and STDIN not in names:
            raise ImgmlError(f"no images found in {listed(names)}.")

    def _checked(self, row: Row) -> Row:
        if "error" in row:
            self.unreadable.append(row)
            return row
        if row["label"] in self.fail_on:
            self.failures += self.predictor.task.reasons(row)
        return row if row["confidence"] >= self.min_confidence else {**row, "label": None}


def predict(
    inputs: Inputs,
    model: str | os.PathLike[str] | None = None,
    *,
    min_confidence: float = 0.0,
    fail_on: Sequence[str] = (),
    device: str = "cpu",
    limits: Limits = DEFAULT_LIMITS,
    **options: Any,
) -> Predictions:
    """Predict for files, folders, `-` (paths on standard input) or images in memory."""
    if not 0 <= min_confidence <= 1:
        raise ImgmlError(f"--min-confidence runs from 0 to 1, so it cannot be {min_confidence:g}.")
    items = list(as_items(inputs))
    paths = [item for item in items if isinstance(item, str | os.PathLike) and item != STDIN]
    if paths and len(paths) == len(items) and not any(map(os.path.lexists, paths)):
        raise ImgmlError(f"there is no such file or folder: {listed(map(os.fspath, paths))}.")
    model = model_for_checks(model, "--fail-on") if fail_on else model
    predictor = Predictor.load(model, device=device, limits=limits, **options)
    for label in fail_on:
        predictor.task.check_label(label)
    return Predictions(predictor, items, fail_on, min_confidence)
