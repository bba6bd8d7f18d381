"""Training batches. Each depends only on the seed and its step, so a resumed run sees the same ones."""

import functools
import itertools
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgml.data.types import Example, Pixels
from imgml.errors import ImgmlError
from imgml.fitting.corpus import Feed
from imgml.fitting.team import Team
from imgml.models.config import Config
from imgml.ops import apply
from imgml.parallel import ordered_map
from imgml.tasks import Task

# Examples are drawn for several batches at once and sorted by width, so that little of a batch is padding.
_BATCHES_A_DRAW = 4


class Batch(NamedTuple):
    images: Pixels
    targets: NDArray[Any]
    weight: float = 1.0
    """What to multiply its loss by, so that the mean over parts of unequal size is the whole batch's."""

    def part(self, rank: int, parts: int) -> "Batch":
        if rank >= len(self.images):  # Every process has to take every step, if only to add nothing.
            return Batch(self.images[:1], self.targets[:1], 0)
        images, targets = self.images[rank::parts], self.targets[rank::parts]
        return Batch(images.copy(), targets.copy(), parts * len(images) / len(self.images))


@dataclass(frozen=True)
class Batches:
    feeds: Sequence[Feed]
    config: Config
    task: Task

    def starting_at(self, step: int, workers: int, team: Team) -> Generator[Batch, None, None]:
        first, skipped = divmod(step, _BATCHES_A_DRAW)
        draws = itertools.count(first + team.rank, team.size)
        groups = ordered_map(self._draw, draws, workers, ahead=1) if workers else map(self._draw, draws)
        yield from itertools.islice(itertools.chain.from_iterable(team.dealt(groups)), skipped, None)

    def _draw(self, number: int) -> list[Batch]:
        rng = np.random.default_rng([self.config.train.seed, 0, number])
        examples = [view for example in self._examples(number, rng) for view in self._views(example, rng)]
        if not examples:
            raise ImgmlError(f"the '{self.config.views.kind}' views find nothing to learn from in these images.")
        rng.shuffle(examples)
        examples.sort(key=lambda example: example.image.shape[1])
        examples *= math.ceil(_BATCHES_A_DRAW / len(examples))
        edges = np.linspace(0, len(examples), _BATCHES_A_DRAW + 1).astype(int)
        groups = [examples[edges[i] : edges[i + 1]] for i in rng.permutation(_BATCHES_A_DRAW)]
        return [Batch(self.config.views.stack([e.image for e in group]), self.task.targets(group)) for group in groups]

    def _examples(self, number: int, rng: np.random.Generator) -> Generator[Example, None, None]:
        total_weight = sum(feed.weight for feed in self.feeds)
        for which, feed in enumerate(self.feeds):
            quota = _BATCHES_A_DRAW * self.config.train.batch_size * feed.weight / total_weight
            for position in range(math.ceil(number * quota), math.ceil((number + 1) * quota)):
                index = position
                if feed.size:
                    epoch, place = divmod(position, feed.size)
                    index = int(_shuffled(feed.size, self.config.train.seed, which, epoch)[place])
                yield feed.source.example(index, rng)

    def _views(self, example: Example, rng: np.random.Generator) -> list[Example]:
        return self.config.views.for_training(apply(self.config.ops, example, rng), rng)


@functools.lru_cache(maxsize=32)
def _shuffled(size: int, seed: int, feed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 1, feed, epoch]).permutation(size)
