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
_REQUIREMENT = re.compile(r"\s*([\w.:-]+(?:\[.*\])?)\s*(>=|<=|==|>|<)\s*(\d*\.?\d+)\s*(%?)\s*", re.DOTALL)
_OF_A_CLASS = re.compile(r"(\w+)\[(.*)\]", re.DOTALL)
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
class Metric:
    """`accuracy`, or for one class, `recall[cat]`."""

    name: str
    label: str | None = None

    @classmethod
    def parse(cls, text: str, task: Task, also: Sequence[str] = ()) -> "Metric":
        """`also` names metrics beyond the task's own that the caller can supply."""
        match = _OF_A_CLASS.fullmatch(text)
        name, label = match.groups() if match else (text, None)
        known = ["accuracy", *task.metric_names, *also]
        by_class = [name for name in known if name in CLASS_METRICS]
        if label is None and name not in known:
            hint = " For one class, write it like 'recall[cat]'." if by_class else ""
            raise ImgmlError(f"unknown metric '{name}'. {suggest(name, known)}{hint}")
        if label is not None and name not in by_class:
            advice = suggest(name, by_class) if by_class else "This model has no classes."
            raise ImgmlError(f"unknown metric '{name}' for one class. {advice}")
        return cls(name, None if label is None else task.spelling_of(label))

    def __str__(self) -> str:
        return self.name if self.label is None else f"{self.name}[{self.label}]"

    def find(self, metrics: Metrics) -> float | None:
        """None where the data cannot tell, as for a class of which it has no image."""
        scores = metrics if self.label is None else metrics["per_class"].get(self.label, {})
        return scores.get(self.name) if scores.get("count") else None


@dataclass(frozen=True)
class Requirement:
    """`accuracy>=0.9` or `recall[cat]>=90%`."""

    metric: Metric
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str, task: Task) -> "Requirement":
        if not (match := _REQUIREMENT.fullmatch(text)):
            raise ImgmlError(
                f"cannot read the requirement '{text}'. Write it like 'accuracy>=0.9', in quotes, "
                "or the shell takes '>' for a redirection."
            )
        name, comparison, number, percent = match.groups()
        metric, bound = Metric.parse(name, task, _COUNTS), float(number) / (100 if percent else 1)
        if bound > 1 and metric.name not in _COUNTS:
            raise ImgmlError(f"'{text}': {metric} runs from 0 to 1. Write {bound / 100:g} or {bound:g}%.")
        return cls(metric, comparison, bound)

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{self.bound:g}"

    def value(self, metrics: Metrics) -> float:
        if (value := self.metric.find(metrics)) is None:
            raise ImgmlError(f"{self.metric} cannot be measured on this data, so '{self}' cannot be checked.")
        return value

    def reasons(self, metrics: Metrics) -> list[str]:
        """Why it is not met, if it is not."""
        # A mean of shares can miss by its last bit, and (0.9 + 0.8 + 1) / 3 must be 0.9 on every machine.
        if _COMPARISONS[self.comparison](round(value := self.value(metrics), 12), round(self.bound, 12)):
            return []
        return [f"{self.metric} is {value:.6g}, and must be {self.comparison} {self.bound:g}"]


def is_clearly_below(score: float, best: float, images: int) -> bool:
    """Whether one accuracy is under another by more than the noise of so few images."""
    return score < best - math.sqrt(best * (1 - best) / images) - 1 / images
