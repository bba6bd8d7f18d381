"""Training under torchrun, with DistributedDataParallel.

The team takes the very batches that one process would, each member a slice, so a config means the same on any number.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from imgml.errors import ImgmlError
from imgml.fitting.batches import Batch
from imgml.fitting.team import Team, Value
from imgml.networks.devices import pick_device

_SECONDS_FOR_GLOO = 0.5


class ProcessGroup(Team):
    def __init__(self, device: torch.device) -> None:
        self.rank, self.size, self._device = distributed.get_rank(), distributed.get_world_size(), device

    def leaders(self, value: Value) -> Value:
        distributed.broadcast_object_list(box := [value], src=0)
        return box[0]

    def everyones(self, value: Value) -> list[Value]:
        distributed.all_gather_object(values := [value] * self.size, value)
        return values

    def means(self, *values: float) -> list[float]:
        distributed.all_reduce(totals := torch.tensor(values, dtype=torch.float64))
        return (totals / self.size).tolist()

    def place(self, device: torch.device) -> torch.device:
        return self._device

    def in_step(self, network: torch.nn.Module, device: torch.device) -> torch.nn.Module:
        return DistributedDataParallel(network, [device] if device.type == "cuda" else None)

    def copy_leaders(self, tensors: Iterable[torch.Tensor]) -> None:
        for tensor in tensors:
            distributed.broadcast(tensor, src=0)

    def dealt(self, draws: Iterable[list[Batch]]) -> Iterator[list[Batch]]:
        for draw in draws:
            hands = [[batch.part(rank, self.size) for batch in draw] for rank in range(self.size)]
            for dealer in range(self.size):
                received: list[Any] = [None]
                distributed.scatter_object_list(received, hands if dealer == self.rank else None, src=dealer)
                yield received[0]


@contextmanager
def process_group(device_name: str) -> Iterator[ProcessGroup]:
    device = _own_device(device_name)
    try:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    except (ValueError, RuntimeError) as error:
        raise ImgmlError(f"$RANK and $WORLD_SIZE are set, but the other processes cannot be met: {error}") from None
    try:
        yield ProcessGroup(device)
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or "gloo" in str(error):  # Gloo's errors have no class.
            raise ImgmlError("another process of this run has ended; its own message says why.") from None
        raise
    finally:
        distributed.destroy_process_group()
        # Gloo's threads need the GIL to free the last message, and abort the process if Python is ending by then.
        time.sleep(_SECONDS_FOR_GLOO)


def _own_device(name: str) -> torch.device:
    """With GPUs, each process of a machine takes its own."""
    if name == "mps" or ":" in name:
        raise ImgmlError(f"under torchrun, --device is auto, cpu or cuda, not '{name}'.")
    if pick_device(name).type != "cuda":
        return torch.device("cpu")
    torch.cuda.set_device(device := pick_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}"))
    return device
