"""What each trial of a search tries, and how many there are."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler, PartialFixedSampler, RandomSampler, TPESampler

from imgml.errors import ImgmlError
from imgml.tune.space import Params, Space

UNTUNED = 1
"""The number of the trial that changes nothing."""
DEFAULT_TRIALS = 20
_RANDOM_BEFORE_TPE = 6
_LARGEST_UNBOUNDED_GRID = 500


@dataclass(frozen=True)
class Plan:
    space: Space

    @cached_property
    def trials(self) -> int | None:
        """None if only the clock ends the search."""
        search, timed = self.space.untuned.search, self.space.untuned.train.time is not None
        if search.method != "grid":
            return search.trials or (None if timed else DEFAULT_TRIALS)
        whole = self._grid_size + (self._untuned_on_grid is None)
        if whole > _LARGEST_UNBOUNDED_GRID and not (search.trials or timed):
            raise ImgmlError(f"this grid has {self._grid_size:,} points. Give --trials or --time, or a smaller space.")
        return min(whole, search.trials or whole)

    def keys(self, number: int) -> list[str]:
        return list(self.space.untuned_params if number == UNTUNED else self.space.dimensions)

    def sampler(self, number: int) -> BaseSampler:
        """Seeded for each trial, so that a resumed search goes on as it would have, and no two workers repeat."""
        config = self.space.untuned
        seed = int(np.random.default_rng([config.train.seed, number]).integers(2**32))
        if number != UNTUNED and config.search.method == "tpe":
            return TPESampler(seed=seed, n_startup_trials=_RANDOM_BEFORE_TPE)
        if number != UNTUNED and config.search.method == "random":
            return RandomSampler(seed)
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            fixed = self.space.untuned_params if number == UNTUNED else self._grid_point(number - UNTUNED)
            return PartialFixedSampler(fixed, RandomSampler(seed))

    @cached_property
    def _axes(self) -> dict[str, list[object]]:
        return {key: dimension.points for key, dimension in self.space.dimensions.items()}

    @property
    def _grid_size(self) -> int:
        return math.prod(map(len, self._axes.values()))

    @property
    def _untuned_on_grid(self) -> int | None:
        index = 0
        for key, points in reversed(self._axes.items()):
            if (param := self.space.dimensions[key].untuned) not in points:
                return None
            index = index * len(points) + points.index(param)
        return index

    def _grid_point(self, moves: int) -> Params:
        """Long strides that reach each point once, so that a search cut short has still seen all parts of the grid."""
        size = self._grid_size
        stride = next(stride for stride in count(round(0.618 * size)) if math.gcd(stride, size) == 1)
        index, point = ((self._untuned_on_grid or 0) + moves * stride) % size, {}
        for key, points in self._axes.items():
            index, position = divmod(index, len(points))
            point[key] = points[position]
        return point
