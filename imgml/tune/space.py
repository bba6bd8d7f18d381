"""The settings that a search may change, and the values that each may take."""

import json
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
import optuna
from annotated_types import Gt
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from imgml.errors import ImgmlError, listed
from imgml.models.config import NO_MODEL, Config
from imgml.models.layers import Request
from imgml.models.sections import GeneratorSection, Tower
from imgml.settings import Positive, build
from imgml.tune.variants import as_raw, value_of, varied

log = logging.getLogger(__name__)
Params = dict[str, Any]
"""A point of the space as Optuna stores it: numbers, and the names of choices."""

_GRID_POINTS = 3
_ANY_SIDE = 100_000
_FIXED = ("model", "task", "classes", "data", "search")
_FIXED_IN_TRAIN = ("time", "generated_validation", "max_unreadable", "cache_gigabytes", "cache_side", "min_precision")


@dataclass(frozen=True)
class Range:
    low: float | None = None
    high: float | None = None
    log: bool = False
    step: Positive | None = None
    factor: Annotated[float, Gt(1)] | None = None
    """From the untuned value divided by this to it multiplied by this, on a log scale."""

    def __post_init__(self) -> None:
        if self.factor:
            if (self.low, self.high, self.step) != (None, None, None):
                raise ValueError("give 'factor' alone, or 'low' and 'high'.")
        elif self.low is None or self.high is None or not -math.inf < self.low < self.high < math.inf:
            raise ValueError("a range needs a 'low' and a greater 'high'.")
        elif self.log and (self.low <= 0 or self.step):
            raise ValueError("a range with 'log' needs a 'low' above 0, and no 'step'.")


@dataclass(frozen=True)
class Dimension:
    distribution: BaseDistribution
    extremes: list[Any]
    """Each choice, or both ends of the range."""
    untuned: Any
    """The untuned config's value as a param, or None if it lies outside."""

    @classmethod
    def parse(cls, config: Config, key: str, spec: Any) -> Self:
        try:
            _refuse_fixed(config, key)
            if isinstance(spec, Mapping):
                return cls._of_range(config, key, build(Range, spec, key))
            choices = list(spec) if isinstance(spec, list | tuple) else [part.strip() for part in str(spec).split(",")]
            return cls._of_choices(config, key, choices)
        except ImgmlError as error:
            raise ImgmlError(f"cannot search '{key}': {error}") from None

    @classmethod
    def _of_choices(cls, config: Config, key: str, choices: list[Any]) -> Self:
        by_name = {
            choice if isinstance(choice, str) else json.dumps(choice).replace('"', ""): choice for choice in choices
        }
        if not by_name:
            raise ImgmlError("its list of choices is empty.")
        same = [name for name, choice in by_name.items() if varied(config, {key: choice}) == config]
        return cls(CategoricalDistribution(list(by_name)), list(by_name.values()), next(iter(same), None))

    @classmethod
    def _of_range(cls, config: Config, key: str, span: Range) -> Self:
        now = value_of(config, key)
        if not span.factor:
            low, high = span.low, span.high
        elif isinstance(now, int | float) and now > 0:
            low, high = now / span.factor, now * span.factor
            low, high = (max(1, round(low)), math.ceil(high)) if isinstance(now, int) else (low, high)
        else:
            raise ImgmlError("'factor' needs an untuned value above 0. Give 'low' and 'high'.")
        low, high = (value_of(varied(config, {key: end}), key) for end in (low, high))  # Now of the setting's own type.
        if not isinstance(low, int | float) or not isinstance(high, int | float):
            raise ImgmlError("it is not a number. Give a list of choices.")
        on_log = span.log or bool(span.factor)
        distribution: BaseDistribution
        if isinstance(low, int):
            distribution = IntDistribution(low, int(high), on_log, math.ceil(span.step or 1))
        else:
            distribution = FloatDistribution(low, high, on_log, span.step)
        inside = isinstance(now, int | float) and low <= now <= high
        if inside and span.step:
            inside = math.isclose(steps := (now - low) / span.step, round(steps), abs_tol=1e-9)
        return cls(distribution, [low, high], now if inside else None)

    def suggested(self, trial: optuna.Trial, key: str) -> Any:
        if isinstance(own := self.distribution, CategoricalDistribution):
            return trial.suggest_categorical(key, own.choices)
        if isinstance(own, IntDistribution):
            return trial.suggest_int(key, own.low, own.high, step=own.step, log=own.log)
        assert isinstance(own, FloatDistribution)
        return trial.suggest_float(key, own.low, own.high, step=own.step, log=own.log)

    def setting(self, param: Any) -> Any:
        if isinstance(self.distribution, CategoricalDistribution):
            return self.extremes[self.distribution.choices.index(param)]
        return param

    @property
    def points(self) -> list[Any]:
        """Its values on a grid."""
        if isinstance(own := self.distribution, CategoricalDistribution):
            return list(own.choices)
        assert isinstance(own, IntDistribution | FloatDistribution)
        count = _GRID_POINTS if own.log or not own.step else round((own.high - own.low) / own.step) + 1
        points = (np.geomspace if own.log else np.linspace)(own.low, own.high, count).tolist()
        if isinstance(own, IntDistribution):
            return sorted(set(map(round, points)))
        return [min(max(float(f"{point:.12g}"), own.low), own.high) for point in points]


