"""Optimisers. A group's `peak` is its learning rate at the top of the schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from imgml.models.sections import Train
from imgml.networks.body import Body


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised. From random weights it needs about half the steps of AdamW.

    PyTorch's own takes only matrices and always works in bfloat16; this one takes convolutions, on any processor.
    """

    def __init__(self, weights: Iterable[Tensor], peak: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": peak, "peak": peak, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.05)
                update = self._orthogonalised(weight.grad.lerp(momentum, 0.95).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                # Scaled to the size of an AdamW update, so that one learning rate serves both.
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5)

    def _orthogonalised(self, matrix: Tensor) -> Tensor:
        if matrix.shape[0] > matrix.shape[1]:
            return self._orthogonalised(matrix.T).T
        x = (matrix / (matrix.norm() + 1e-7)).to(self._dtype)
        for _ in range(5):  # Newton-Schulz iterations.
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        return x.float()


def make_optimisers(network: Body, train: Train, bfloat16: bool) -> list[torch.optim.Optimizer]:
    head = list(network.head.parameters())
    rest = [p for p in network.parameters() if p.requires_grad and not any(p is own for own in head)]
    matrices: list[nn.Parameter] = [p for p in rest if p.ndim > 1]
    groups: list[dict[str, Any]] = [
        {"params": head, "peak": train.head_learning_rate or train.learning_rate},
        {"params": [p for p in rest if p.ndim <= 1], "peak": train.learning_rate, "weight_decay": 0},
    ]
    optimisers: list[torch.optim.Optimizer] = []
    if train.optimiser == "muon" and matrices:
        dtype = torch.bfloat16 if bfloat16 else torch.float32
        optimisers.append(Muon(matrices, train.learning_rate, train.weight_decay, dtype))
    else:
        groups.append({"params": matrices, "peak": train.learning_rate})
    return [*optimisers, torch.optim.AdamW(groups, weight_decay=train.weight_decay, fused=True)]
