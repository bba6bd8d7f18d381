"""Everything that a run needs to go on, in one file that is replaced atomically and holds no pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from imgml.data.whole_files import replacing
from imgml.errors import ImgmlError

Arrays = dict[str, NDArray[Any]]


@dataclass
class State:
    """Where a run has got to."""

    config: dict[str, Any]
    data_digest: str
    seconds: float = 0.0
    """Spent by earlier commands on this run."""
    step: int = 0
    legs: list[int] = field(default_factory=list)
    """The steps of each leg that has begun."""
    history: list[dict[str, Any]] = field(default_factory=list)
    stale: int = 0
    """Validations since the last that improved."""
    kept_step: int | None = None
    """The step whose weights are the best so far."""
    finished: bool = False
    steps_cut: int = 0
    """Those that the last leg had left when time ran out."""


def write_checkpoint(file: Path, state: State, arrays: Arrays) -> None:
    with replacing(file, locked=True) as stream:
        stream.write(safetensors.numpy.save(arrays, {"state": json.dumps(asdict(state))}))


def read_checkpoint(file: Path) -> tuple[State, Arrays]:
    try:
        with safe_open(file, "np") as saved:
            names = saved.keys()
            return State(**json.loads(saved.metadata()["state"])), {name: saved.get_tensor(name) for name in names}
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ImgmlError(f"{file} is damaged ({error}). Delete it, and train again without --resume.") from None
