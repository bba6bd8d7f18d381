"""Gathers a config's data: what to train on, and what to validate on."""

import hashlib
import logging
import os
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from imgml.data.cache import ImageCache
from imgml.data.dataset import lost_files_advice, no_labels_error, read_dataset
from imgml.data.decode import Limits, content_hash, decode
from imgml.data.survey import Record, Survey, survey
from imgml.data.types import Example, Floats, Pixels, Sample, Source
from imgml.errors import ImgmlError, counted, listed, suggest
from imgml.models.config import Config
from imgml.models.sections import THE_REST, DatasetSection, GeneratorSection, Tower, renamed
from imgml.models.seen import Seen
from imgml.ops.base import size_of
from imgml.tasks import TASKS, Task, Views

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Images:
    """Decoded images: from the cache or, for those that did not fit in it, from their files again."""

    cache: ImageCache
    views: Views
    limits: Limits
    side: int | None = None
    """Keeps images larger than these views need, so that other views can share them."""
    generated: dict[str, Pixels] = field(default_factory=dict)

    @property
    def decode_side(self) -> int | None:
        return self.side or self.views.decode_side

    def keep(self, digest: str, image: Pixels) -> None:
        self.cache.put(digest, self._for_cache(image))

    def get(self, record: Record) -> Pixels:
        cached = self.cache.get(record.hash)
        return self._for_cache(self._decode(record, self.decode_side)) if cached is None else cached

    def original(self, record: Record) -> Pixels:
        """As `predict` would decode it."""
        return self._decode(record, self.views.decode_side)

    def _decode(self, record: Record, side: int | None) -> Pixels:
        return decode(self.generated.get(record.hash, record.sample.path), side, self.limits)

    def _for_cache(self, image: Pixels) -> Pixels:
        return image if self.side else self.views.for_cache(image)


@dataclass(frozen=True)
class DatasetSource:
    records: Sequence[Record]
    images: Images

    def example(self, index: int, rng: np.random.Generator) -> Example:
        record = self.records[index]
        return Example(self.images.get(record), record.sample.label, record.sample.boxes)


@dataclass(frozen=True)
class GeneratorSource:
    section: GeneratorSection

    @property
    def labels(self) -> list[str]:
        names = ((label, renamed(label, self.section.rename)) for label in self.section.generator.labels)
        return [new or old for old, new in names if new != ""]

    def example(self, index: int, rng: np.random.Generator) -> Example:
        while True:
            example = self.section.generator.example(index, rng)
            if (new := renamed(example.label, self.section.rename)) != "":
                return replace(example, label=new or example.label)


@dataclass(frozen=True)
class Feed:
    source: Source
    size: int | None
    """None for a source that never repeats."""
    weight: float


@dataclass
class Corpus:
    images: Images
    survey: Survey
    feeds: list[Feed] = field(default_factory=list)
    train: list[Record] = field(default_factory=list)
    val: list[Record] = field(default_factory=list)
    generated_labels: list[str] = field(default_factory=list)
    seconds_to_read: float = 0.0
    """For one image, from its file."""

    def split(self, config: Config, train: list[Record], val: list[Record]) -> "Corpus":
        """The same decoded images, parted anew or fed as another config says."""
        images = replace(self.images, views=config.views)
        feeds, generated = _dataset_feeds(config, train, images), _generator_sources(config)
        feeds += [Feed(source, None, source.section.weight) for source in generated]
        labels = [label for source in generated for label in source.labels]
        return replace(self, images=images, feeds=feeds, train=train, val=val, generated_labels=labels)

    @property
    def labels(self) -> list[str]:
        return [r.sample.label for r in self.train if r.sample.label is not None] + self.generated_labels

    @property
    def class_counts(self) -> Counter[str]:
        """In the training images or, where all are generated, in the generated validation images."""
        return Counter(record.sample.label or "" for record in self.train or self.val)

    @property
    def digest(self) -> str:
        """Changes whenever the images, their labels or their splits do."""
        rows = [(r.hash, r.sample.label, r.sample.split, r.sample.boxes) for r in (*self.train, *self.val)]
        return hashlib.sha256(ascii(rows).encode()).hexdigest()


def list_samples(config: Config) -> list[tuple[DatasetSection, list[Sample]]]:
    """Each dataset's usable samples, without opening an image."""
    by_name = isinstance(config.network, Tower)  # It needs no images.
    if not config.data and not by_name:
        raise ImgmlError("there is nothing to train on. Pass --data, or a --config that has 'data'.")
    datasets = [(s, list(_usable(s, config))) for s in config.data if isinstance(s, DatasetSection)]
    found = {sample.label for _, samples in datasets for sample in samples if sample.label}
    names_suffice = by_name and (not datasets or not found.isdisjoint(config.classes or ()))
    left_out = {label.casefold() for label in found.difference(config.classes or ())}
    for wanted in config.classes or ():
        if wanted not in found and (not names_suffice or wanted.casefold() in left_out):
            raise ImgmlError(f"the data has no images of the class '{wanted}'. {suggest(wanted, sorted(found))}")
    if config.classes:
        datasets = [(section, [s for s in samples if s.label in config.classes]) for section, samples in datasets]
    return datasets


