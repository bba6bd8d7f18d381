"""The networks that read and locate text. They use only dense convolutions, which CPUs run near their peak."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from imgml.models import sections
from imgml.networks.body import Body

Pair = int | tuple[int, int]


def _conv(inputs: int, outputs: int, kernel: tuple[int, int] = (3, 3), stride: Pair = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel[0] // 2, kernel[1] // 2), bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int, kernel: tuple[int, int] = (3, 3)) -> None:
        super().__init__()
        self.conv = _conv(channels, channels, kernel)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return (self.conv(x) + x).relu_()


class Reader(Body):
    """A line of text to one set of logits for every four columns."""

    def __init__(self, section: sections.Reader, height: int, outputs: int) -> None:
        super().__init__()
        first, second, third = section.channels
        self.picture = nn.Sequential(
            _conv(3, first, stride=2),
            _conv(first, second, stride=2),
            _Residual(second),
            _conv(second, third, stride=(2, 1)),
            *(_Residual(third) for _ in range(section.depth)),
        )
        self.columns = _conv(third * height // 8, section.width, (1, 1))
        # The size and baseline of the other characters are what tell 'c' from 'C'.
        self.whole_line = nn.Conv2d(section.width, section.width, 1)
        self.sequence = nn.Sequential(*(_Residual(section.width, (1, 5)) for _ in range(section.depth)))
        self.dropout = nn.Dropout(section.dropout)
        self.head = nn.Linear(section.width, outputs)

    def logits(self, pixels: Tensor) -> Tensor:
        columns = self.picture(pixels).permute(0, 3, 2, 1).flatten(2)
        x = self.columns(columns.unsqueeze(1).permute(0, 3, 1, 2))
        x = self.sequence(x + self.whole_line(x.mean(3, keepdim=True)))
        return self.head(self.dropout(x.permute(0, 2, 3, 1).squeeze(1)))


class _Edges(nn.Module):
    """A first layer for faint text. Most of its filters ignore flat colour, and are amplified until they saturate."""

    gains: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(channels, 3, 4, 4) * 0.1)
        self.plain = channels // 4
        gains = torch.cat([torch.full((self.plain,), 0.4), torch.logspace(-0.2, 1.1, channels - self.plain)])
        self.register_buffer("gains", gains.view(-1, 1, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        plain, edges = self.weight[: self.plain], self.weight[self.plain :]
        weight = torch.cat([plain, edges - edges.mean((2, 3), keepdim=True)]) * self.gains
        return functional.conv2d(pixels, weight, stride=2, padding=1).tanh()


class Locator(Body):
    """An image to maps, at half its size, of the cores of text lines and of their ink."""

    def __init__(self, section: sections.Locator, outputs: int) -> None:
        super().__init__()
        channels = section.channels
        self.stem = _Edges(channels[0])
        self.down = nn.ModuleList(
            nn.Sequential(_conv(above, below, stride=2), *(_Residual(below) for _ in range(1 if level < 2 else 2)))
            for level, (above, below) in enumerate(pairwise(channels))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(below, above, 1) for above, below in pairwise(channels))
        self.up = nn.ModuleList(_conv(width, width) for width in channels[:-1])
        self.dropout = nn.Dropout2d(section.dropout)
        self.head = nn.Conv2d(channels[0], outputs, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3)  # Most pixels are not text.

    def logits(self, pixels: Tensor) -> Tensor:
        levels = [self.stem(pixels)]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = self.dropout(levels.pop())
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            x = up(levels.pop() + functional.interpolate(narrow(x), scale_factor=2.0))
        return self.head(x).permute(0, 2, 3, 1)
