"""What scoring found, whether of one model or of one for each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from imgml.data.types import Example, Pixels, Sample
from imgml.inference.predictor import Predictor, as_row
from imgml.ops import Op, apply
from imgml.tasks import Answer, Outcome, Task
from imgml.tasks.base import Metrics, Row


@dataclass(frozen=True)
class Changes:
    """The ops that `--op` asks for. What they do to an image depends only on the seed and on that image."""

    ops: Sequence[Op]
    seed: int

    def __call__(self, image: Pixels, digest: str) -> Pixels:
        if not self.ops:
            return image
        return apply(self.ops, Example(image), np.random.default_rng([self.seed, int(digest, 16)])).image


@dataclass
class Scored:
    title: str
    task: Task
    load: Callable[[Sample], Pixels]
    """Gives an image again, as the model was shown it."""
    predictor: Predictor | None = None
    """None where no one model gave all the answers."""
    outcomes: list[Outcome] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """One for each outcome."""
    excluded: list[str] = field(default_factory=list)
    """The hash of each image that the model had seen."""
    unlabelled: int = 0
    model_labelled: int = 0
    unreadable: list[Row] = field(default_factory=list)
    histories: list[list[Row]] = field(default_factory=list)
    """The validations during each fold's training."""
    extra: Metrics = field(default_factory=dict)

    def add(self, sample: Sample, digest: str, answer: Answer, **more: object) -> None:
        self.outcomes.append(outcome := Outcome(sample, answer))
        truth = {"hash": digest, "truth": self.task.truth(sample), "right": self.task.is_right(outcome)}
        self.rows.append(as_row(sample.path, answer) | truth | more)