def _usable(section: DatasetSection, config: Config) -> Iterator[Sample]:
    samples = read_dataset(section.path, section.labels_from_names)
    labels = {sample.label for sample in samples if sample.label}
    for old in section.rename.keys() - labels - {THE_REST}:
        raise ImgmlError(f"'{section.path}' has no label '{old}' to rename. {suggest(old, sorted(labels))}")
    usable = [sample for sample in samples if TASKS[config.task].learns_from(sample)]
    if not usable:
        raise no_labels_error(section.path)
    if len(usable) < len(samples):
        left_out = [sample.path for sample in samples if not TASKS[config.task].learns_from(sample)]
        folders = listed(sorted({os.path.dirname(path) for path in left_out}), most=3)
        message = "left out %s in %s. To use them, give them labels: imgml label %s"
        log.info(message, counted(len(left_out), "unlabelled image"), folders, shlex.quote(str(section.path)))
    for sample in _at_most(usable, section.most) if section.most else usable:
        if (new := renamed(sample.label, section.rename)) != "":
            yield replace(sample, label=new or sample.label)


def _at_most(samples: Sequence[Sample], most: int) -> Iterator[Sample]:
    """That many of each label in each split, evenly spaced, since neighbours are often frames of one scene."""
    sizes = Counter((sample.label, sample.split) for sample in samples)
    met: Counter[tuple[str | None, str | None]] = Counter()
    for sample in samples:
        kind = sample.label, sample.split
        if met[kind] * most % sizes[kind] < most:
            yield sample
        met[kind] += 1


def gather(
    config: Config, datasets: Sequence[tuple[DatasetSection, list[Sample]]], earlier: Seen, limits: Limits
) -> Corpus:
    images = Images(ImageCache(config.train.cache_gigabytes), config.views, limits, config.train.cache_side)
    began = time.monotonic()
    parts = survey(
        [samples for _, samples in datasets],
        by_class=TASKS[config.task].by_class,
        side=images.decode_side,
        limits=limits,
        keep=images.keep,
        keep_in_training=earlier.trained,
    )
    _check_unreadable(parts, config.train.max_unreadable)
    corpus = Corpus(images, parts, seconds_to_read=(time.monotonic() - began) / max(1, len(parts.records)))
    if datasets and not parts.part("train"):
        raise ImgmlError(f"{listed(str(section.path) for section, _ in datasets)} has no training part.")
    return corpus.split(config, parts.part("train"), [*parts.part("val"), *_generated_validation(config, images)])


def _dataset_feeds(config: Config, train: Sequence[Record], images: Images) -> list[Feed]:
    feeds, unweighted = [], []
    for origin, section in enumerate(source for source in config.data if isinstance(source, DatasetSection)):
        records = [record for record in train if record.origin == origin]
        if section.weight is None:
            unweighted += records
        elif records:
            feeds.append(Feed(DatasetSource(records, images), len(records), section.weight))
    return [*feeds, Feed(DatasetSource(unweighted, images), len(unweighted), 1)] if unweighted else feeds


def _generator_sources(config: Config) -> list[GeneratorSource]:
    """The data's own, and then those to rehearse."""
    own = [section for section in config.data if isinstance(section, GeneratorSection)]
    rehearsed = config.rehearse if config.init != "random" else ()  # From random weights there is nothing to keep.
    sources = [GeneratorSource(section) for section in (*own, *rehearsed)]
    for source in sources:
        generator = source.section.generator
        for old in source.section.rename.keys() - {*generator.labels, THE_REST}:
            raise ImgmlError(f"there is no generated label '{old}' to rename. {suggest(old, generator.labels)}")
        if not source.labels:
            raise ImgmlError(f"'rename' drops every label of the generator '{generator.kind}'.")
    return sources


def _generated_validation(config: Config, images: Images) -> Iterator[Record]:
    for which, source in enumerate(_generator_sources(replace(config, rehearse=()))):
        rng = np.random.default_rng([config.train.seed, 2, which])
        for index in range(config.train.generated_validation):
            example = source.example(index, rng)
            digest = content_hash(example.image.tobytes())
            name, ratio = f"{source.section.generator.kind}/{index}", min(example.ratios) if example.ratios else None
            images.generated[digest] = example.image
            sample = Sample(name, example.label, "val", boxes=example.boxes, ratio=ratio)
            yield Record(sample, digest, size_of(example.image), None)


def class_weights(config: Config, task: Task, corpus: Corpus) -> Floats | None:
    """A weight for each class, scaled so that the mean over the training images is 1."""
    choice, counts = config.train.class_weights, corpus.class_counts
    if choice == "none":
        return None
    sizes = np.array([max(1, counts[label]) for label in task.labels], float)
    if isinstance(choice, dict):
        for label in choice.keys() - set(task.labels):
            raise ImgmlError(f"train.class_weights: there is no class '{label}'. {suggest(label, task.labels)}")
        weights = np.array([choice.get(label, 1.0) for label in task.labels])
    else:
        weights = sizes ** (-1 if choice == "balanced" else -0.5)
    return (weights / np.average(weights, weights=sizes)).astype(np.float32)


def _check_unreadable(parts: Survey, most: float) -> None:
    for path, problem in parts.unreadable:
        log.warning("cannot read %s: %s", path, problem)
    total = len(parts.unreadable) + len(parts.records)
    if parts.unreadable and len(parts.unreadable) > most * total:
        advice = lost_files_advice(problem for _, problem in parts.unreadable)
        raise ImgmlError(
            f"{len(parts.unreadable):,} of {counted(total, 'image')} cannot be read, which is over {most:.0%}. "
            + (advice or "Mend or remove them, or raise --max-unreadable.")
        )
