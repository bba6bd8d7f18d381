"""Runs trials until the search has had all of them, or all of its time."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from imgml.fitting.loop import Progress
from imgml.tune.objective import Objective
from imgml.tune.plan import Plan
from imgml.tune.runner import Runner
from imgml.tune.study import Attempt, Study
from imgml.tune.trials import Trial, best_of

_MOST_CRASHES = 10
"""If this many trials crash before any is scored, it is not their settings."""
_TRIALS_IN_A_BUDGET = 5
_WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Standing:
    """How a search is going."""

    trials: Sequence[Trial]
    """Every worker's, by number."""
    total: int | None
    objective: Objective
    running: tuple[int, Progress] | None = None
    """The number of this worker's trial, and how that is going."""
    ended: bool = False


@dataclass
class Search:
    study: Study
    plan: Plan
    runner: Runner
    on_progress: Callable[[Standing], None]

    def run(self) -> list[Trial]:
        to_save = self.runner.clock.reserve
        while self._goes_on(to_save):
            pass
        self.on_progress(Standing(trials := self.study.trials(), self.plan.trials, self.runner.objective, ended=True))
        return trials

    def _goes_on(self, to_save: float) -> bool:
        """Run a trial, or wait a little for other workers' last ones, which have to be run here if those die."""
        clock, others_were_running = self.runner.clock, self.study.give_up_on_the_dead()
        self._show(trials := self.study.trials())
        durations = [trial.seconds for trial in trials if trial.state == "finished"]
        # The best may be another worker's, which has to be trained again here.
        clock.reserve = to_save + (1.2 * max(durations, default=0) if self.study.shared else 0)
        if clock.left <= min(durations, default=0) or _only_crashes(trials):
            return False
        with self.study.attempt(self.plan) as attempt:
            if attempt:
                self._try(attempt, self._seconds_for_a_trial(any_finished=bool(durations)))
                return True
        if others_are_running := others_were_running or self.study.give_up_on_the_dead():
            time.sleep(_WAIT_SECONDS)
        return others_are_running

    def _try(self, attempt: Attempt, seconds: float) -> None:
        trials, number = self.study.trials(), attempt.record.number
        training = self.runner.run(attempt, seconds, lambda progress: self._show(trials, (number, progress)))
        if training and best_of([*self.study.trials(), attempt.record], self.runner.objective) is attempt.record:
            self.runner.keep(attempt.record, training)

    def _seconds_for_a_trial(self, any_finished: bool) -> float:
        """A length that the config leaves open is cut to leave time for other trials. The first has to finish."""
        clock, train = self.runner.clock, self.plan.space.untuned.train
        length_is_open = not (
            train.epochs or train.steps or {"train.epochs", "train.steps"} & {*self.plan.space.dimensions}
        )
        share = clock.budget / _TRIALS_IN_A_BUDGET if clock.budget and length_is_open else math.inf
        return share if any_finished else min(share, clock.left)

    def _show(self, trials: Sequence[Trial], running: tuple[int, Progress] | None = None) -> None:
        self.on_progress(Standing(trials, self.plan.trials, self.runner.objective, running))


def _only_crashes(trials: Sequence[Trial]) -> bool:
    return sum(trial.state == "crashed" for trial in trials) >= _MOST_CRASHES and all(t.score is None for t in trials)
