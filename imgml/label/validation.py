"""Finds out how far an adviser can be trusted, from its guesses for images that it was not taught."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from imgml.data.survey import Survey, families
from imgml.data.types import Floats
from imgml.label.advisers import Adviser, Guesses, Lessons
from imgml.tasks.calibration import log_odds

DECODE_SIDE = 256
"""Enough to tell copies by."""
_ASSURANCE = 0.9
"""How likely it must be, given the evidence, that the precision is reached."""
_SLOPES, _OFFSETS = (axis.ravel() for axis in np.meshgrid(np.geomspace(0.1, 5, 25), np.linspace(-5, 3, 25)))


def folds_of(lessons: Lessons, paths: Sequence[str], surveyed: Survey) -> NDArray[np.intp]:
    """A fold for each lesson. Each class is spread evenly; copies and groups stay together."""
    by_path = {record.sample.path: record for record in surveyed.records}
    groups = families([by_path[paths[index]] for index in lessons])
    labels, folds = list(lessons.values()), np.zeros(len(lessons), np.intp)
    count = 10 if len(lessons) < 500 else 5
    for number, members in enumerate(sorted(groups, key=lambda members: labels[members[0]])):
        folds[members] = number % count
    return folds


def cross_validate(
    adviser: Adviser,
    lessons: Lessons,
    folds: NDArray[np.intp],
    classes: Sequence[str],
    trusted: NDArray[np.bool_] | None = None,
) -> Guesses:
    """A guess for each lesson's image, learnt from the `trusted` lessons of the other folds."""
    indices, guesses = np.array(list(lessons), np.intp), Guesses.none(len(lessons), adviser.ranks)
    for fold in np.unique(folds):
        others = indices[(folds != fold) & (True if trusted is None else trusted)]
        taught = {index: lessons[index] for index in np.random.default_rng(0).permutation(others).tolist()}
        guesses.put(folds == fold, adviser.guess(indices[folds == fold], taught, classes))
    return guesses


def how_many_to_trust(confidences: Floats, checked: Floats, right: NDArray[np.bool_], precision: float) -> int:
    """How many of the guesses with these `confidences`, surest first, will be right as often as `precision` asks.

    `checked` and `right` are the confidences and outcomes of cross-validation. Those at least as sure must have
    been right often enough themselves. That alone flatters a lucky few dozen, so a curve fitted to all the
    outcomes has to agree.
    """
    order, counts = np.argsort(-checked, kind="stable"), np.arange(1, len(checked) + 1)
    # Jeffreys' rule: n right out of n is evidence for (n + 1/2) / (n + 1).
    good_runs = (np.cumsum(right[order]) >= precision * counts) & (counts + 0.5 >= precision * (counts + 1))
    as_sure = np.searchsorted(-checked[order], -confidences, side="right")
    borne_out = as_sure <= counts[good_runs].max(initial=-1)
    likely = _chance_of_reaching(precision, log_odds(confidences), log_odds(checked), right) >= _ASSURANCE
    return int(np.flatnonzero(borne_out & likely).max(initial=-1)) + 1


def _chance_of_reaching(precision: float, odds: Floats, checked: Floats, right: NDArray[np.bool_]) -> Floats:
    """For each run of guesses from the first. Every Platt scaling has a say, by how well it explains the outcomes."""
    signs = np.where(right, -1, 1)
    scalings = list(zip(_SLOPES, _OFFSETS, strict=True))
    misfit = np.array([np.logaddexp(0, signs * (slope * checked + offset)).sum() for slope, offset in scalings])
    misfit += np.log(_SLOPES) ** 2 + _OFFSETS**2 / 4.5  # Before any evidence, confidences are roughly honest.
    weights = np.exp(misfit.min() - misfit)
    chance, needed = np.zeros(len(odds)), precision * np.arange(1, len(odds) + 1)
    for weight, (slope, offset) in zip(weights / weights.sum(), scalings, strict=True):
        chance += weight * (np.cumsum(1 / (1 + np.exp(-slope * odds - offset))) >= needed)
    return chance
