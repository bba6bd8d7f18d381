"""Losses, by the names that tasks give. Each takes logits and the task's targets."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class LossSettings:
    smoothing: float = 0.0
    class_weights: Tensor | None = None


def cross_entropy(logits: Tensor, classes: Tensor, settings: LossSettings) -> Tensor:
    losses = functional.cross_entropy(logits, classes, reduction="none", label_smoothing=settings.smoothing)
    return (losses if settings.class_weights is None else losses * settings.class_weights[classes]).mean()


LOSSES: dict[str, Callable[[Tensor, Tensor, LossSettings], Tensor]] = {"cross_entropy": cross_entropy}
