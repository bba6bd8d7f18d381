"""Buys precision on a class with recall: the class is answered only when the model is sure enough."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_FEWEST_ANSWERS = 5
"""The surest answer or two are nearly always right, which is no evidence of any precision."""


@dataclass(frozen=True)
class Threshold:
    asked: float
    """The precision that was asked for."""
    threshold: float | None
    """The least confidence at which the class is answered. None if no threshold gave that precision."""
    precision: float | None
    """What it gave on the validation images or, if that was out of reach, the best that any gave."""
    answers: int
    """How many validation answers that precision rests on."""


def choose_threshold(asked: float, confidences: Sequence[float], right: Sequence[bool], positives: int) -> Threshold:
    """The lowest that gives the precision, from the validation answers of one class, of which there are `positives`."""
    order = np.argsort(confidences)[::-1]
    sure, counts = np.asarray(confidences)[order], np.arange(1, len(order) + 1)
    precisions = np.cumsum(np.asarray(right, bool)[order]) / counts
    next_surest = np.append(sure[1:], -math.inf)
    # No threshold can part two equal confidences.
    cuts = np.flatnonzero((sure > next_surest) & (counts >= min(_FEWEST_ANSWERS, positives / 2, len(order))))
    if not len(cuts):
        return Threshold(asked, None, None, 0)
    if not len(enough := cuts[precisions[cuts] >= asked]):
        best = max(cuts, key=lambda cut: (precisions[cut], cut))
        return Threshold(asked, None, float(precisions[best]), int(counts[best]))
    cut = enough[-1]
    return Threshold(asked, max(0.0, float(sure[cut] + next_surest[cut]) / 2), float(precisions[cut]), int(counts[cut]))
