"""The processes that train one model together: one alone, or those that torchrun started."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from imgml.errors import ImgmlError

if TYPE_CHECKING:
    import torch

    from imgml.fitting.batches import Batch

Value = TypeVar("Value")


class Team:
    """A team of one. In a larger one, every process must call each method at the same point of its work."""

    rank, size = 0, 1

    @property
    def leads(self) -> bool:
        """The leader alone owns the folder and speaks."""
        return self.rank == 0

    def leaders(self, value: Value) -> Value:
        return value

    def everyones(self, value: Value) -> list[Value]:
        return [value]

    def means(self, *values: float) -> list[float]:
        return list(values)

    def place(self, device: "torch.device") -> "torch.device":
        return device

    def in_step(self, network: "torch.nn.Module", device: "torch.device") -> "torch.nn.Module":
        """The network, with its gradients averaged over the team."""
        return network

    def copy_leaders(self, tensors: Iterable["torch.Tensor"]) -> None:
        pass

    def dealt(self, draws: Iterable[list["Batch"]]) -> Iterable[list["Batch"]]:
        """From the draws that this process prepares, its share of everyone's."""
        return draws


ALONE = Team()


def launched_rank() -> int | None:
    """This process's number, if torchrun started it as one of several."""
    rank, size = os.environ.get("RANK", ""), os.environ.get("WORLD_SIZE", "")
    return int(rank) if rank.isdecimal() and size.isdecimal() and int(size) > 1 else None


def refuse_torchrun(what: str, way_out: str) -> None:
    if launched_rank() is not None:
        raise ImgmlError(f"{what} does not run under torchrun. {way_out}")


@contextmanager
def joined(device: str) -> Iterator[Team]:
    if (rank := launched_rank()) is None:
        yield ALONE
        return
    from imgml.fitting.distributed import process_group

    log = logging.getLogger("imgml")
    level = log.level
    log.setLevel(logging.ERROR if rank else level)
    try:
        with process_group(device) as team:
            yield team
    finally:
        log.setLevel(level)
