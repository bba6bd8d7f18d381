"""Accuracy, and the requirements that a user can put on scores."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from imgml.errors import ImgmlError, suggest
from imgml.tasks import Outcome, Task
from imgml.tasks.base import Metrics
from imgml.tasks.class_metrics import CLASS_METRICS

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "==": operator.eq}
_REQUIREMENT = re.compile(r"\s*([\w.-]+?)(?:\[(.*)\])?\s*(>=|<=|==|>|<)\s*(\d*\.?\d+)\s*(%?)\s*", re.DOTALL)
_COUNTS = ("count", "excluded")


def accuracy(task: Task, outcomes: Sequence[Outcome]) -> float:
    return sum(map(task.is_right, outcomes)) / len(outcomes)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a proportion. Unlike the normal one, it has width at 0 and at 100%."""
    spread = 1.96**2 / count
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)


def score(task: Task, outcomes: Sequence[Outcome]) -> Metrics:
    right = accuracy(task, outcomes)
    interval = list(wilson_interval(right, len(outcomes)))
    return {"count": len(outcomes), "accuracy": right, "accuracy_interval": interval, **task.metrics(outcomes)}


@dataclass(frozen=True)
class Requirement:
    """`accuracy>=0.9`, or for one class, `recall[cat]>=0.9`."""

    metric: str
    label: str | None
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str, task: Task) -> "Requirement":
        if not (match := _REQUIREMENT.fullmatch(text)):
            raise ImgmlError(
                f"cannot read the requirement '{text}'. Write it like 'accuracy>=0.9', in quotes, "
                "or the shell takes '>' for a redirection."
            )
        metric, label, comparison, number, percent = match.groups()
        known = [*_COUNTS, "accuracy", *task.metric_names]
        if label is not None:
            label = task.spelling_of(label)
            known = [name for name in known if name in CLASS_METRICS]
        if metric not in known:
            raise ImgmlError(f"unknown metric '{metric}' in '{text}'. {suggest(metric, known or ['accuracy'])}")
        bound = float(number) / (100 if percent else 1)
        if bound > 1 and metric not in _COUNTS:
            raise ImgmlError(f"'{text}': {metric} runs from 0 to 1. Write {bound / 100:g} or {bound:g}%.")
        return cls(metric, label, comparison, bound)

    def failure(self, metrics: Metrics) -> str | None:
        name = self.metric if self.label is None else f"{self.metric}[{self.label}]"
        scores = metrics if self.label is None else metrics["per_class"].get(self.label, {})
        if (value := scores.get(self.metric)) is None or not scores.get("count"):
            raise ImgmlError(f"{name} cannot be measured on this data, so the requirement on it cannot be checked.")
        if _COMPARISONS[self.comparison](value, self.bound):
            return None
        return f"{name} is {value:.6g}, and must be {self.comparison} {self.bound:g}"
