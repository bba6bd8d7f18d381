"""Labels the rest with no person, where cross-validation says that this is safe."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from imgml.data.decode import Limits, content_hash, decode, read_bytes
from imgml.data.duplicates import CopyFinder, thumbnail
from imgml.data.survey import Survey, survey
from imgml.data.types import PathLike, Pixels, Sample
from imgml.errors import ImgmlError, UnreadableImage, counted
from imgml.label.advisers import Adviser, Guesses, Lessons
from imgml.label.job import Job, open_job
from imgml.label.ledger import MODEL, Mark
from imgml.label.opening import require_writable
from imgml.label.validation import DECODE_SIDE, cross_validate, folds_of, how_many_to_trust
from imgml.parallel import ordered_map

log = logging.getLogger(__name__)

_UNSURE, _HELD_OUT = "not sure enough", "for validation or test, or a copy of such an image"


@dataclass
class AutoLabels:
    labelled: dict[str, str] = field(default_factory=dict)
    """The new labels, by path."""
    left: Counter[str] = field(default_factory=Counter)
    """How many images are still unlabelled, by the reason."""
    unreadable: dict[str, str] = field(default_factory=dict)


def auto_label(data: PathLike, *, precision: float = 0.95, **settings: Any) -> AutoLabels:
    """Label as many unlabelled images as can be right with this `precision`. `settings` are those of `open_job`."""
    if not 0 <= precision <= 1:
        raise ImgmlError(f"--precision runs from 0 to 1, so it cannot be {precision:g}.")
    if settings.get("top"):
        raise ImgmlError("--top does not apply to --auto, which writes one label for each image.")
    job = open_job(data, **settings)
    if not (adviser := job.adviser):
        raise ImgmlError("--text --auto needs a --model that reads, like digits or captcha.")
    ledger = job.ledger
    if not (rest := [index for index, mark in enumerate(ledger.marks) if not mark.label and not mark.discarded]):
        return AutoLabels()
    # Split as `train` will, for a label learnt from the test part would carry its answers into training.
    surveyed = survey(
        [list(ledger.labelled().values())], by_class=job.classes is not None, side=DECODE_SIDE, limits=job.limits
    )
    lessons = _lessons(job, adviser, surveyed)
    _require_evidence(job, lessons, precision, from_scratch=adviser.learns and not settings.get("zero_shot"))
    require_writable(ledger, job.data)

    candidates = [index for index in rest if ledger.samples[index].split not in ("val", "test")]
    adviser.look_at_all([*lessons, *candidates])
    lessons = {index: label for index, label in lessons.items() if adviser.seen[index]}
    readable = [index for index in candidates if adviser.seen[index]]
    sure = _sure_guesses(job, adviser, readable, lessons, surveyed, precision)
    held_out = _Pictures.among(job, surveyed, ("val", "test"))
    copies = ordered_map(held_out.has_copy_of, [ledger.samples[index] for index in sure])
    safe = {index: label for (index, label), is_copy in zip(sure.items(), copies, strict=True) if not is_copy}
    changes = ledger.write((index, partial(_unless_labelled, label)) for index, label in safe.items()) if safe else []

    left = {_UNSURE: len(readable) - len(sure), _HELD_OUT: len(rest) - len(candidates) + len(sure) - len(safe)}
    return AutoLabels(
        {ledger.samples[change.index].path: safe[change.index] for change in changes if change.after != change.before},
        +Counter({**left, "unreadable": len(candidates) - len(readable)}),
        dict(surveyed.unreadable) | {adviser.paths[index]: problem for index, problem in adviser.unreadable.items()},
    )


def _lessons(job: Job, adviser: Adviser, surveyed: Survey) -> Lessons:
    position = {path: index for index, path in enumerate(adviser.paths)}
    test = _Pictures.among(job, surveyed, ("test",))
    return {
        position[record.sample.path]: record.sample.label or ""
        for record in surveyed.records
        if record.sample.labelled_by != MODEL
        and not test.holds(record.sample, record.hash, record.thumbnail)
        and not adviser.trained_on(record.hash)
    }


def _require_evidence(job: Job, lessons: Lessons, precision: float, from_scratch: bool) -> None:
    if from_scratch and len(set(lessons.values())) < 2:
        raise ImgmlError(
            f"--auto learns from labels of two classes or more, and '{job.data}' has too few outside its test part. "
            "Label about ten images of each class first, without --auto."
        )
    if precision and not lessons:
        raise ImgmlError(
            f"--auto checks its answers against labels that are new to the model, and '{job.data}' has none. "
            "Label a few dozen images first, without --auto, or take every answer unchecked with --precision 0"
        )


def _sure_guesses(
    job: Job, adviser: Adviser, indices: Sequence[int], lessons: Lessons, surveyed: Survey, precision: float
) -> dict[int, str]:
    guesses, marks = adviser.guess(indices, lessons, job.classes or ()), job.ledger.marks
    rows = [
        row
        for row in np.argsort(-guesses.confidences[:, 0], kind="stable")
        if guesses.labels[row, 0] not in (None, marks[indices[row]].not_label) and not guesses.matches_no_class[row]
    ]
    if precision:
        checked = cross_validate(adviser, lessons, folds_of(lessons, adviser.paths, surveyed), job.classes or ())
        right = np.array(list(map(adviser.agrees, checked.labels[:, 0], lessons.values())), bool)
        tried = counted(len(right), "labelled image")
        log.info("cross-validation: right on %d%% of %s, counting guesses too unsure to use", 100 * right.mean(), tried)
        least_familiar = _least_familiar(checked[right])
        rows = [row for row in rows if guesses.familiarity[row] >= least_familiar]
        rows = rows[: how_many_to_trust(guesses.confidences[rows, 0], checked.confidences[:, 0], right, precision)]
    return {indices[row]: guesses.labels[row, 0] for row in sorted(rows)}


def _least_familiar(checked: Guesses) -> float:
    """Cross-validation says nothing of an image that is stranger than those which it tried."""
    if not len(checked.familiarity):
        return 1
    strangest = 1 - float(np.quantile(checked.familiarity, 0.01))
    return 0.98 - 1.1 * strangest  # A little further, since a few dozen images do not show all of a class.


def _unless_labelled(label: str, mark: Mark) -> Mark:
    """A person may have got there first, while this was running."""
    return mark if mark.label or mark.discarded or mark.not_label == label else Mark(label, MODEL)


@dataclass(frozen=True)
class _Pictures:
    """Some of a dataset's images, with their groups and copies."""

    names: frozenset[str]
    """Content hashes and groups. An augmented copy's group is its original's hash."""
    finder: CopyFinder | None
    limits: Limits

    @classmethod
    def among(cls, job: Job, surveyed: Survey, splits: Sequence[str]) -> "_Pictures":
        known = {record.sample.path: record for record in surveyed.records if record.sample.split in splits}
        others = [sample for sample in job.ledger.samples if sample.split in splits and sample.path not in known]
        prints = [(record.hash, record.thumbnail) for record in known.values()]
        prints += filter(None, ordered_map(partial(_fingerprint, limits=job.limits), others))
        groups = [sample.group for sample in (*others, *(record.sample for record in known.values()))]
        finder = None if job.classes is None else CopyFinder([small for _, small in prints if small is not None])
        return cls(frozenset(filter(None, [*groups, *(digest for digest, _ in prints)])), finder, job.limits)

    def holds(self, sample: Sample, digest: str, small: Pixels | None) -> bool:
        if digest in self.names or sample.group in self.names:
            return True
        return self.finder is not None and small is not None and len(self.finder.copies_of(small)) > 0

    def has_copy_of(self, sample: Sample) -> bool:
        return bool(self.names) and (not (found := _fingerprint(sample, self.limits)) or self.holds(sample, *found))


def _fingerprint(sample: Sample, limits: Limits) -> tuple[str, Pixels] | None:
    try:
        data = read_bytes(sample.path, limits)
        return content_hash(data), thumbnail(decode(data, DECODE_SIDE, limits))
    except UnreadableImage:
        return None
