"""An Optuna study that any number of workers fill, and that outlives any of them.

Workers never talk to each other. Each takes the lowest trial number that nobody holds, and shows that it is alive by
counting in the trial's record. The others time that count on their own clocks, so clocks need not agree.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from itertools import count, islice
from typing import Any

import optuna
from optuna.exceptions import OptunaError, UpdateFinishedTrialError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from imgml.errors import ImgmlError
from imgml.tune.notes import FORMAT_VERSION, check_format
from imgml.tune.plan import UNTUNED, Plan
from imgml.tune.trials import GIVEN_UP, Trial

BEAT_SECONDS = 3.0
LOST_AFTER_SECONDS = 30.0

RUNGS = (0.15, 0.3, 0.5)
"""The shares of their schedules at which trials are compared."""
_ONE_GOES_ON_IN = 4
_OURS, _BEAT = "imgml", "beat"
_ENDS = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


@dataclass
class Attempt:
    """A trial that this worker is running. Its `record` is stored when it ends."""

    record: Trial
    _trial: optuna.Trial

    def is_outranked(self, rung: int, value: float) -> bool:
        self._trial.report(value, step=_ONE_GOES_ON_IN**rung)  # The steps at which Optuna's pruner has its rungs.
        return self._trial.should_prune()


class Study:
    def __init__(self, database: RDBStorage, name: str, definition: dict[str, Any], sign: int, shared: bool) -> None:
        self._study = optuna.create_study(
            storage=database,
            study_name=name,
            direction="maximize" if sign > 0 else "minimize",
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=_ONE_GOES_ON_IN),
            load_if_exists=True,
        )
        self._database, self._id, self.shared = database, database.get_study_id_from_name(name), shared
        self._last_beats: dict[int, tuple[int | None, float]] = {}
        self._agree(name, definition)

    def _agree(self, name: str, definition: dict[str, Any]) -> None:
        if not self._study.trials and _OURS not in self._study.user_attrs:
            self._study.set_user_attr(_OURS, {"format": FORMAT_VERSION, "definition": definition})
        way_out = "To begin another in the same storage, name it with --study."
        if not (stored := self._study.user_attrs.get(_OURS)):
            raise ImgmlError(f"the study '{name}' is not one of imgml's. {way_out}")
        check_format(stored["format"], f"the study '{name}'")
        # Only the stored keys count: a later release may have settings that the study's own did not.
        for key, value in stored["definition"].items():
            if definition.get(key) != value:
                raise ImgmlError(f"the study '{name}' began with other settings for '{key}'. {way_out}")

    def trials(self) -> list[Trial]:
        records = filter(None, map(_record, self._study.get_trials(deepcopy=False)))
        return sorted(records, key=lambda trial: trial.number)

    def give_up_on_the_dead(self) -> bool:
        """Free the numbers of trials whose workers have died. Returns whether any trial is still running."""
        running = self._study.get_trials(deepcopy=False, states=[TrialState.RUNNING])
        dead = [trial for trial in running if self._is_dead(trial)]
        for trial in dead:
            its_id = self._database.get_trial_id_from_study_id_trial_number(self._id, trial.number)
            with suppress(UpdateFinishedTrialError):  # Another worker got there first.
                if (record := _record(trial)) and self._was_lost_before(record):
                    crashed = replace(record, state="crashed", error="its process died twice, perhaps for memory")
                    self._database.set_trial_user_attr(its_id, _OURS, asdict(crashed))
                self._database.set_trial_state_values(its_id, TrialState.FAIL)
        return len(dead) < len(running)

    def _is_dead(self, trial: FrozenTrial) -> bool:
        if not self.shared:
            return True  # We hold the folder's lock, so no other process has this study.
        beat = trial.user_attrs.get(_BEAT)
        if trial.number not in self._last_beats or self._last_beats[trial.number][0] != beat:
            self._last_beats[trial.number] = beat, time.monotonic()
        return time.monotonic() - self._last_beats[trial.number][1] > LOST_AFTER_SECONDS

    def _was_lost_before(self, record: Trial) -> bool:
        """Settings that kill their worker must not kill every worker in turn."""
        same = [trial for trial in self.trials() if (trial.number, trial.params) == (record.number, record.params)]
        return record.number != UNTUNED and any(trial.state == "lost" for trial in same)

    @contextmanager
    def attempt(self, plan: Plan) -> Iterator[Attempt | None]:
        """The next trial, or None if every one of the plan's is taken."""
        if plan.trials and _free_number(self._study.get_trials(deepcopy=False)) > plan.trials:
            yield None
            return
        trial = self._study.ask()
        number = _free_number(
            [other for other in self._study.get_trials(deepcopy=False) if other.number < trial.number]
        )
        if plan.trials and number > plan.trials:  # Another worker asked for the last one at the same moment.
            self._study.tell(trial, state=TrialState.FAIL)
            yield None
            return
        self._study.sampler = plan.sampler(number)
        params = {key: plan.space.dimensions[key].suggested(trial, key) for key in plan.keys(number)}
        attempt = Attempt(Trial(number, params=params, seed=plan.space.untuned.train.seed), trial)
        trial.set_user_attr(_OURS, asdict(attempt.record))
        try:
            with self._beating(trial):
                yield attempt
        finally:
            self._end(trial, attempt.record)

    def _end(self, trial: optuna.Trial, record: Trial) -> None:
        record = replace(record, state="interrupted") if record.state == "running" else record
        with suppress(UpdateFinishedTrialError):  # This machine slept, and the others gave it up for dead.
            trial.set_user_attr(_OURS, asdict(record))
            value = record.score if record.state == "finished" else None
            self._study.tell(trial, value, _ENDS.get(record.state, TrialState.FAIL), skip_if_finished=True)

    @contextmanager
    def _beating(self, trial: optuna.Trial) -> Iterator[None]:
        ended = threading.Event()

        def beat() -> None:
            for beats in count():
                if not self.shared or ended.wait(BEAT_SECONDS):
                    return
                with suppress(OptunaError, SQLAlchemyError):  # If it lasts, the trial's own next write reports it.
                    trial.set_user_attr(_BEAT, beats)

        (heart := threading.Thread(target=beat, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            heart.join()


def _record(trial: FrozenTrial) -> Trial | None:
    if not (stored := trial.user_attrs.get(_OURS)):
        return None
    record = Trial(**{field.name: stored[field.name] for field in fields(Trial) if field.name in stored})
    return replace(record, state="lost") if record.state == "running" and trial.state.is_finished() else record


def _free_number(earlier: Sequence[FrozenTrial]) -> int:
    """The lowest that is not held, after one for each trial that was asked for just now and has yet to take its own."""
    held = {record.number for record in map(_record, earlier) if record and record.state not in GIVEN_UP}
    undecided = sum(trial.state == TrialState.RUNNING and _OURS not in trial.user_attrs for trial in earlier)
    return next(islice((number for number in count(UNTUNED) if number not in held), undecided, None))
