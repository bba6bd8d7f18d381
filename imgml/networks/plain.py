"""Perceptrons and plain convolutional networks, laid out by the config."""

import torch
from torch import Tensor, nn

from imgml.errors import ImgmlError
from imgml.models.sections import Conv, Perceptron
from imgml.networks.body import Body

_ACTIVATIONS = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
}
_MOST_WEIGHTS = 500_000_000


class Plain(Body):
    def __init__(self, section: Perceptron, height: int, width: int, outputs: int) -> None:
        super().__init__()
        activation = _ACTIVATIONS[section.activation]
        layers: list[nn.Module] = []
        channels = 3
        if isinstance(section, Conv):
            for wider in section.channels:
                layers.append(nn.Conv2d(channels, wider, section.kernel, padding="same", bias=not section.batch_norm))
                layers += [nn.BatchNorm2d(wider)] if section.batch_norm else []
                layers += [nn.MaxPool2d(2, ceil_mode=True), activation()]
                channels, height, width = wider, -(-height // 2), -(-width // 2)
        layers.append(nn.Flatten())
        features = channels * height * width
        for hidden in section.hidden:
            if features * hidden > _MOST_WEIGHTS:
                raise ImgmlError(f"a layer of {features:,} by {hidden:,} weights is too large. Lower views.size.")
            layers += [nn.Linear(features, hidden), activation(), nn.Dropout(section.dropout)]
            features = hidden
        self.layers = nn.Sequential(*layers)
        self.head = nn.Linear(features, outputs)
        # Wide inputs make the first steps of Adam huge; from zero, the head lets them through gently.
        torch.nn.init.zeros_(self.head.weight)

    def logits(self, pixels: Tensor) -> Tensor:
        return self.head(self.layers(pixels))
