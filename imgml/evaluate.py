"""Score a model on images that it has never seen."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgml.data.dataset import no_labels_error, read_dataset
from imgml.data.decode import DEFAULT_LIMITS, Limits, content_hash, read_bytes
from imgml.data.types import Example, Pixels, Sample
from imgml.errors import ImgmlError, UnreadableImage, counted, suggest
from imgml.inference.predictor import Predictor, as_row
from imgml.inference.scoring import Requirement, score
from imgml.models.registry import model_for_checks
from imgml.models.seen import Seen
from imgml.ops import Op, apply, parse_op
from imgml.tasks import Answer, Outcome
from imgml.tasks.base import Metrics

log = logging.getLogger(__name__)


class _AlreadySeen(UnreadableImage):
    """The model trained or validated on this image, or on a copy of it."""


def evaluate(
    data: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    require: Sequence[str] = (),
    ops: Iterable[str] = (),
    seed: int = 0,
    labels_from_names: bool = False,
    device: str = "cpu",
    limits: Limits = DEFAULT_LIMITS,
    **options: Any,
) -> Metrics:
    """Score DATA's test part, or all of it if it has none, and return what `--format json` prints.

    Unmet requirements are listed under `failures`, and files that could not be read under `unreadable`.
    """
    model = model_for_checks(model, "--require") if require else model
    predictor = Predictor.load(model, device=device, limits=limits, **options)
    task = predictor.task
    requirements = [Requirement.parse(text, task) for text in require]
    assert predictor.folder
    loader = _Loader(predictor, Seen.read(predictor.folder), [parse_op(op) for op in ops], seed, {})
    samples, unlabelled = _to_score(data, labels_from_names, predictor)

    outcomes, rows, unreadable, excluded = [], [], [], 0
    for sample, answer in predictor.answers(samples, loader):
        if isinstance(answer, Answer):
            outcomes.append(outcome := Outcome(sample, answer))
            truth = {"hash": loader.hashes[sample.path], "truth": task.truth(sample), "right": task.is_right(outcome)}
            rows.append(as_row(sample.path, answer) | truth)
        elif isinstance(answer, _AlreadySeen):
            excluded += 1
        else:
            log.warning("cannot read %s: %s", sample.path, answer)
            unreadable.append(as_row(sample.path, answer))
    if not outcomes:
        raise ImgmlError(
            f"nothing in '{data}' is left to score: the model trained or validated on {counted(excluded, 'image')}, "
            f"and {len(unreadable):,} cannot be read. Give images that it has never seen."
        )

    metrics = {**score(task, outcomes), "excluded": excluded, "unlabelled": unlabelled, "unreadable": unreadable}
    for label, count in metrics.get("unknown_classes", {}).items():
        message = "%s has the class '%s' (%s), which this model does not know, so it counts as wrong. %s"
        log.warning(message, data, label, counted(count, "image"), suggest(label, task.labels))
    failures = [failure for requirement in requirements if (failure := requirement.failure(metrics))]
    return {**metrics, "failures": failures, "rows": rows}


def _to_score(data: str | os.PathLike[str], labels_from_names: bool, predictor: Predictor) -> tuple[list[Sample], int]:
    """The samples whose truth a person gave, and how many others there are."""
    samples = read_dataset(data, labels_from_names)
    samples = [sample for sample in samples if sample.split == "test"] or samples
    known = [s for s in samples if predictor.task.truth(s) is not None and s.labelled_by != "model"]
    if not known:
        raise no_labels_error(data)
    return known, len(samples) - len(known)


@dataclass(frozen=True)
class _Loader:
    predictor: Predictor
    seen: Seen
    ops: Sequence[Op]
    seed: int
    hashes: dict[str, str]

    def __call__(self, sample: Sample) -> Pixels:
        data = read_bytes(sample.path, self.predictor.limits)
        digest = self.hashes[sample.path] = content_hash(data)
        if self.seen.has_hash(digest) or self.seen.has_hash(sample.group):
            raise _AlreadySeen
        image = self.predictor.open(data)
        if self.seen.has_copy_of(image):
            raise _AlreadySeen
        if not self.ops:
            return image
        return apply(self.ops, Example(image), np.random.default_rng([self.seed, int(digest, 16)])).image
