"""Cross-validation: scores a config, and not one lucky split, by training a model for each part of the data."""

import logging
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from imgml.data.decode import Limits
from imgml.data.survey import Record
from imgml.data.types import PathLike, Pixels, Sample
from imgml.errors import ImgmlError, counted
from imgml.evaluate.partition import Fold, partition
from imgml.evaluate.scored import Changes, Scored
from imgml.fitting.corpus import list_samples
from imgml.fitting.loop import Clock, Progress
from imgml.fitting.team import refuse_torchrun
from imgml.fitting.training import Training, start
from imgml.inference.scoring import score
from imgml.models.config import Config
from imgml.models.sections import DatasetSection
from imgml.tasks import Task
from imgml.tasks.base import Metrics
from imgml.tasks.thresholds import Threshold

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Folds:
    config: Config
    count: int
    base: Training
    """Has every image in its training part, and is never itself trained."""
    options: dict[str, Any]
    changes: Changes
    on_progress: Callable[[Progress], None]

    @property
    def task(self) -> Task:
        return self.base.task.with_options(**self.options)

    def run(self) -> Scored:
        found = self.base.corpus.survey
        folds = partition(found, self.task, self.count, self.config.train.seed, self._can_score)
        scored = Scored(f"{self.config.model} in {self.count} folds", self.task, self._loader(found.records))
        scored.unreadable = [{"path": path, "error": error} for path, error in found.unreadable]
        scored.excluded = [record.hash for record in found.records if self._was_seen(record)]
        scored.model_labelled = sum(r.sample.labelled_by == "model" and not self._was_seen(r) for r in found.records)
        left_out = len(found.records) - sum(len(fold.held_out) for fold in folds)
        scored.unlabelled = left_out - len(scored.excluded) - scored.model_labelled
        tasks, scores = zip(*(self._score(number, fold, scored) for number, fold in enumerate(folds, 1)), strict=True)
        scored.task = replace(self.task, thresholds={label: _typical(tasks, label) for label in tasks[0].thresholds})
        names = [name for name in ("accuracy", *self.task.metric_names) if all(s[name] is not None for s in scores)]
        scored.extra = {
            "folds": [{"fold": n} | {name: s[name] for name in ("count", *names)} for n, s in enumerate(scores, 1)],
            "spread": {name: _spread([own[name] for own in scores]) for name in names},
        }
        return scored

    def _score(self, number: int, fold: Fold, scored: Scored) -> tuple[Task, Metrics]:
        def show(progress: Progress) -> None:
            self.on_progress(replace(progress, done=(number - 1 + progress.done) / self.count))

        training = self.base.again(self.config, self.base.corpus.split(self.config, fold.train, fold.val))
        task = training.calibrated(training.fit(Clock(time.monotonic(), self.config.train.seconds), show))
        if asked := self.config.train.min_precision:
            task = task.with_precisions(asked, training.outcomes(task, fold.val))
            for label in (label for label, held in task.thresholds.items() if held.threshold is None):
                log.warning("fold %s: a precision of %g%% on '%s' is out of reach", number, 100 * asked[label], label)
        change = self.changes if self.changes.ops else None
        outcomes = training.outcomes(task.with_options(**self.options), fold.held_out, change)
        hashes = {record.sample.path: record.hash for record in fold.held_out}
        for outcome in outcomes:
            scored.add(outcome.sample, hashes[outcome.sample.path], outcome.answer, fold=number)
        scored.histories.append(training.history)
        scores = score(self.task, outcomes)
        log.info("fold %s gets %.1f%% of %s right", number, 100 * scores["accuracy"], counted(len(outcomes), "image"))
        return task, scores

    def _was_seen(self, record: Record) -> bool:
        """By the model that training starts from."""
        seen = self.base.seen
        known = seen.has_hash(record.hash) or seen.has_hash(record.sample.group)
        return known or (record.thumbnail is not None and seen.has_copy_of(record.thumbnail))

    def _can_score(self, record: Record) -> bool:
        has_truth = record.sample.labelled_by != "model" and self.base.task.truth(record.sample) is not None
        return has_truth and not self._was_seen(record)

    def _loader(self, records: Sequence[Record]) -> Callable[[Sample], Pixels]:
        by_path = {record.sample.path: record for record in records}

        def load(sample: Sample) -> Pixels:
            return self.changes(self.base.corpus.images.original(by_path[sample.path]), by_path[sample.path].hash)

        return load


def on_data(config: Config, data: PathLike, labels_from_names: bool) -> Config:
    """The config with DATA as its only source. If it lists that too, it keeps what it says of it, such as `rename`."""
    sources = (source for source in config.data if isinstance(source, DatasetSection))
    own = next((source for source in sources if source.path.resolve() == Path(data).resolve()), DatasetSection())
    if any(source is not own for source in config.data):
        log.info("the folds train on %s alone, and not on the config's other data", data)
    own = replace(own, path=Path(data), labels_from_names=own.labels_from_names or labels_from_names)
    return replace(config, data=(own,))


def pooled(config: Config, device: str, limits: Limits) -> Training:
    """A start on all of the data but a test part that it has of its own."""
    refuse_torchrun("--folds", "Run it in one process.")
    [(section, samples)] = list_samples(config)
    usable = [replace(sample, split=None) for sample in samples if sample.split != "test"]
    if not usable:
        raise ImgmlError(f"'{section.path}' is all a test part, which --folds never trains on.")
    if len(usable) < len(samples):
        log.info("%s: left the test part of %s unopened", section.path, counted(len(samples) - len(usable), "image"))
    return start(config, [(section, usable)], limits, device, unsplit=True)


def _typical(tasks: Sequence[Task], label: str) -> Threshold:
    """Each fold chose and applied its own. The middle one stands for them in the table."""
    own = [task.thresholds[label] for task in tasks]
    return sorted(own, key=lambda held: -1 if held.threshold is None else held.threshold)[len(own) // 2]


def _spread(values: Sequence[float]) -> Metrics:
    return {"mean": statistics.fmean(values), "std": statistics.stdev(values), "min": min(values), "max": max(values)}