@dataclass(frozen=True)
class Space:
    untuned: Config
    dimensions: dict[str, Dimension]

    @classmethod
    def of(cls, config: Config) -> Self:
        """If trials would decode images at different sizes, all take the largest, and so share one decoding."""
        config = Config.parse(as_raw(config))  # Its paths are then spelt as its variants' are, and compare equal.
        dimensions = {key: Dimension.parse(config, key, spec) for key, spec in config.search.space.items()}
        sides = {config.views.decode_side}
        for key, dimension in dimensions.items():
            for other in (varied(config, {key: value}) for value in dimension.extremes):
                _refuse_other_start(config, other, key)
                sides.add(other.views.decode_side)
        if len(sides) > 1 and not config.train.cache_side:
            config = varied(config, {"train.cache_side": max(side or _ANY_SIDE for side in sides)})
        return cls(config, dimensions)

    @property
    def untuned_params(self) -> Params:
        return {key: own.untuned for key, own in self.dimensions.items() if own.untuned is not None}

    def settings(self, params: Params) -> dict[str, Any]:
        return {key: self.dimensions[key].setting(param) for key, param in params.items()}


def settled(config: Config, request: Request) -> Config:
    """With a space that leaves out what `--set` pins and, if it is a default one, what this config does not have."""
    space = dict(config.search.space)
    if not request.gives("search.space"):
        space = {key: spec for key, spec in space.items() if _applies(config, key, spec)}
    if not request.flags_give("search.space") and (pinned := [key for key in space if request.flags_give(key)]):
        log.info("not searching %s: --set gives %s", listed(pinned, most=10), "it" if len(pinned) == 1 else "them")
        space = {key: spec for key, spec in space.items() if key not in pinned}
    if not space:
        raise ImgmlError("there is nothing to search. Give one like --set 'search.space.train.batch_size=[16, 32]'")
    return replace(config, search=replace(config.search, space=space))


def _applies(config: Config, key: str, spec: Any) -> bool:
    if config.init == "random" and key.startswith(("rehearse.", "network.freeze")):
        return False  # There is nothing to keep.
    value = value_of(config, key)
    return bool(value) if isinstance(spec, Mapping) and "factor" in spec else value is not None


def _refuse_fixed(config: Config, key: str) -> None:
    fixed = [*_FIXED, *(f"train.{name}" for name in _FIXED_IN_TRAIN)]
    if any(isinstance(source, GeneratorSection) for source in config.data):
        fixed.append("train.seed")  # It makes the validation images.
    is_weight = key.startswith("data.") and key.endswith(".weight")
    if not is_weight and any(f"{key}.".startswith(f"{name}.") for name in fixed):
        raise ImgmlError(
            "all trials share it, so that their scores can be compared. Set it, and run a search for each."
        )


def _refuse_other_start(config: Config, other: Config, key: str) -> None:
    def tower(own: Config) -> object:
        return isinstance(own.network, Tower) and (own.network.backbone, own.network.merge, own.views)

    if tower(config) != tower(other):
        raise ImgmlError(f"cannot search '{key}': all trials share one tower. Run a search for each.")
    # Which images may be validated on depends on which the starting model has seen.
    if config.init != other.init and not {config.init, other.init} <= set(NO_MODEL):
        raise ImgmlError(
            f"cannot search '{key}': trials would start from both '{config.init}' and '{other.init}'. "
            "Run a search for each, or start all afresh with --set init=random"
        )
