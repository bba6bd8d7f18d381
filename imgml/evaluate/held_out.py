"""Scores a trained model on the images of a dataset that it has never seen."""

import logging
from dataclasses import dataclass, field

from imgml.data.dataset import lost_files_advice, no_labels_error, read_dataset
from imgml.data.decode import content_hash, read_bytes
from imgml.data.types import PathLike, Pixels, Sample
from imgml.errors import ImgmlError, UnreadableImage, counted
from imgml.evaluate.scored import Changes, Scored
from imgml.inference.predictor import Predictor, as_row
from imgml.models.seen import Seen
from imgml.tasks import Answer, Task

log = logging.getLogger(__name__)


class _AlreadySeen(UnreadableImage):
    """The model trained or validated on this image, or on a copy of it."""


@dataclass(frozen=True)
class HeldOut:
    data: PathLike
    labels_from_names: bool
    predictor: Predictor
    changes: Changes

    @property
    def task(self) -> Task:
        return self.predictor.task

    def run(self) -> Scored:
        folder = self.predictor.folder
        assert folder
        loader = _Loader(self.predictor, Seen.read(folder), self.changes)
        scored = Scored(f"{folder.resolve().name} on {self.data}", self.task, loader, self.predictor)
        samples = read_dataset(self.data, self.labels_from_names)
        samples = [sample for sample in samples if sample.split == "test"] or samples
        known = [s for s in samples if self.task.truth(s) is not None and s.labelled_by != "model"]
        if not known:
            raise no_labels_error(self.data)
        scored.model_labelled = sum(sample.labelled_by == "model" for sample in samples)
        scored.unlabelled = len(samples) - len(known) - scored.model_labelled

        for sample, answer in self.predictor.answers(known, loader):
            if isinstance(answer, Answer):
                scored.add(sample, loader.hashes[sample.path], answer)
            elif isinstance(answer, _AlreadySeen):
                scored.excluded.append(loader.hashes[sample.path])
            else:
                log.warning("cannot read %s: %s", sample.path, answer)
                scored.unreadable.append(as_row(sample.path, answer))
        if not scored.outcomes:
            advice = lost_files_advice(row["error"] for row in scored.unreadable)
            raise ImgmlError(
                f"nothing in '{self.data}' is left to score: the model trained or validated on "
                f"{counted(len(scored.excluded), 'image')}, and {len(scored.unreadable):,} cannot be read. "
                + (advice or "Give images that it has never seen.")
            )
        return scored


@dataclass(frozen=True)
class _Loader:
    predictor: Predictor
    seen: Seen
    changes: Changes
    hashes: dict[str, str] = field(default_factory=dict)

    def __call__(self, sample: Sample) -> Pixels:
        data = read_bytes(sample.path, self.predictor.limits)
        digest = self.hashes[sample.path] = content_hash(data)
        if self.seen.has_hash(digest) or self.seen.has_hash(sample.group):
            raise _AlreadySeen
        image = self.predictor.open(data)
        if self.seen.has_copy_of(image):
            raise _AlreadySeen
        return self.changes(image, digest)
