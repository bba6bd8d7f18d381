"""Losses, by the names that tasks give. Each takes logits and the task's targets."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class LossSettings:
    smoothing: float = 0.0
    class_weights: Tensor | None = None


def cross_entropy(logits: Tensor, classes: Tensor, settings: LossSettings) -> Tensor:
    losses = functional.cross_entropy(logits, classes, reduction="none", label_smoothing=settings.smoothing)
    return (losses if settings.class_weights is None else losses * settings.class_weights[classes]).mean()


def ctc(logits: Tensor, codes: Tensor, settings: LossSettings) -> Tensor:
    logs = logits.reshape(len(logits), -1, logits.shape[-1]).log_softmax(-1).transpose(0, 1)
    if logs.is_mps:  # It has no CTC.
        logs, codes = logs.cpu(), codes.cpu()
    lengths, frames = (codes != 0).sum(1), torch.full((len(codes),), len(logs))
    loss = functional.ctc_loss(logs, codes, frames, lengths, reduction="sum") / lengths.sum().clamp(min=1)
    return (1 - settings.smoothing) * loss - settings.smoothing * logs.mean()


def text_maps(logits: Tensor, maps: Tensor, settings: LossSettings) -> Tensor:
    """Cross-entropy on cores and ink, and for each image a Dice loss, so that a small line counts as a large one."""
    known = maps[:, :1, :1, 1:2] >= 0
    targets = maps.clamp(min=0) * ((1 - settings.smoothing) / 255)
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    core, true_core = logits[..., 0].sigmoid(), targets[..., 0]
    # The constant is a small line's area: it gives an image with no text a gradient against any that is imagined.
    dice = (core - true_core).square().sum((1, 2)) / ((core.square() + true_core.square()).sum((1, 2)) + 30)
    return 4 * entropy[..., 0].mean() + 8 * (entropy[..., 1:] * known).mean() + dice.mean()


LOSSES: dict[str, Callable[[Tensor, Tensor, LossSettings], Tensor]] = {
    loss.__name__: loss for loss in (cross_entropy, ctc, text_maps)
}
