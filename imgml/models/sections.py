"""The sections of a config that describe data, networks and training."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Lt, MinLen

from imgml.models.encoders import DEFAULT_TOWER, TEMPLATES
from imgml.settings import Count, Kind, NonNegative, Positive, Share, seconds
from imgml.synth import Generator

Activation = Literal["relu", "leaky_relu", "gelu", "silu", "tanh", "sigmoid"]
Dropout = Annotated[float, Ge(0), Lt(1)]


THE_REST = "*"


def renamed(label: str | None, rename: Mapping[str, str]) -> str | None:
    """The label's new name, which is empty if it is left out. None if it stays as it is."""
    return rename.get(label, rename.get(THE_REST)) if label else rename.get("")


@dataclass(frozen=True)
class DatasetSection:
    """A dataset. Its path alone will do."""

    path: Path = Path()
    weight: Positive | None = None
    """This source's share of each batch, against the others'. Datasets without one share a weight of 1 by size."""
    rename: dict[str, str] = field(default_factory=dict)
    """Old labels to new ones. A label renamed to nothing is left out, and `"*"` stands for all that are not named."""
    labels_from_names: bool = False
    most: Count | None = None
    """Use no more images than this of each label, as it is before renaming."""


@dataclass(frozen=True)
class GeneratorSection:
    """`{generate: NAME}`, with that generator's own settings beside it."""

    generator: Generator
    weight: Positive = 1.0
    rename: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Network(Kind):
    dropout: Dropout = 0.0


@dataclass(frozen=True)
class Timm(Network):
    """A backbone from timm, by name or from a folder, under a new linear head."""

    kind = "timm"
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    freeze: Share = 0.5
    """The share of a pretrained backbone's blocks, from the input, that stay as they are."""


@dataclass(frozen=True)
class Tower(Network):
    """The frozen image tower of an image-text model, under a head that is read from the classes' names."""

    kind = "tower"
    backbone: str = DEFAULT_TOWER
    merge: Annotated[float, Ge(0), Le(0.5)] = 0.0
    """The share of the image's patches that are merged with their likes, twice on the way through the tower."""
    templates: Annotated[tuple[str, ...], MinLen(1)] = TEMPLATES
    prompts: dict[str, Annotated[tuple[str, ...], MinLen(1)]] = field(default_factory=dict)
    """Phrases for a class, in place of its name. Each is one way that it can look."""
    odds: dict[str, Positive] = field(default_factory=dict)
    """How many times more common a class is than the others."""
    pull: Positive = 0.1
    """The penalty on the head for leaving the names."""

    def __post_init__(self) -> None:
        if self.dropout:
            raise ValueError("a tower is frozen, and has no dropout. 'pull' is what keeps its head from overfitting.")
        for template in self.templates:
            if "{}" not in template:
                raise ValueError(f"the template '{template}' has no {{}} to put a name in.")


@dataclass(frozen=True)
class Perceptron(Network):
    """Dense layers on the pixels."""

    kind = "perceptron"
    hidden: tuple[Count, ...] = (128,)
    """The width of each hidden layer."""
    activation: Activation = "relu"


@dataclass(frozen=True)
class Conv(Perceptron):
    """Convolutions, each followed by 2 by 2 pooling, and then a perceptron."""

    kind = "conv"
    channels: tuple[Count, ...] = (32, 64, 128)
    """The width of each convolution."""
    kernel: Count = 3
    batch_norm: bool = True


@dataclass(frozen=True)
class Reader(Network):
    """Convolutions over a line of text, and then along it."""

    kind = "reader"
    channels: tuple[Count, Count, Count] = (32, 64, 128)
    width: Count = 192
    depth: Count = 2


@dataclass(frozen=True)
class Locator(Network):
    """A small U-Net, with a number of channels at each of five scales."""

    kind = "locator"
    channels: tuple[Count, Count, Count, Count, Count] = (16, 32, 48, 80, 112)


_NETWORKS: tuple[type[Network], ...] = (Timm, Tower, Conv, Perceptron, Reader, Locator)
NETWORKS = {network.kind: network for network in _NETWORKS}


@dataclass(frozen=True)
class Train:
    epochs: Positive | None = None
    """With none of `epochs`, `steps` and `time`, the length suits the size of the data."""
    steps: Count | tuple[Annotated[int, Ge(0)], ...] | None = None
    """A total, or the steps in each leg of the schedule, as a run with a time budget saves them."""
    steps_cut: Annotated[int, Ge(0)] = 0
    """With a list of `steps`: those that the last leg had left when time ran out, which shaped its learning rates."""
    time: str | float | None = None
    """A budget for the whole command, like 60s or 10m."""
    batch_size: Count = 32
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: Positive = 3e-3
    head_learning_rate: Positive | None = None
    """For the last layer. Default: `learning_rate`."""
    weight_decay: NonNegative = 0.01
    warmup: Annotated[float, Ge(0), Lt(1)] = 0.25
    """The share of the run in which the learning rate rises. It then falls in a line to zero."""
    label_smoothing: Dropout = 0.0
    class_weights: Literal["none", "sqrt", "balanced"] | dict[str, Positive] = "none"
    """Or a weight for each class. `sqrt` makes up for half of an imbalance, on a log scale."""
    min_precision: dict[str, Annotated[float, Gt(0), Le(1)]] = field(default_factory=dict)
    """Answer each of these classes only when sure enough to have this precision on the validation images."""
    patience: Count | None = 8
    """Stop after this many validations in a row that improve neither accuracy nor loss."""
    generated_validation: Count = 400
    """How many images to validate on from each generator."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 only where the hardware has it. The saved model never depends on the hardware."""
    seed: Annotated[int, Ge(0), Lt(2**63)] = 0
    max_unreadable: Share = 0.05
    cache_gigabytes: NonNegative = 16
    """The most disk space for decoded images."""
    cache_side: Count | None = None
    """Keep images for training with a shorter side of at least this. Default: as the views need."""
    half_on_disk: bool = False
    """Store the weights at half precision."""
    eight_bit: bool = False
    """Export a reader with convolutions on bytes, which are three times as fast. The saved model is what is scored."""
    head_only: bool = False
    """Leave a frozen tower out of the model folder. Its first use then fetches it."""

    def __post_init__(self) -> None:
        if self.epochs and self.steps:
            raise ValueError("give 'epochs' or 'steps', not both.")
        if isinstance(self.steps, tuple) and len(self.steps) == 1:
            object.__setattr__(self, "steps", self.steps[0])
        if self.steps is not None and not sum(self.steps if isinstance(self.steps, tuple) else [self.steps]):
            raise ValueError("'steps' must add up to 1 or more.")
        _ = self.seconds

    @property
    def seconds(self) -> float | None:
        return None if self.time is None else seconds(self.time)


@dataclass(frozen=True)
class Search:
    """What `tune` does. `train` passes over it."""

    method: Literal["tpe", "random", "grid"] = "tpe"
    trials: Count | None = None
    """Default: 20, unless there is a time budget."""
    metric: str = "accuracy"
    prune: bool = True
    space: dict[str, Any] = field(default_factory=dict)
    """For each dotted key, a list of choices or a range."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "space", dict(_dotted(self.space)))


def _dotted(space: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo the nesting that `--set` gives keys, and that a file may."""
    for key, value in space.items():
        if isinstance(value, Mapping) and value and not _is_range(value):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_range(value: Mapping[str, Any]) -> bool:
    # Ops, too, have settings named `low` and `factor`, but in a space those hold lists or ranges.
    return any(isinstance(value.get(key), str | int | float) for key in ("low", "high", "factor"))
