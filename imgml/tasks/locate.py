"""Finds lines of text, and says whether there are any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from imgml.data.decode import contrasting_page, flatten
from imgml.data.text_lines import CORE, INK, draw_cores
from imgml.data.types import Box, Example, Floats, Pixels, Sample
from imgml.tasks.base import Answer, Metrics, Outcome, Row, Task
from imgml.tasks.class_metrics import CLASS_METRICS, class_metrics
from imgml.tasks.lines import CELL, OUTPUTS, area, find_lines, overlap_area
from imgml.tasks.text_line import TextLine
from imgml.tasks.views import View

NO_TEXT = "no_text"
_UNKNOWN = -1
"""The target for ink where only boxes are known."""
_EXEMPT_WHEN_INSIDE = 0.8


@dataclass(frozen=True)
class Text(Task):
    kind = "text"
    loss = "text_maps"
    activation = "sigmoid"
    fits: ClassVar = {"tiles": frozenset({"locator"})}
    metric_names: ClassVar[tuple[str, ...]] = CLASS_METRICS
    answers: ClassVar[tuple[str, ...]] = (NO_TEXT, "text")

    @classmethod
    def for_labels(cls, labels: Iterable[str], inherited: Sequence[str]) -> Self:
        return cls(cls.answers)

    @property
    def outputs(self) -> tuple[str, ...]:
        return OUTPUTS

    @classmethod
    def learns_from(cls, sample: Sample) -> bool:
        return sample.boxes is not None or sample.label == NO_TEXT

    def targets(self, examples: Sequence[Example]) -> NDArray[Any]:
        height, width = examples[0].image.shape[:2]
        maps = np.empty((len(examples), height // CELL, width // CELL, len(OUTPUTS)), np.int16)
        for target, example in zip(maps, examples, strict=True):
            if example.mask is None:
                cores = draw_cores(example.boxes or (), width, height)
                target[..., 1:] = _UNKNOWN if example.boxes else 0
            else:
                cores = np.ascontiguousarray(example.mask[..., CORE])
                for channel, (down, across) in enumerate(np.ndindex(CELL, CELL), 1):
                    target[..., channel] = example.mask[down::CELL, across::CELL, INK]
            target[..., 0] = cv2.resize(cores, (width // CELL, height // CELL), interpolation=cv2.INTER_AREA)
        return maps

    def prepare(self, image: Pixels) -> Pixels:
        """White text on a transparent background has to be found before it can fail."""
        return flatten(image, contrasting_page(image))

    def decode(self, image: Pixels, views: Sequence[View], outputs: Sequence[Floats]) -> Answer:
        lines, best_rejected = find_lines(self.prepare(image), views, outputs)
        answer = self.verdict(self.regions(image, lines))
        confidence = answer.confidence if lines else 1 - best_rejected / 2
        return Answer(answer.label, confidence, answer.details | self.context(image))

    def regions(self, image: Pixels, lines: Sequence[TextLine]) -> list[Row]:
        return [{"box": list(line.box), "confidence": round(line.score, 4)} for line in lines]

    def verdict(self, regions: list[Row]) -> Answer:
        confidence = max((region["confidence"] for region in regions), default=1.0)
        return Answer("text" if regions else NO_TEXT, confidence, {"regions": regions})

    def context(self, image: Pixels) -> Row:
        """Fields that say what the answer assumed."""
        return {}

    def exempting(self, row: Row, regions: Sequence[Box]) -> Row:
        def is_exempt(box: Box) -> bool:
            return any(overlap_area(box, region) >= _EXEMPT_WHEN_INSIDE * area(box) for region in regions)

        kept = [region for region in row["regions"] if not is_exempt(region["box"])]
        if len(kept) == len(row["regions"]):
            return row
        answer = self.verdict(kept)
        exempt = [region["box"] for region in row["regions"] if region not in kept]
        return {**row, "label": answer.label, "confidence": answer.confidence, **answer.details, "exempt": exempt}

    def draw(self, image: Pixels, row: Row) -> Image:
        from imgml.tasks.drawing import NEUTRAL, Mark, marked

        return marked(self.prepare(image), [Mark(region["box"], "", NEUTRAL) for region in row["regions"]])

    def truth(self, sample: Sample) -> str | None:
        if sample.label is None and sample.boxes is not None:
            return "text" if sample.boxes else NO_TEXT
        return "text" if sample.label in ("pass", "fail") else sample.label

    def metrics(self, outcomes: Sequence[Outcome]) -> Metrics:
        truths = [self.truth(outcome.sample) or "" for outcome in outcomes]
        return class_metrics(truths, [outcome.answer.label for outcome in outcomes], self.labels)
