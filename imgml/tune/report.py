"""The page that shows a search's trials, and which settings mattered."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from optuna.distributions import CategoricalDistribution

from imgml.reports.charts import Axis, Chart, Point, Series
from imgml.reports.page import write_page
from imgml.tune.objective import Objective
from imgml.tune.space import Dimension, Space
from imgml.tune.trials import Trial, conclusion, winner

_FEWEST_FOR_IMPORTANCE = 4


def write_report(file: Path, name: str, trials: Sequence[Trial], space: Space, objective: Objective) -> None:
    scored = [trial for trial in trials if trial.score is not None]
    scores = Axis.around(str(objective.metric), (trial.score or 0.0 for trial in scored), objective.is_share)
    shares = importance(scored, space, objective)
    keys = list(shares or space.dimensions)
    write_page(
        file,
        "tune/report.html",
        title=f"Tuning {name}",
        conclusion=conclusion(trials, objective),
        objective=objective,
        method=space.untuned.search.method,
        trials=trials,
        best=winner(trials, objective),
        keys=keys,
        importance=shares,
        history=_history(scored, scores, objective),
        charts=[_effect(key, space.dimensions[key], scored, scores) for key in keys],
    )


def importance(scored: Sequence[Trial], space: Space, objective: Objective) -> dict[str, float]:
    """Each setting's share in explaining how the trials ranked, largest first, by a forest of randomised trees.

    Optuna's own measures use only finished trials, and pruning leaves few. A rank can place pruned ones as well.
    """
    trials = [trial for trial in scored if trial.params.keys() == space.dimensions.keys()]
    merits = [(trial.state == "finished", trial.done, objective.sign * (trial.score or 0)) for trial in trials]
    if len(trials) < _FEWEST_FOR_IMPORTANCE or len({trial.score for trial in trials}) == 1:
        return {}
    from sklearn.ensemble import ExtraTreesRegressor

    features = [[_position(own, trial.params[key]) for key, own in space.dimensions.items()] for trial in trials]
    ranks = list(map(sorted(merits).index, merits))
    forest = ExtraTreesRegressor(100, max_depth=4, random_state=0).fit(features, ranks)
    shares = dict(zip(space.dimensions, forest.feature_importances_.tolist(), strict=True))
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _position(dimension: Dimension, param: float | str) -> float:
    position = dimension.distribution.to_internal_repr(param)
    return float(np.log(position)) if getattr(dimension.distribution, "log", False) else position


def _history(scored: Sequence[Trial], scores: Axis, objective: Objective) -> Chart:
    finished, pruned = _by_state(scored, {trial.number: trial.number for trial in scored})
    records = accumulate((score for _, score in finished.points), max if objective.sign > 0 else min)
    best = Series(
        "best so far", [(n, record) for (n, _), record in zip(finished.points, records, strict=True)], "guide"
    )
    return Chart("Scores", Axis.around("trial", [0, *(t.number for t in scored)]), scores, [best, finished, pruned])


def _effect(key: str, dimension: Dimension, scored: Sequence[Trial], scores: Axis) -> Chart:
    if isinstance(own := dimension.distribution, CategoricalDistribution):
        axis = Axis.choices("", list(map(str, own.choices)))
    else:
        axis = Axis.around("", dimension.extremes, log=getattr(own, "log", False))
    across = {trial.number: own.to_internal_repr(trial.params[key]) for trial in scored if key in trial.params}
    return Chart(key, axis, scores, _by_state(scored, across))


def _by_state(scored: Sequence[Trial], across: dict[int, float]) -> tuple[Series, Series]:
    def points(state: str) -> list[Point]:
        return [(across[t.number], t.score or 0) for t in scored if t.state == state and t.number in across]

    return Series("finished", points("finished"), "dots"), Series("pruned", points("pruned"), "rings")
