"""The only way to a prediction: views, a runner and a task."""

import logging
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from imgml.data.decode import DEFAULT_LIMITS, ImageLike, Limits, decode
from imgml.data.types import Floats, PathLike, Pixels
from imgml.errors import UnreadableImage
from imgml.inference.inputs import Inputs, expand
from imgml.inference.runners import Chain, OnnxRunner, Runner, TorchRunner
from imgml.models import folder as model_folder
from imgml.models.encoders import DownloadFailed
from imgml.models.registry import ENTRIES, default_model, locate, names_a_folder
from imgml.parallel import ordered_map, ordered_map_in_chunks
from imgml.tasks import TASKS, Answer, Task, View, Views
from imgml.tasks.base import Row

log = logging.getLogger(__name__)
Item = TypeVar("Item")
_SMALL_SIDE, _SMALL_IN_A_ROW = 64, 16
_NO_TURNS = nullcontext()


@dataclass(frozen=True)
class Predictor:
    task: Task
    views: Views
    runner: Runner
    limits: Limits = DEFAULT_LIMITS
    folder: Path | None = None

    @classmethod
    def load(
        cls,
        model: PathLike | None = None,
        *,
        device: str = "cpu",
        limits: Limits = DEFAULT_LIMITS,
        **options: Any,
    ) -> "Predictor":
        if not model:
            model, why = default_model()
            log.info("using the model %s (%s)", model, why)
        folder = locate(model)
        manifest = model_folder.read_manifest(folder)
        task = manifest.task
        if not names_a_folder(model) and (kind := ENTRIES[str(model)].task) != task.kind:
            task = TASKS[kind].for_labels((), ())  # An entry may put another's weights to its own use.
        task = task.with_options(**options)
        try:
            runner = _exported(folder, manifest) if device == "cpu" else TorchRunner.load(folder, task, device)
        except DownloadFailed as error:
            if names_a_folder(model) or not (other := ENTRIES[str(model)].offline):
                raise
            raise DownloadFailed(f"{error} Or use a model that needs no download: --model {other}") from None
        return cls(task, manifest.views, runner, limits, folder)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def predict(self, inputs: Inputs) -> list[Row]:
        """A row for each image in `inputs`: files, folders, encoded bytes, Pillow images or RGB arrays."""
        return list(self.rows(inputs))

    def rows(self, inputs: Inputs) -> Iterator[Row]:
        """Like `predict`, but each row comes as soon as it is ready."""
        return self.rows_of(expand(inputs))

    def rows_of(self, images: Iterable[ImageLike]) -> Iterator[Row]:
        for item, answer in self.answers(images, self.open):
            yield as_row(item if isinstance(item, str) else None, answer)

    def open(self, source: ImageLike) -> Pixels:
        return decode(source, self.views.decode_side, self.limits)

    def answers(
        self, items: Iterable[Item], load: Callable[[Item], Pixels]
    ) -> Iterator[tuple[Item, Answer | UnreadableImage]]:
        """Each item, in order, with its answer or with what `load` raised."""

        # On small images, Python's own work outweighs the network's. It goes nearly twice as fast on many images in a
        # row, and with the threads taking turns at it, where they would trade the GIL at each call into OpenCV.
        is_small = (self.views.shape[0] or math.inf) <= _SMALL_SIDE
        turn = threading.Lock() if is_small else _NO_TURNS

        def work(chunk: list[Item]) -> list[tuple[Item, Answer | UnreadableImage]]:
            loaded = [_attempt(load, item) for item in chunk]
            answers = iter(self.answer([image for image in loaded if isinstance(image, np.ndarray)], turn))
            results = (next(answers) if isinstance(image, np.ndarray) else image for image in loaded)
            return list(zip(chunk, results, strict=True))

        if self.runner.batch == 1:
            most, ahead = (_SMALL_IN_A_ROW, 2) if is_small else (1, 8)  # The items may be images in memory.
            yield from ordered_map_in_chunks(work, items, most, ahead=ahead)
            return
        remaining = iter(items)  # Whole batches, whatever the timing, so that training repeats to the last bit.
        for done in ordered_map(work, iter(lambda: list(islice(remaining, self.runner.batch)), [])):
            yield from done

    def answer(self, images: Sequence[Pixels], turn: AbstractContextManager[Any] = _NO_TURNS) -> list[Answer]:
        with turn:
            views = [self.views(self.task.prepare(image)) for image in images]
        batches = views if self.runner.batch == 1 else [[view for own in views for view in own]]
        outputs = iter([output for batch in batches for output in self._run(batch)])
        with turn:
            return [
                self.task.decode(image, own, list(islice(outputs, len(own))))
                for image, own in zip(images, views, strict=True)
            ]

    def _run(self, views: Sequence[View]) -> list[Floats]:
        """Only views of one shape run together: padding would let one image change another's answer."""
        by_shape = defaultdict(list)
        for position, view in enumerate(views):
            by_shape[view.pixels.shape].append(position)
        outputs: dict[int, Floats] = {}
        for (height, width, _), positions in by_shape.items():
            together = max(1, self.runner.batch * 256 * 256 // (height * width))
            for start in range(0, len(positions), together):
                batch = positions[start : start + together]
                outputs.update(zip(batch, self.runner(np.stack([views[i].pixels for i in batch])), strict=True))
        return [outputs[position] for position in range(len(views))]


def _exported(folder: Path, manifest: model_folder.Manifest) -> Runner:
    runner = OnnxRunner(folder / manifest.network)
    if not manifest.encoder:
        return runner
    from imgml.inference.embeddings import Embedder

    return Chain(Embedder(manifest.encoder).runner, runner)


def as_row(path: str | None, answer: Answer | UnreadableImage) -> Row:
    if isinstance(answer, UnreadableImage):
        return {"path": path, "error": str(answer)}
    return {"path": path, "label": answer.label, "confidence": round(answer.confidence, 4), **answer.details}


def _attempt(load: Callable[[Item], Pixels], item: Item) -> Pixels | UnreadableImage:
    try:
        return load(item)
    except UnreadableImage as error:
        return error.with_traceback(None)  # The traceback would keep the file's bytes alive.
