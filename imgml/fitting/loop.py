"""The training loop. It exports nothing, so trials and folds are cheap."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from imgml.fitting.batches import Batches
from imgml.fitting.checkpoint import State, write_checkpoint
from imgml.fitting.corpus import Corpus
from imgml.fitting.schedule import LEGS, planned_legs, rate_factor
from imgml.fitting.team import ALONE, Team
from imgml.inference.scoring import accuracy, is_clearly_below
from imgml.models.config import Config
from imgml.parallel import cores
from imgml.tasks import Outcome, Task

if TYPE_CHECKING:
    from imgml.fitting.learner import Learner

_CHECKPOINT_SECONDS = 20
_FIRST_LEG_STEPS = 4
_TRAINED_TO_VALIDATED = 8
"""Validate only after training on this many times as many images, which keeps it to a twentieth of the time."""


@dataclass(frozen=True)
class Progress:
    done: float
    """The share of the schedule, 0 to 1."""
    step: int
    loss: float
    val_accuracy: float | None
    seconds_left: float


@dataclass
class Clock:
    started: float
    """By `time.monotonic`, moved back by what earlier commands spent on this run."""
    budget: float | None = None
    reserve: float = 0.0
    """Seconds to keep for the work that follows training."""

    @property
    def spent(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return math.inf if self.budget is None else self.budget - self.reserve - self.spent


@dataclass
class Fit:
    learner: "Learner"
    config: Config
    task: Task
    corpus: Corpus
    state: State
    clock: Clock
    checkpoint: Path | None = None
    on_progress: Callable[[Progress], None] = lambda progress: None
    team: Team = ALONE

    _loss: float = field(default=math.nan, init=False)
    _step_seconds: float = field(default=0.0, init=False)
    _saved_at: float = field(default=-math.inf, init=False)
    _outcomes: list[Outcome] | None = field(default=None, init=False)

    def run(self) -> list[Outcome]:
        """Train, leave the best weights in the network, and return their outcomes on the validation images."""
        state, plan = self.state, planned_legs(self.config.train, len(self.corpus.train))
        legs = len(plan) if plan else LEGS
        # On a CPU the network keeps every core busy, and a thread that prepares batches only gets in its way.
        workers = 0 if self.learner.device.type == "cpu" and cores() < 8 else max(2, cores() // 4)
        batches = Batches(self.corpus.feeds, self.config, self.task).starting_at(state.step, workers, self.team)
        with closing(batches), _deferred_interrupt() as interrupted:
            while not state.finished:
                if state.step == sum(state.legs):
                    state.legs.append(self.team.leaders(self._steps_of_next_leg(plan, legs)))
                steps, began, first = state.legs[-1], time.monotonic(), state.step
                is_last = isinstance(self.config.train.steps, tuple) and sum(state.legs) == sum(plan or ())
                cut = self.config.train.steps_cut if is_last else 0
                while (to_go := sum(state.legs) - state.step) and (self._goes_on(interrupted()) or not state.step):
                    done = (len(state.legs) - (to_go + cut - 0.5) / (steps + cut)) / legs
                    loss = self.learner.step(state.step, next(batches), rate_factor(done, self.config.train.warmup))
                    state.step += 1
                    if math.isnan(self._loss):
                        began, first = time.monotonic(), state.step  # The first step is slow: it warms caches up.
                    else:
                        self._step_seconds = (time.monotonic() - began) / (state.step - first)
                    self._report(done, loss, plan)
                state.legs[-1] -= to_go
                state.steps_cut = to_go if state.legs[-1] else 0
                self._end_leg(last=len(state.legs) == legs or to_go > 0 or any(self.team.means(self.clock.left <= 0)))
            state.legs += [0] * (legs - len(state.legs))
            self._goes_on(interrupted())
        if state.kept_step not in (None, state.step):
            self.learner.restore_kept_weights()
            self._outcomes = None
        return self.learner.validate() if self._outcomes is None else self._outcomes

    def _steps_of_next_leg(self, plan: list[int] | None, legs: int) -> int:
        begun = len(self.state.legs)
        affordable = math.inf
        if self.clock.budget is not None:
            affordable = _FIRST_LEG_STEPS
            if self._step_seconds:
                with_validation = self._step_seconds * 1.04
                affordable = max(1, int(self.clock.left / with_validation / (legs - begun) + 0.5))
        return int(min(affordable, plan[begun] if plan else math.inf))

    def _end_leg(self, last: bool) -> None:
        state, val = self.state, self.corpus.val
        since = state.step - (state.history[-1]["step"] if state.history else 0)
        state.finished = last
        if not val or not since:
            return
        if not last and since * self.config.train.batch_size < _TRAINED_TO_VALIDATED * len(val):
            return
        self._outcomes = self.learner.validate()
        right, loss = accuracy(self.task, self._outcomes), self.task.validation_loss(self._outcomes)
        best = max((row["val_accuracy"] for row in state.history), default=-1)
        improved = right > best or loss < min(row["val_loss"] for row in state.history) - 1e-3
        state.stale = 0 if improved else state.stale + 1
        state.history.append({"step": state.step, "loss": self._loss, "val_loss": loss, "val_accuracy": right})
        # Later weights have had more training, so they win unless they are worse by more than noise.
        if not is_clearly_below(right, max(best, 0), len(val)):
            self.learner.keep_weights()
            state.kept_step = state.step
        if self.config.train.patience and state.stale >= self.config.train.patience:
            state.finished = True

    def _report(self, done: float, loss: float, plan: list[int] | None) -> None:
        self._outcomes = None
        self._loss = loss if math.isnan(self._loss) else 0.9 * self._loss + 0.1 * loss
        by_plan = (sum(plan) - self.state.step) * self._step_seconds if plan else math.inf
        score = self.state.history[-1]["val_accuracy"] if self.state.history else None
        self.on_progress(Progress(done, self.state.step, self._loss, score, max(0, min(by_plan, self.clock.left))))

    def _goes_on(self, interrupted: bool) -> bool:
        """Save a checkpoint if one is due, and say whether there is time left. What stops one process stops all."""
        stop, late = self.team.means(interrupted, self.clock.left <= 0)
        if self.checkpoint and (stop or time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS):
            self.state.seconds = self.clock.spent
            write_checkpoint(self.checkpoint, self.state, self.learner.pack())
            self._saved_at = time.monotonic()
        if stop:
            raise KeyboardInterrupt
        return not late


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold Ctrl-C, or a CI runner's SIGTERM, until the step is whole. A second one acts at once."""
    asked = threading.Event()

    def handle(*_: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield asked.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
