"""Makes a zero-shot model: a head from the classes' names, which any images refine. The tower never changes."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from imgml.data.decode import Limits, content_hash
from imgml.data.survey import Record
from imgml.data.types import Floats, Pixels
from imgml.errors import ImgmlError, counted, listed
from imgml.fitting.checkpoint import Arrays, State
from imgml.fitting.corpus import Corpus, DatasetSource, Feed, class_weights, gather
from imgml.fitting.head import Classes, Head, fit_head
from imgml.fitting.loop import Clock, Progress
from imgml.fitting.named_head import Earlier, class_names, starting_head
from imgml.fitting.saving import save_folder
from imgml.fitting.training import Change, Datasets
from imgml.inference.embeddings import Embedder
from imgml.inference.predictor import Predictor
from imgml.inference.runners import Chain, OnnxRunner
from imgml.models import folder as model_folder
from imgml.models.config import Config
from imgml.models.encoders import Encoder
from imgml.models.sections import Tower
from imgml.models.seen import Seen
from imgml.networks.graphs import head_graph, serialised
from imgml.ops import apply
from imgml.parallel import cores, ordered_map
from imgml.tasks import TASKS, Answer, Outcome, Task
from imgml.tasks.base import Row

log = logging.getLogger(__name__)

_GENERATED_AN_EPOCH = 200
_FEWEST_TO_CALIBRATE = 50
"""The confidences that a model starts with are better than any that fewer validation images could give."""
_SECONDS_TO_SAVE_A_BYTE = 2e-8


@dataclass(frozen=True)
class _Draw:
    """One training example, not yet made."""

    feed: int
    index: int
    epoch: int


@dataclass
class ZeroShot:
    """The `Training` of a zero-shot head. Its trials and folds share one tower, and that tower's cached embeddings."""

    config: Config
    embedder: Embedder
    corpus: Corpus
    task: Task
    head: Head
    seen: Seen
    steps: int = 0
    """The training examples that the head was fitted to."""

    @classmethod
    def start(cls, config: Config, datasets: Datasets, limits: Limits) -> Self:
        section = config.network
        assert isinstance(section, Tower)
        folder = config.starting_folder
        earlier, seen = (Earlier.read(folder), Seen.read(folder)) if folder else (None, Seen())
        if not config.data:
            class_names(config.classes, section, earlier, ())  # A mistake should not cost a download.
            if config.ops or config.train.epochs or config.train.steps:
                raise ImgmlError("there is no data for 'ops', 'train.epochs' or 'train.steps' to act on. Pass --data.")
        embedder = Embedder(Encoder(section.backbone, True, config.views.shape[0], section.merge), limits)
        config = replace(config, views=embedder.views)
        corpus = gather(config, datasets, seen, limits)
        task = TASKS[config.task].for_labels(class_names(config.classes, section, earlier, set(corpus.labels)), ())
        task = replace(task, calibration=earlier.calibration) if earlier else task
        head = starting_head(task.labels, section, earlier, embedder)
        if earlier and earlier.head.weights.shape[1] != head.weights.shape[1]:
            raise ImgmlError(f"'{config.init}' was made on another tower. Start afresh with --set init=backbone")
        if corpus.labels and (unseen := sorted(set(task.labels) - set(corpus.labels))):
            log.info("kept, with no image to learn from: %s", listed(unseen))
        return cls(config, embedder, corpus, task, head, seen)

    @property
    def history(self) -> list[Row]:
        return []

    def again(self, config: Config, corpus: Corpus) -> Self:
        assert isinstance(config.network, Tower)
        earlier = Earlier.read(folder) if (folder := config.starting_folder) else None
        head = starting_head(self.task.labels, config.network, earlier, self.embedder)
        corpus = replace(corpus, images=self.corpus.images)  # They are decoded for the tower, whatever the config.
        return replace(self, config=replace(config, views=self.embedder.views), corpus=corpus, head=head, steps=0)

    def work_in(self, folder: Path, saved: tuple[State, Arrays] | None, clock: Clock) -> None:
        """The cache of embeddings serves as its checkpoint, and `fit` keeps time to save."""

    def calibrated(self, outcomes: Sequence[Outcome]) -> Task:
        """A fold's few validation images cannot better the tower's own confidences."""
        return self.task

    def outcomes(self, task: Task, records: Sequence[Record], change: Change | None = None) -> list[Outcome]:
        model = replace(self, task=task)
        if change is None:
            return list(ordered_map(model._outcome, records))
        answers = model._predictor().answers(records, lambda r: change(self.corpus.images.original(r), r.hash))
        return [Outcome(record.sample, answer) for record, answer in answers if isinstance(answer, Answer)]

    def fit(self, clock: Clock, on_progress: Callable[[Progress], None]) -> list[Outcome]:
        """Refine the head, and return its outcomes on the validation images."""
        assert isinstance(self.config.network, Tower)
        if clock.budget:
            clock.reserve = self.seconds_to_save()
            if clock.left <= 0:
                raise ImgmlError(f"loading and saving alone take {clock.spent + clock.reserve:.0f}s. Give more --time.")
        if draws := self._draws():
            targets, embeddings = map(np.array, zip(*self._embed(draws, clock, on_progress), strict=True))
            self.steps = len(targets)
            weights = self._weights(draws[: self.steps], targets)
            classes, pull = len(self.task.labels), self.config.network.pull
            self.head = fit_head(embeddings, targets, classes, self.head, pull, weights, whiten=True)
        return list(ordered_map(self._outcome, self.corpus.val))

    def _predictor(self) -> Predictor:
        """The model as it stands, uncalibrated."""
        graph = head_graph(self.head.weights, self.head.bias, self.head.owners, temperature=1, encoder=None)
        runner = Chain(self.embedder.runner, OnnxRunner(graph.SerializeToString()))
        return Predictor(self.task, self.config.views, runner, self.corpus.images.limits)

    def save(self, folder: Path, outcomes: Sequence[Outcome]) -> float | None:
        """Returns the saved model's accuracy on the validation images, if there are any."""
        train, encoder = self.config.train, self.embedder.encoder
        if train.time:
            train = replace(train, time=None, steps=self.steps or None, epochs=None)
        if Path(encoder.name).is_dir():
            encoder = replace(encoder, name=str(Path(encoder.name).resolve()))
        task = self.task.calibrated(outcomes) if len(outcomes) >= _FEWEST_TO_CALIBRATE else self.task
        manifest = model_folder.Manifest(task, self.config.views, encoder if train.head_only else None)

        def write_network(staging: Path) -> None:
            weights, bias, owners = self.head.weights, self.head.bias, self.head.owners
            tower = None if train.head_only else self.embedder.graph
            graph = head_graph(weights, bias, owners, task.calibration.get("temperature", 1), tower)
            (staging / manifest.network).write_bytes(serialised(graph, manifest.onnx_metadata, train.half_on_disk))
            stored = weights.astype(np.float16) if train.half_on_disk else weights
            arrays = {"head.weight": stored, "head.bias": bias, "owners": owners}
            (staging / model_folder.WEIGHTS).write_bytes(safetensors.numpy.save(arrays, {"recipe": "{}"}))

        state = State({}, self.corpus.digest, step=self.steps, kept_step=self.steps)
        config = replace(self.config, train=train)
        return save_folder(folder, write_network, manifest, config, self.corpus, state, self.seen)

    def _draws(self) -> list[_Draw]:
        """Every image as it is, and then altered by the ops. Classes take turns, so that any start of it is fair."""
        train, rng = self.config.train, np.random.default_rng(self.config.train.seed)
        turns: Counter[str | None] = Counter()
        ranked = []
        for which, feed in enumerate(self.corpus.feeds):
            for index in rng.permutation(_size(feed)).tolist():
                label = feed.source.records[index].sample.label if isinstance(feed.source, DatasetSource) else None
                turns[label] += 1
                ranked.append((turns[label], which, index))
        ranked.sort()
        steps = sum(train.steps) if isinstance(train.steps, tuple) else train.steps
        steps = steps or math.ceil((train.epochs or 1 + bool(self.config.ops)) * len(ranked))
        places = (divmod(step, len(ranked)) for step in range(steps if ranked else 0))
        return [_Draw(*ranked[place][1:], epoch) for epoch, place in places]

    def _embed(
        self, draws: Sequence[_Draw], clock: Clock, on_progress: Callable[[Progress], None]
    ) -> list[tuple[int, Floats]]:
        """Each example's class and embedding, for as long as there is time."""
        done: list[tuple[int, Floats]] = []
        began, loss = time.monotonic(), 0.0
        with closing(ordered_map(self._example, draws, ahead=2)) as examples:
            for label, embedding in examples:
                done.append((target := self.task.labels.index(label or ""), embedding))
                loss += (-math.log(self.head.probabilities(embedding)[target]) - loss) / len(done)
                left = (time.monotonic() - began) / len(done) * (len(draws) - len(done))
                on_progress(Progress(len(done) / len(draws), len(done), loss, None, max(0, min(left, clock.left))))
                if clock.left <= 0:
                    log.info("there was time for %s of %s", f"{len(done):,}", counted(len(draws), "image"))
                    break
        return done

    def _example(self, draw: _Draw) -> tuple[str | None, Floats]:
        feed = self.corpus.feeds[draw.feed]
        if isinstance(feed.source, DatasetSource) and not (draw.epoch and self.config.ops):
            record = feed.source.records[draw.index]
            return record.sample.label, self._of_record(record)
        rng = np.random.default_rng([self.config.train.seed, draw.feed, draw.index, draw.epoch])
        example = apply(self.config.ops if draw.epoch else (), feed.source.example(draw.index, rng), rng)
        digest = content_hash(ascii(example.image.shape).encode() + example.image.tobytes())
        return example.label, self.embedder.of_content(digest, lambda: example.image)

    def _of_record(self, record: Record) -> Floats:
        return self.embedder.of_content(record.hash, lambda: self.corpus.images.original(record))

    def _outcome(self, record: Record) -> Outcome:
        unused: Pixels = np.empty((0, 0, 3), np.uint8)
        return Outcome(record.sample, self.task.decode(unused, [], [self.head.probabilities(self._of_record(record))]))

    def _weights(self, draws: Sequence[_Draw], targets: Classes) -> Floats:
        """Each source gets its share, and altered copies share the weight of their original."""
        drawn = Counter(draw.feed for draw in draws)
        weights = np.array([self.corpus.feeds[draw.feed].weight / drawn[draw.feed] for draw in draws])
        if (by_class := class_weights(self.config, self.task, self.corpus)) is not None:
            weights *= by_class[targets]
        return weights / weights.sum() * sum(not draw.epoch for draw in draws)

    def seconds_to_save(self) -> float:
        """A generous guess at fitting, validating, writing the model and scoring what was written."""
        began, graph = time.monotonic(), self.embedder.graph
        self.embedder.of_image(np.zeros((1, 1, 3), np.uint8))
        an_image = 1.3 * (time.monotonic() - began) / cores() + self.corpus.seconds_to_read
        size = len(graph) if isinstance(graph, bytes) else graph.stat().st_size
        fitting = len(self.corpus.train) * self.head.weights.size * 1e-8
        return 1.5 + size * _SECONDS_TO_SAVE_A_BYTE + fitting + (2 * len(self.corpus.val) + 2 * cores()) * an_image


def _size(feed: Feed) -> int:
    return feed.size or _GENERATED_AN_EPOCH
