"""Runs one trial: trains it, stops it early if it falls behind, and keeps the weights of the best so far."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from imgml.errors import ImgmlError
from imgml.fitting.checkpoint import read_checkpoint, write_checkpoint
from imgml.fitting.loop import Clock, Progress
from imgml.fitting.network_training import NetworkTraining
from imgml.fitting.training import Training
from imgml.models.config import Config
from imgml.tasks import Outcome
from imgml.tune.objective import Objective
from imgml.tune.plan import UNTUNED
from imgml.tune.space import Space
from imgml.tune.study import RUNGS, Attempt
from imgml.tune.trials import Trial
from imgml.tune.variants import varied

log = logging.getLogger(__name__)

BEST_WEIGHTS = "best.safetensors"
_TIMED_AT_STEP = 6
_MARGIN = 1.25
_TIE_BREAK = 1e-6


class _Pruned(Exception):
    pass


class _TooSlow(Exception):
    """At this pace, the trial's own schedule would not fit in its time."""


@dataclass(frozen=True)
class Runner:
    base: Training
    space: Space
    objective: Objective
    clock: Clock
    """The whole command's."""
    folder: Path

    def config_of(self, trial: Trial) -> Config:
        """What `train` needs to repeat the trial."""
        settings = {"train.time": None, "train.seed": trial.seed}
        settings |= {} if trial.number == UNTUNED else self.space.settings(trial.params)
        config = varied(self.space.untuned, settings)
        return (
            varied(config, {"train.steps": trial.steps, "train.steps_cut": trial.steps_cut}) if trial.steps else config
        )

    def run(self, attempt: Attempt, seconds: float, on_progress: Callable[[Progress], None]) -> Training | None:
        """Fill in the attempt's record, and return the model if it was trained to the end, in `seconds` at most."""
        began, training = time.monotonic(), None
        try:
            try:
                training = self._train(attempt, Clock(began), seconds, on_progress)
            except _TooSlow:
                shortened = Clock(began, min(seconds, time.monotonic() - began + self.clock.left))
                training = self._train(attempt, shortened, math.inf, on_progress)
        except _Pruned:
            attempt.record = replace(attempt.record, state="pruned")
        except Exception as error:  # Whatever these settings broke, the next may not.
            problem = str(error) if isinstance(error, ImgmlError) else f"{type(error).__name__}: {error}"
            attempt.record = replace(attempt.record, state="crashed", score=None, error=problem.partition("\n")[0])
        attempt.record = replace(attempt.record, seconds=time.monotonic() - began)
        return training

    def _train(
        self, attempt: Attempt, clock: Clock, seconds: float, on_progress: Callable[[Progress], None]
    ) -> Training:
        training = self._start(attempt.record)
        in_steps = isinstance(training, NetworkTraining)
        rungs = list(range(len(RUNGS))) if in_steps and self.space.untuned.search.prune else []

        def watch(progress: Progress) -> None:
            on_progress(progress)
            if self.clock.left <= 0 and not clock.budget:
                attempt.record = replace(attempt.record, done=progress.done, error="the time ran out")
                raise _Pruned
            if in_steps and progress.step == _TIMED_AT_STEP and clock.spent + _MARGIN * progress.seconds_left > seconds:
                raise _TooSlow
            may_start_over = seconds < math.inf and progress.step < _TIMED_AT_STEP
            if rungs and not may_start_over and progress.done >= RUNGS[rungs[0]]:
                assert isinstance(training, NetworkTraining)
                self._compare(attempt, rungs.pop(0), training.learner.validate())

        outcomes = training.fit(clock, watch)
        if (finished := self._scored(attempt.record, outcomes)).score is None:
            raise ImgmlError(f"{self.objective.metric} cannot be measured on the validation images.")
        if isinstance(training, NetworkTraining) and clock.budget:
            finished = replace(finished, steps=training.state.legs, steps_cut=training.state.steps_cut)
        jackknife = self.objective.jackknife(training.task, outcomes)
        attempt.record = replace(finished, state="finished", done=1.0, jackknife=jackknife)
        return training

    def _compare(self, attempt: Attempt, rung: int, outcomes: Sequence[Outcome]) -> None:
        record = attempt.record = replace(self._scored(attempt.record, outcomes), done=RUNGS[rung])
        if record.score is None or record.loss is None:
            return
        # On few images many trials get the same score, and none of those would ever be pruned.
        value = record.score - self.objective.sign * _TIE_BREAK * record.loss
        if attempt.is_outranked(rung, value) and record.number != UNTUNED:
            raise _Pruned

    def _scored(self, trial: Trial, outcomes: Sequence[Outcome]) -> Trial:
        task = self.base.task
        return replace(trial, score=self.objective.measure(task, outcomes), loss=task.validation_loss(outcomes))

    def _start(self, trial: Trial) -> Training:
        config, corpus = self.config_of(trial), self.base.corpus
        return self.base.again(config, corpus.split(config, corpus.train, corpus.val))

    def keep(self, trial: Trial, training: Training) -> None:
        if isinstance(training, NetworkTraining):
            training.state.config = self.config_of(trial).raw(self.folder)
            write_checkpoint(self.folder / BEST_WEIGHTS, training.state, training.learner.pack())

    def model_of(self, trial: Trial) -> Training:
        """With its weights if they were kept here. Fitting it then takes no steps, and otherwise repeats the trial."""
        training = self._start(trial)
        if isinstance(training, NetworkTraining):
            with suppress(ImgmlError):  # There are none, or they are damaged.
                state, arrays = read_checkpoint(self.folder / BEST_WEIGHTS)
                if state.config == self.config_of(trial).raw(self.folder):
                    training.restore(state, arrays)
            if not training.state.finished:
                log.info("training trial %s again, as its weights are not in this folder", trial.number)
        return training
