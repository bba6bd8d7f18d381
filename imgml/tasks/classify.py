"""One class for each image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from imgml.data.types import Example, Floats, Pixels
from imgml.errors import ImgmlError, listed
from imgml.tasks.base import Answer, Metrics, Outcome, Row, Task
from imgml.tasks.class_metrics import CLASS_METRICS, class_metrics
from imgml.tasks.views import View

_TINY = 1e-30


@dataclass(frozen=True)
class Classify(Task):
    kind = "classify"
    loss = "cross_entropy"
    by_class = True
    accepts = frozenset({"top"})
    fits: ClassVar = {
        "resize": frozenset({"timm", "tower", "conv", "perceptron"}),
        "canvas": frozenset({"conv", "perceptron"}),
    }
    metric_names = (*CLASS_METRICS, "roc_auc")

    def __post_init__(self) -> None:
        if self.options.top is not None and self.options.top < 1:
            raise ImgmlError(f"--top must be at least 1, not {self.options.top}.")

    @classmethod
    def for_labels(cls, labels: Iterable[str], inherited: Sequence[str]) -> Self:
        classes = tuple(sorted(set(labels)))
        if len(classes) < 2:
            raise ImgmlError(
                f"a classifier needs two classes or more, and the data has only {listed(classes)}. "
                "Give the folder that holds one folder for each class."
            )
        return cls(classes)

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def targets(self, examples: Sequence[Example]) -> NDArray[Any]:
        return np.array([self._positions[example.label] for example in examples], np.int64)

    def validation_loss(self, outcomes: Sequence[Outcome]) -> float:
        probabilities, truths = self._known(outcomes)
        return float(-np.log(probabilities[np.arange(len(truths)), truths] + _TINY).mean()) if len(truths) else 0.0

    def calibrated(self, outcomes: Sequence[Outcome]) -> Self:
        """Temperature scaling."""
        probabilities, truths = self._known(outcomes)
        if not len(truths):
            return self
        logits = np.log(probabilities + _TINY)
        # Laplace's rule: n right out of n is evidence for (n + 1) / (n + 2), not for certainty.
        doubt = 1 / (len(truths) + 2)
        runner_up = np.where(np.eye(len(self.labels), dtype=bool)[truths], -np.inf, logits).max(axis=1)
        expected = (1 - doubt) * logits[np.arange(len(truths)), truths] + doubt * runner_up

        def loss(temperature: float) -> float:
            return float((np.log(np.exp(logits / temperature).sum(axis=1)) - expected / temperature).mean())

        return replace(self, calibration={"temperature": float(min(np.geomspace(0.2, 10, 120), key=loss))})

    def decode(self, image: Pixels, views: Sequence[View], outputs: Sequence[Floats]) -> Answer:
        [probabilities] = outputs
        ranked, details = np.argsort(-probabilities, kind="stable"), Row()
        held = self.thresholds.get(likeliest := self.labels[ranked[0]])
        if held and float(probabilities[ranked[0]]) < (held.threshold or 0):
            # Never to another class with a threshold, whose precision was measured without such answers.
            instead = next(i for i in ranked if self.labels[i] not in self.thresholds)
            ranked, details = np.append(instead, ranked[ranked != instead]), {"withheld": likeliest}
        ranked = ranked[: self.options.top or 1]
        top = [{"label": self.labels[i], "confidence": round(float(probabilities[i]), 4)} for i in ranked]
        details |= {"top": top} if self.options.top else {}
        return Answer(self.labels[ranked[0]], float(probabilities[ranked[0]]), details, probabilities)

    def metrics(self, outcomes: Sequence[Outcome]) -> Metrics:
        from sklearn.metrics import roc_auc_score

        truths = [outcome.sample.label or "" for outcome in outcomes]
        scores = class_metrics(truths, [outcome.answer.label for outcome in outcomes], self.labels)
        probabilities, positions = self._known(outcomes)
        present = np.unique(positions)
        areas = [roc_auc_score(positions == i, probabilities[:, i]) for i in present] if len(present) > 1 else []
        costs = {"thresholds": self._threshold_costs(truths, outcomes, scores)} if self.thresholds else {}
        return {**scores, "roc_auc": float(np.mean(areas)) if areas else None, **costs}

    def _threshold_costs(self, truths: Sequence[str], outcomes: Sequence[Outcome], scores: Metrics) -> Metrics:
        likeliest = [outcome.answer.details.get("withheld", outcome.answer.label) for outcome in outcomes]
        without = class_metrics(truths, likeliest, self.labels)
        costs = {}
        for label, held in self.thresholds.items():
            now: Metrics = scores["per_class"][label] if label in truths else {}
            before: Metrics = without["per_class"][label] if label in truths else {}
            costs[label] = {
                "asked": held.asked,
                "threshold": held.threshold,
                **{name: now.get(name) for name in ("precision", "recall")},
                **{f"{name}_without": before.get(name) for name in ("precision", "recall")},
                "recall_cost": before["recall"] - now["recall"] if now else None,
            }
        return costs

    def _known(self, outcomes: Sequence[Outcome]) -> tuple[Floats, NDArray[np.intp]]:
        """Probabilities and true positions, for the outcomes whose class this model has."""
        known = [outcome for outcome in outcomes if outcome.sample.label in self._positions]
        probabilities = np.array([outcome.answer.probabilities for outcome in known], float)
        truths = np.array([self._positions[outcome.sample.label] for outcome in known], np.intp)
        return probabilities.reshape(len(known), len(self.labels)), truths
