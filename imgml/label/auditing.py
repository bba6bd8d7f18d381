"""Finds labels that are likely to be wrong."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imgml.data.dataset import no_labels_error
from imgml.data.survey import Survey, survey
from imgml.data.types import Floats, PathLike
from imgml.errors import ImgmlError, counted, listed
from imgml.label.advisers import RANKS, Adviser, Guesses, Lessons
from imgml.label.job import Job, open_job
from imgml.label.validation import DECODE_SIDE, cross_validate, folds_of
from imgml.tasks.base import Row

log = logging.getLogger(__name__)

WRONG_LABEL, CONFLICT, OUTLIER = "wrong_label", "conflicting_duplicate", "outlier"
_SUSPICIOUS = 0.3
"""How much likelier than the label another answer must be."""


@dataclass(frozen=True)
class Audit:
    findings: dict[int, Row]
    """Worst first, by the image's position in the dataset."""
    unreadable: dict[str, str]

    @property
    def rows(self) -> list[Row]:
        """As `predict` gives them, with the dataset's label as `given`, the kind of `issue`, and a `note`."""
        return list(self.findings.values())


def audit(data: PathLike, **settings: Any) -> Audit:
    """Likely wrong labels, then conflicting duplicates, then outliers. `settings` are those of `open_job`."""
    job = open_job(data, **settings)
    if not (labelled := job.ledger.labelled()):
        raise no_labels_error(data)
    if job.adviser:
        job.adviser.look_at_all(list(labelled))
    else:
        log.info("with --text and no --model, only copies with different labels can be found")
    return audit_job(job)


def audit_job(job: Job) -> Audit:
    """The adviser must have looked at the labelled images."""
    adviser, samples = job.adviser, job.ledger.labelled()
    # With no split, the test part is opened too: a wrong label does most harm there, and no label comes of this.
    unsplit = [replace(sample, split=None, labelled_by="person") for sample in samples.values()]
    surveyed = survey([unsplit], by_class=job.classes is not None, side=DECODE_SIDE, limits=job.limits)
    if unsplit and not surveyed.records:
        raise ImgmlError(
            f"none of the labelled images in '{job.data}' can be read: {': '.join(surveyed.unreadable[0])}."
        )
    lessons = {index: sample.label or "" for index, sample in samples.items() if not adviser or adviser.seen[index]}
    guesses = Guesses.none(len(lessons), RANKS)
    doubts = guesses.confidences[:, 0]
    if adviser and lessons:
        guesses, doubts = _second_opinions(job, adviser, lessons, surveyed)

    indices, findings = list(lessons), {}
    for row, issue, note in _issues(job, lessons, guesses, doubts, surveyed):
        index = indices[row]
        if index not in findings and (issue == CONFLICT or job.ledger.marks[index].audited != lessons[index]):
            answer = _answer(guesses.ranked(row), job.options.top)
            findings[index] = {
                "path": samples[index].path,
                **answer,
                "given": lessons[index],
                "issue": issue,
                "note": note,
            }
    return Audit(findings, dict(surveyed.unreadable))


def _second_opinions(job: Job, adviser: Adviser, lessons: Lessons, surveyed: Survey) -> tuple[Guesses, Floats]:
    """Wrong labels teach wrongly, so there is a second round without those that the first one suspects."""
    if known := sum(adviser.trained_on(record.hash) for record in surveyed.records):
        log.warning("the model trained on %s here, and may repeat their wrong labels", counted(known, "image"))
    if unknown := sorted(label for label in set(lessons.values()) if not adviser.can_answer(label)):
        if len(unknown) == len(set(lessons.values())):
            raise ImgmlError(f"the model knows none of the classes {listed(unknown)}. Leave out --model.")
        log.warning("the model does not know %s, so it cannot check those labels", listed(unknown))
    folds, classes = folds_of(lessons, adviser.paths, surveyed), job.classes or ()
    guesses = cross_validate(adviser, lessons, folds, classes)
    trusted = _doubts(adviser, guesses, lessons) <= _SUSPICIOUS
    if adviser.learns and not trusted.all():
        guesses = cross_validate(adviser, lessons, folds, classes, trusted)
    return guesses, _doubts(adviser, guesses, lessons)


def _doubts(adviser: Adviser, guesses: Guesses, lessons: Lessons) -> Floats:
    of_label = [
        sum(confidence for guess, confidence in guesses.ranked(row) if adviser.agrees(guess, label))
        for row, label in enumerate(lessons.values())
    ]
    answerable = {label: adviser.can_answer(label) for label in set(lessons.values())}
    return (guesses.confidences[:, 0] - of_label) * [answerable[label] for label in lessons.values()]


def _issues(
    job: Job, lessons: Lessons, guesses: Guesses, doubts: Floats, surveyed: Survey
) -> Iterator[tuple[int, str, str]]:
    labels = list(lessons.values())
    rows = {job.ledger.samples[index].path: row for row, index in enumerate(lessons)}
    conflicts = {rows[path]: note for path, note in _conflicts(surveyed, job.options.ignore_case) if path in rows}
    for row in np.argsort(-doubts, kind="stable")[: (doubts > _SUSPICIOUS).sum()]:
        note = f"labelled '{labels[row]}', but looks like '{guesses.labels[row, 0]}'"
        yield row, WRONG_LABEL, conflicts.get(row, note)
    for row, note in conflicts.items():
        yield row, CONFLICT, note
    is_outlier = guesses.matches_no_class | _are_strange(guesses.familiarity)
    for row in np.argsort(guesses.familiarity, kind="stable"):
        if is_outlier[row]:
            yield row, OUTLIER, f"labelled '{labels[row]}', but unlike the images of any class"


def _conflicts(surveyed: Survey, ignore_case: bool) -> Iterator[tuple[str, str]]:
    fold = str.lower if ignore_case else str
    for copies in surveyed.copies:
        samples = [record.sample for record in copies]
        one_of_each = {fold(sample.label or ""): sample for sample in samples}
        for sample in samples if len(one_of_each) > 1 else ():
            other = next(other for label, other in one_of_each.items() if label != fold(sample.label or ""))
            yield sample.path, f"labelled '{sample.label}', but its copy {other.path} is '{other.label}'"


def _are_strange(familiarity: Floats) -> Any:
    """Far below the usual. Where all the images are alike, a smaller drop is enough."""
    if not len(familiarity):
        return False
    usual = np.median(familiarity)
    return familiarity < max(usual / 4, usual - max(0.3, 9 * np.median(np.abs(familiarity - usual))))


def _answer(ranked: list[tuple[str, float]], top: int | None) -> Row:
    answers = [{"label": label, "confidence": round(confidence, 4)} for label, confidence in ranked]
    return (answers[0] if answers else {"label": None, "confidence": None}) | ({"top": answers[:top]} if top else {})
