"""Platt scaling: turns a raw confidence into the share of such answers that are right."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from imgml.data.types import Floats

_EDGE = 1e-6


def log_odds(confidences: ArrayLike) -> Floats:
    shares = np.asarray(confidences, float).clip(_EDGE, 1 - _EDGE)
    return np.log(shares / (1 - shares))


def fit_platt(confidences: Sequence[float], right: Sequence[bool]) -> dict[str, float]:
    if not confidences:
        return {}
    logits = log_odds(confidences)
    doubt = 1 / (len(right) + 2)  # n right out of n is not evidence of certainty.
    targets = np.where(right, 1 - doubt, doubt)

    def loss(slope: float, offset: float) -> float:
        scaled = slope * logits + offset
        # The pull towards no change keeps a handful of right answers from making a wild guess look sure.
        return float((np.logaddexp(0, scaled) - targets * scaled).sum()) + 2 * (slope - 1) ** 2 + offset**2

    grid = [(slope / 20, offset / 10) for slope in range(6, 41) for offset in range(-30, 11)]
    slope, offset = min(grid, key=lambda pair: loss(*pair))
    return {"slope": slope, "offset": offset}


def apply_platt(confidence: float, calibration: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-calibration.get("slope", 1) * log_odds(confidence) - calibration.get("offset", 0)))
