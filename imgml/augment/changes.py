"""Which ops a copy goes through, and with which random choices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from imgml.data.types import Example, PathLike, Sample
from imgml.errors import ImgmlError
from imgml.ops import Op, apply, parse_ops

# These leave any label true: nothing is mirrored, recoloured or cut away.
_GENTLE = ("rotate:degrees=5", "stretch:factor=1.15", "brightness:amount=0.15")
_MOST_DRAWS = 20


@dataclass(frozen=True)
class Changes:
    ops: Sequence[Op]
    seed: int
    labels_are_classes: bool | None = None
    """Known only if a config names the task."""

    @classmethod
    def of(cls, ops: Iterable[str], config: PathLike | None, seed: int) -> Self:
        """The config's ops, and then `ops`."""
        given = parse_ops(ops)
        if not config:
            return cls(given or parse_ops(_GENTLE), seed)
        from imgml.models.layers import Request
        from imgml.tasks import TASKS

        resolved = Request(Path(config), {}).resolve()
        if not (resolved.ops or given):
            raise ImgmlError(f"{config} has no ops. Add some to it, or pass --op.")
        return cls([*resolved.ops, *given], seed, TASKS[resolved.task].by_class)

    def has_classes(self, samples: Sequence[Sample]) -> bool:
        """Classes repeat. A reader's strings hardly do, and as classes of one they could never be held out."""
        if self.labels_are_classes is not None:
            return self.labels_are_classes
        return len({sample.label for sample in samples}) <= max(2, len(samples) / 2)

    def copy(self, source: Example, digest: str, number: int) -> Example:
        """It depends on the image and the seed alone. A draw in which no op fired is made again."""
        rng = np.random.default_rng([self.seed, int(digest, 16), number])
        draws = (apply(self.ops, source, rng) for _ in range(_MOST_DRAWS))
        return next((example for example in draws if example is not source), source)
