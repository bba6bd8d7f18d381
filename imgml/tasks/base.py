"""What the loop, the evaluator and the predictor know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self

from numpy.typing import NDArray
from PIL.Image import Image

from imgml.data.decode import contrasting_page, flatten
from imgml.data.types import Box, Example, Floats, Pixels, Sample
from imgml.errors import ImgmlError, suggest
from imgml.options import Options, flag
from imgml.tasks.thresholds import Threshold, choose_threshold
from imgml.tasks.views import View, Views

Row = dict[str, Any]
Metrics = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    label: str
    confidence: float
    details: Row = field(default_factory=dict)
    """More fields for the output row."""
    probabilities: Floats | None = None
    """One for each of the task's labels, where it chooses among them."""


@dataclass(frozen=True)
class Outcome:
    """An answer beside the truth."""

    sample: Sample
    answer: Answer


@dataclass(frozen=True)
class Task(ABC):
    """Gives meaning to a network's numbers: targets on the way in, answers and scores on the way out."""

    kind: ClassVar[str]
    loss: ClassVar[str]
    """A name in `imgml.networks.losses`."""
    activation: ClassVar[Literal["softmax", "sigmoid"]] = "softmax"
    by_class: ClassVar[bool] = False
    """Labels are classes: splits are stratified, and a resized copy counts as a copy."""
    accepts: ClassVar[frozenset[str]] = frozenset()
    """The fields of `Options` that apply."""
    fits: ClassVar[dict[str, frozenset[str]]]
    """The kinds of network that can do this task, by the kind of views."""
    metric_names: ClassVar[tuple[str, ...]] = ()
    """The numbers in `metrics` that a requirement may name."""
    failing_labels: ClassVar[tuple[str, ...]] = ()
    """The answers that are failures in themselves."""

    labels: tuple[str, ...] = ()
    calibration: dict[str, float] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    thresholds: dict[str, Threshold] = field(default_factory=dict)

    def with_options(self, **options: Any) -> Self:
        known = [option.name for option in fields(Options)]
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        for name in given:
            if name not in known:
                raise ImgmlError(f"unknown option '{name}'. {suggest(name, known)}")
            if name not in self.accepts:
                raise ImgmlError(f"{flag(name)} does not apply to this model, whose task is '{self.kind}'.")
        return replace(self, options=replace(self.options, **given))

    # Training

    @classmethod
    @abstractmethod
    def for_labels(cls, labels: Iterable[str], inherited: Sequence[str]) -> Self:
        """The task for data with these labels, going on from a model whose own were `inherited`."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """A name for each channel of the network's output. Fine-tuning keeps the weights of those that stay."""
        return self.labels

    @classmethod
    def learns_from(cls, sample: Sample) -> bool:
        return sample.label is not None

    def check(self, sample: Sample, size: tuple[int, int], views: Views) -> None:  # noqa: B027
        """Refuse a sample, of this width and height, that could never be learnt."""

    @abstractmethod
    def targets(self, examples: Sequence[Example]) -> NDArray[Any]:
        """What the loss compares a batch's output with."""

    def validation_loss(self, outcomes: Sequence[Outcome]) -> float:
        """Falls as a model improves, even once its accuracy has stopped rising."""

        def belief_in_the_truth(outcome: Outcome) -> float:
            # The truth got less than a wrong answer did, so being both wrong and unsure earns nothing.
            confidence = outcome.answer.confidence
            return confidence if self.is_right(outcome) else min(confidence, 1 - confidence)

        return 1 - sum(map(belief_in_the_truth, outcomes)) / len(outcomes)

    def calibrated(self, outcomes: Sequence[Outcome]) -> Self:
        """Fit confidences to outcomes on validation data, which were found without calibration."""
        return self

    def check_precisions(self, asked: Mapping[str, float]) -> None:
        for label in asked.keys() - set(self.labels):
            raise ImgmlError(f"train.min_precision: there is no class '{label}'. {suggest(label, self.labels)}")
        if asked and len(asked) == len(self.labels):
            raise ImgmlError("train.min_precision must leave one class out, to be the answer where no other is sure.")

    def with_precisions(self, asked: Mapping[str, float], outcomes: Sequence[Outcome]) -> Self:
        """Choose a threshold for each class in `asked`, on validation outcomes that were found with calibration."""
        thresholds = {}
        for label, precision in asked.items():
            given = [outcome for outcome in outcomes if outcome.answer.label == label]
            confidences, right = [outcome.answer.confidence for outcome in given], list(map(self.is_right, given))
            positives = sum(self.truth(outcome.sample) == label for outcome in outcomes)
            thresholds[label] = choose_threshold(precision, confidences, right, positives)
        return replace(self, thresholds=thresholds)

    # Answering

    def prepare(self, image: Pixels) -> Pixels:
        """The image as the views should get it."""
        return image

    @abstractmethod
    def decode(self, image: Pixels, views: Sequence[View], outputs: Sequence[Floats]) -> Answer:
        """The answer for one image, from the network's probabilities for each of its views."""

    def spelling_of(self, label: str) -> str:
        """`label` as this task would answer it. One that it can never give is refused."""
        if label not in self.labels:
            raise ImgmlError(f"this model never answers '{label}'. {suggest(label, self.labels)}")
        return label

    def reasons(self, row: Row, before: Row) -> list[str]:
        """Why a row fails a check, leaving out what had already failed in the row `before`."""
        return (
            [] if before.get("label") == row["label"] else [f"{row['path']}: {row['label']} ({row['confidence']:.0%})"]
        )

    def exempting(self, row: Row, regions: Sequence[Box]) -> Row:
        """The row as it would be without what lies in `regions`."""
        return row

    def draw(self, image: Pixels, row: Row) -> Image:
        from imgml.tasks.drawing import captioned

        label = "(unsure)" if row["label"] is None else row["label"] or "(nothing)"
        return captioned(flatten(image, contrasting_page(image)), f"{label}  {row['confidence']:.0%}")

    # Scoring

    def truth(self, sample: Sample) -> str | None:
        """The right answer, or None if the sample does not say."""
        return sample.label

    def is_right(self, outcome: Outcome) -> bool:
        return outcome.answer.label == self.truth(outcome.sample)

    @abstractmethod
    def metrics(self, outcomes: Sequence[Outcome]) -> Metrics:
        """Scores beyond accuracy."""
