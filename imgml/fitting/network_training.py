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
from imgml.models.folder import read_manifest
from imgml.models.registry import locate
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
        self.checkpoint: Path | None = None

    def again(self, config: Config, corpus: Corpus) -> Self:
        return type(self)(config, self.task, corpus, self.seen, self._device, self._team)

    def restore(self, state: State, arrays: Arrays) -> None:
        self.state = state
        self.learner.unpack(arrays)

    @property
    def history(self) -> list[Row]:
        return self.state.history

    def fit(self, clock: Clock, on_progress: Callable[[Progress], None]) -> list[Outcome]:
        parts = self.learner, self.config, self.task, self.corpus, self.state
        outcomes = Fit(*parts, clock, self.checkpoint, on_progress, self._team).run()
        return self._unless_worse(outcomes) if outcomes and self._started_able else outcomes

    @property
    def _started_able(self) -> bool:
        """Whether it started from a model that already had every answer."""
        init = self.config.init
        return init not in ("random", "backbone") and read_manifest(locate(init)).task.outputs == self.task.outputs

    def _unless_worse(self, outcomes: list[Outcome]) -> list[Outcome]:
        """A short run on data that the model already knew can only disturb it. Then go back to how it started."""
        trained = accuracy(self.task, outcomes)
        if not is_clearly_below(trained, 1, len(outcomes)):
            return outcomes
        self.learner.keep_weights()
        self.learner.network.load_state_dict(read_weights(locate(self.config.init))[0])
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
        return self.learner.seconds_to_save(validations=1 + self._started_able)

    def save(self, folder: Path, outcomes: Sequence[Outcome]) -> float | None:
        if (patience := self.config.train.patience) and self.state.stale >= patience:
            log.info("stopped early: no gain in %s", counted(self.state.stale, "validation"))
        task = self.calibrated(outcomes)
        return save_model(folder, self.learner.network, self.config, task, self.corpus, self.state, self.seen)
