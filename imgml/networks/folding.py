"""Fine-tunes with batch norm's statistics held still and folded into the convolutions.

Small batches of a few classes make poor statistics, so this is both more accurate and about twice as fast.
"""

import copy
from itertools import pairwise
from typing import Self, TypeVar

import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


class FoldedConv(nn.Module):
    """A convolution and the batch norm after it, as one convolution that passes gradients to both."""

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        self.conv, self.norm = conv, norm
        if not conv.weight.requires_grad:
            norm.requires_grad_(False)
        self._constant: tuple[Tensor, Tensor] | None = None

    def _weights(self) -> tuple[Tensor, Tensor]:
        norm = self.norm
        assert norm.running_var is not None and norm.running_mean is not None
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        mean = norm.running_mean if self.conv.bias is None else norm.running_mean - self.conv.bias
        return self.conv.weight * scale.view(-1, 1, 1, 1), norm.bias - mean * scale

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self._constant or self._weights()
        if not self.conv.weight.requires_grad:
            self._constant = weight, bias
        # In bfloat16, oneDNN's backward pass for these is a hundred times slower than in float32.
        if x.is_cpu and x.requires_grad and self.conv.groups > 1 and (self.conv.stride[0] > 1 or weight.requires_grad):
            with torch.autocast("cpu", enabled=False):
                return self.conv._conv_forward(x.float(), weight, bias).to(x.dtype)
        return self.conv._conv_forward(x, weight, bias)

    def train(self, mode: bool = True) -> Self:
        self._constant = None  # Weights may have been loaded or moved since the last use.
        return super().train(mode)


class _StillStatistics(nn.Module):
    """Keeps the batch norms that could not be folded from updating their statistics."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: Tensor) -> Tensor:
        return self.inner(x)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.eval()
        return self


def sharing_weights(network: Network) -> Network:
    """A copy whose modules can be rearranged, while its tensors remain the original's."""
    return copy.deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})


def fold_batch_norms(network: nn.Module, probe: Tensor) -> nn.Module:
    """A network that shares its weights with `network` and computes the same."""
    folded = sharing_weights(network)
    for parent in list(folded.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            plain = type(conv) is nn.Conv2d and isinstance(norm, nn.BatchNorm2d) and norm.affine
            if plain and conv.out_channels == norm.num_features:
                setattr(parent, first, FoldedConv(conv, norm))  # type: ignore[arg-type]
                setattr(parent, second, getattr(norm, "act", nn.Identity()))  # timm's norms hold their activation.
    # Neighbours in a module's list of children are not always neighbours in its computation.
    with torch.no_grad():
        expected, found = network.eval()(probe), folded.eval()(probe)
    return _StillStatistics(folded if (found - expected).norm() <= 1e-3 * expected.norm() else network)
