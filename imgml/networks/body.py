"""What every network has in common."""

from typing import Any

import torch
from torch import Tensor, nn


class Body(nn.Module):
    """Images, channels first and normalised by `mean` and `std`, to logits with the task's outputs last."""

    head: nn.Linear | nn.Conv2d
    """The last layer. Its rows are the task's outputs, in order."""
    mean: Tensor
    std: Tensor

    def __init__(self, mean: tuple[float, ...] = (0.5,) * 3, std: tuple[float, ...] = (0.25,) * 3) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(1, -1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(1, -1, 1, 1))
        self.recipe: dict[str, Any] = {}
        """What it takes, beyond the config, to build this network again. Saved with the weights."""

    def logits(self, pixels: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        """`images` are RGB bytes: batch, height, width, channel."""
        return self.logits((images.permute(0, 3, 1, 2).float() - self.mean) * (1 / self.std))

    def for_training(self, pretrained: bool) -> "Body":
        """The module to train. It shares this one's weights, and may freeze some or arrange them to run faster."""
        return self


class Probabilities(nn.Module):
    """A network as it is used: bytes in, calibrated probabilities out."""

    def __init__(self, body: Body, activation: str, temperature: float) -> None:
        super().__init__()
        self.body, self.activation, self.temperature = body, activation, temperature

    def forward(self, images: Tensor) -> Tensor:
        logits = self.body(images).float()
        if self.temperature != 1:
            logits = logits / self.temperature
        return logits.softmax(-1) if self.activation == "softmax" else logits.sigmoid()
