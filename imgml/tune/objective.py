"""What a search optimises, and whether one trial's lead over another is more than noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from imgml.data.types import Sample
from imgml.errors import ImgmlError
from imgml.inference.scoring import Metric, accuracy, score
from imgml.tasks import Outcome, Task

LOSS = "val_loss"
_LOWER_IS_BETTER = (LOSS, "ratio_error")
_BLOCKS = 20
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Objective:
    metric: Metric
    images: int
    """How many it is measured on."""

    @classmethod
    def of(cls, text: str, task: Task, validation: Sequence[Sample]) -> Self:
        spelt = {"loss": LOSS, "val_accuracy": "accuracy"}.get(text, text)  # As the training history names them.
        metric = Metric.parse(spelt, task, also=[LOSS])
        if not validation:
            raise ImgmlError("there are too few images to validate on, so trials cannot be compared. Add images.")
        if metric.label is not None and all(task.truth(sample) != metric.label for sample in validation):
            raise ImgmlError(f"no validation image is of the class '{metric.label}', so {metric} cannot be measured.")
        return cls(metric, len(validation))

    @property
    def sign(self) -> int:
        """Times a score, more is better."""
        return -1 if self.metric.name in _LOWER_IS_BETTER else 1

    @property
    def is_share(self) -> bool:
        return self.metric.name != LOSS

    def shown(self, value: float | None) -> str:
        return "" if value is None else f"{value:.1%}" if self.is_share else f"{value:.4f}"

    def measure(self, task: Task, outcomes: Sequence[Outcome]) -> float | None:
        if not outcomes:
            return None
        if self.metric.name == LOSS:
            return task.validation_loss(outcomes)
        return accuracy(task, outcomes) if self.metric.name == "accuracy" else self.metric.find(score(task, outcomes))

    def jackknife(self, task: Task, outcomes: Sequence[Outcome]) -> list[float | None]:
        """The score with each block of the images left out in turn: all that a paired test on any metric needs."""
        blocks = min(_BLOCKS, len(outcomes))
        return [self.measure(task, [o for i, o in enumerate(outcomes) if i % blocks != out]) for out in range(blocks)]

    def noise(self, first: Sequence[float | None], second: Sequence[float | None], rivals: int) -> float:
        """The lead that the luckiest of `rivals` equally good trials would have, one time in twenty."""
        leads = [b - a for a, b in zip(first, second, strict=True) if a is not None and b is not None]
        if len(leads) < 2:
            return math.inf
        one_image = 1 / self.images if self.is_share else 0  # A share moves in steps, and is no surer than one.
        error = max(math.sqrt((len(leads) - 1) * np.var(leads)), one_image)
        return float(stdtrit(len(leads) - 1, 1 - _SIGNIFICANCE / max(1, rivals))) * error + one_image
