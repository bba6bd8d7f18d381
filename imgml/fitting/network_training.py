"""The `Training` of a network, in steps."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch

from imgml.data.survey import Record
from imgml.data.types import Pixels
from imgml.errors import ImgmlError, counted
from imgml.fitting.checkpoint import Arrays, State
from imgml.fitting.corpus import Corpus
from imgml.fitting.learner import Learner
from imgml.fitting.loop import Clock, Fit, Progress
from imgml.fitting.saving import save_model
from imgml.fitting.team import Team
from imgml.fitting.training import Change
from imgml.inference.scoring import accuracy, is_clearly_below
from imgml.models.config import Config
from imgml.models.folder import CHECKPOINT, read_manifest
from imgml.models.seen import Seen
from imgml.networks.build import read_weights, recipe_for, starting_network
from imgml.networks.devices import pick_device
from imgml.tasks import Outcome, Task
from imgml.tasks.base import Row

log = logging.getLogger(__name__)


class NetworkTraining:
    def __init__(self, config: Config, task: Task, corpus: Corpus, seen: Seen, device: str, team: Team) -> None:
        if config.train.batch_size < team.size:
            raise ImgmlError(f"{team.size} processes cannot share a train.batch_size of {config.train.batch_size}.")
        where, recipe = team.place(pick_device(device)), recipe_for(config)
        sizes = [record.size for record in corpus.train or corpus.val]
        self.config = config = replace(config, views=config.views.fitted(sizes, recipe["any_size"]))
        self.task, self.corpus, self.seen, self._device, self._team = task, corpus, seen, device, team
        for record in corpus.train:
            task.check(record.sample, record.size, config.views)
        torch.manual_seed(config.train.seed)
        self.learner = Learner(starting_network(config, task, recipe), config, task, corpus, where, team)
        self.state = State({}, corpus.digest)
        self._checkpoint: Path | None = None
        start = config.starting_folder
        self._able_start = start if start and read_manifest(start).task.outputs == task.outputs else None
        """The model that it starts from, if that already had every answer."""

    def again(self, config: Config, corpus: Corpus) -> Self:
        return type(self)(config, self.task, corpus, self.seen, self._device, self._team)

    def restore(self, state: State, arrays: Arrays) -> None:
        self.state = state
        self.learner.unpack(arrays)

    def work_in(self, folder: Path, saved: tuple[State, Arrays] | None, clock: Clock) -> None:
        if saved and saved[0].data_digest != self.corpus.digest:
            raise ImgmlError(
                f"the data has changed since the run in '{folder}' began. Train afresh, with another --out."
            )
        if saved:
            self.restore(*saved)
            log.info("resuming at step %s", self.state.step)
        self.state.config = self.config.raw(folder)
        self._checkpoint = folder / CHECKPOINT if self._team.leads else None
        precision = "bfloat16" if self.learner.bfloat16 else "float32"
        together = f", in {self._team.size} processes" if self._team.size > 1 else ""
        log.info("training on %s in %s%s", self.learner.device, precision, together)
        if clock.budget:
            clock.reserve = self.seconds_to_save()
            if clock.left <= 0 and not self.state.step:
                raise ImgmlError(f"loading and saving alone take {clock.spent + clock.reserve:.0f}s. Give more --time.")

    @property
    def history(self) -> list[Row]:
        return self.state.history

    def fit(self, clock: Clock, on_progress: Callable[[Progress], None]) -> list[Outcome]:
        parts = self.learner, self.config, self.task, self.corpus, self.state
        outcomes = Fit(*parts, clock, self._checkpoint, on_progress, self._team).run()
        return self._unless_worse(outcomes, self._able_start) if outcomes and self._able_start else outcomes

    def _unless_worse(self, outcomes: list[Outcome], start: Path) -> list[Outcome]:
        """A short run on data that the model already knew can only disturb it. Then go back to how it started."""
        trained = accuracy(self.task, outcomes)
        if not is_clearly_below(trained, 1, len(outcomes)):
            return outcomes
        self.learner.keep_weights()
        self.learner.network.load_state_dict(read_weights(start)[0])
        before = self.learner.validate()
        if not is_clearly_below(trained, untrained := accuracy(self.task, before), len(outcomes)):
            self.learner.restore_kept_weights()
            return outcomes
        log.warning(
            "training took validation from %.1f%% down to %.1f%%, so the weights of '%s' are kept as they were",
            *(100 * untrained, 100 * trained, self.config.init),
        )
        self.learner.keep_weights()
        self.state.kept_step = 0
        return before

    def calibrated(self, outcomes: Sequence[Outcome]) -> Task:
        return self.task.calibrated(outcomes)

    def outcomes(self, task: Task, records: Sequence[Record], change: Change | None = None) -> list[Outcome]:
        def load(record: Record) -> Pixels:
            image = self.corpus.images.original(record)
            return change(image, record.hash) if change else image

        return self.learner.outcomes(task, records, load)

    def seconds_to_save(self) -> float:
        return self.learner.seconds_to_save(validations=2 if self._able_start else 1)

    def save(self, folder: Path, outcomes: Sequence[Outcome]) -> float | None:
        if (patience := self.config.train.patience) and self.state.stale >= patience:
            log.info("stopped early: no gain in %s", counted(self.state.stale, "validation"))
        task = self.calibrated(outcomes)
        return save_model(folder, self.learner.network, self.config, task, self.corpus, self.state, self.seen)
