"""A model on its way from a config to a folder: what `train`, `tune` and `evaluate --folds` share."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, Self

from imgml.data.decode import Limits
from imgml.data.survey import Record
from imgml.data.types import Pixels, Sample
from imgml.errors import ImgmlError, counted
from imgml.fitting.checkpoint import Arrays, State
from imgml.fitting.corpus import Corpus, gather
from imgml.fitting.loop import Clock, Progress
from imgml.fitting.team import ALONE, Team, refuse_torchrun
from imgml.models.config import Config
from imgml.models.folder import read_manifest
from imgml.models.sections import DatasetSection, Tower
from imgml.models.seen import Seen
from imgml.tasks import TASKS, Outcome, Task
from imgml.tasks.base import Row

log = logging.getLogger(__name__)
Datasets = Sequence[tuple[DatasetSection, list[Sample]]]
Change = Callable[[Pixels, str], Pixels]
"""Alters an image, given with its hash."""


class Training(Protocol):
    config: Config
    task: Task
    corpus: Corpus
    seen: Seen
    """What the model that it starts from had seen."""

    @property
    def history(self) -> list[Row]:
        """A row for each validation during training."""

    def again(self, config: Config, corpus: Corpus) -> Self:
        """A fresh start on the same task, with other settings or another split."""

    def work_in(self, folder: Path, saved: tuple[State, Arrays] | None, clock: Clock) -> None:
        """Make it a run of its own: go on from the checkpoint `saved`, write the next ones, and keep time to save."""

    def fit(self, clock: Clock, on_progress: Callable[[Progress], None]) -> list[Outcome]:
        """Train, export nothing, and return the outcomes on the validation images."""

    def calibrated(self, outcomes: Sequence[Outcome]) -> Task: ...

    def outcomes(self, task: Task, records: Sequence[Record], change: Change | None = None) -> list[Outcome]:
        """What the model, as it now is and read by `task`, answers for each of `records`."""

    def seconds_to_save(self) -> float: ...

    def save(self, folder: Path, outcomes: Sequence[Outcome]) -> float | None:
        """Returns the saved model's accuracy on the validation images, if there are any."""


def start(
    config: Config, datasets: Datasets, limits: Limits, device: str, team: Team = ALONE, unsplit: bool = False
) -> Training:
    """Read the images, and get the model ready. With `unsplit`, every image is put in training."""

    def prepared(corpus: Corpus) -> Corpus:
        if unsplit:
            return corpus.split(config, corpus.survey.records, [])
        for line in corpus.survey.summary(TASKS[config.task].by_class) if datasets else ():
            log.info("%s", line)
        return corpus

    if isinstance(config.network, Tower):
        from imgml.fitting.zero_shot import ZeroShot

        refuse_torchrun("fitting a zero-shot head", "Run it in one process.")
        if device not in ("auto", "cpu"):
            raise ImgmlError(f"a zero-shot head is fitted on the CPU, not on '{device}'. Leave out --device.")
        head = ZeroShot.start(config, datasets, limits)
        head.corpus = prepared(head.corpus)
        head.task.check_precisions(config.train.min_precision)
        return head

    folder = config.starting_folder
    seen = Seen.read(folder) if folder else Seen()
    corpus = prepared(gather(config, datasets, seen, limits))
    task = TASKS[config.task].for_labels(corpus.labels, read_manifest(folder).task.labels if folder else ())
    task.check_precisions(config.train.min_precision)
    if len(set(team.everyones(corpus.digest))) > 1:
        raise ImgmlError("the processes of this run see different data. Give each machine the same files and flags.")
    from imgml.fitting.network_training import NetworkTraining  # Last, so that bad data is refused without PyTorch.

    return NetworkTraining(config, task, corpus, seen, device, team)


def save(training: Training, folder: Path, outcomes: Sequence[Outcome]) -> None:
    """Save the model, and say how it scores."""
    if (score := training.save(folder, outcomes)) is not None:
        images = counted(len(training.corpus.val), "validation image")
        log.info("the saved model gets %.1f%% of %s right", 100 * score, images)
    elif training.config.data:
        log.warning("there were too few images to validate on, so the model is unscored and uncalibrated")
