"""One page that shows how a model does, and where it goes wrong."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from rapidfuzz.distance import Levenshtein

from imgml.data.decode import contrasting_page, flatten
from imgml.evaluate import curves
from imgml.evaluate.heat import heat_map, overlaid
from imgml.evaluate.scored import Scored
from imgml.models.folder import RUN
from imgml.reports.page import write_page
from imgml.tasks import Outcome
from imgml.tasks.base import Metrics, Row

_MISTAKES, _MISTAKES_WITH_HEAT, _RIGHT_WITH_HEAT = 24, 12, 3
_MOST_CLASSES = 100
"""A confusion matrix of more cannot be read."""
_PICTURE_SIZE, _MARKED_SIZE = (320, 240), (800, 600)


@dataclass(frozen=True)
class Card:
    row: Row
    picture: Image.Image
    heat: Image.Image | None


@dataclass(frozen=True)
class Matrix:
    of: str
    labels: list[str]
    counts: list[list[int]]
    totals: list[int]
    left_out: int


def write_report(file: Path, scored: Scored, metrics: Metrics) -> None:
    has_classes = "confusion" in metrics
    surest_first = sorted(zip(scored.rows, scored.outcomes, strict=True), key=lambda pair: -pair[1].answer.confidence)
    wrong = [pair for pair in surest_first if not pair[0]["right"]]
    has_heat = scored.predictor is not None and scored.outcomes[0].answer.probabilities is not None
    surest_of_class = {row["label"]: (row, outcome) for row, outcome in reversed(surest_first) if row["right"]}
    right = list(surest_of_class.values())[-_RIGHT_WITH_HEAT:] if has_heat else []
    write_page(
        file,
        "evaluate/report.html",
        title=scored.title,
        metrics=metrics,
        names=[name for name in scored.task.metric_names if metrics[name] is not None],
        matrix=_class_matrix(metrics["confusion"]) if has_classes else _character_matrix(scored),
        charts=[*curves.threshold_charts(scored, has_classes), curves.calibration_chart(scored)],
        training=curves.training_charts(scored.histories or _saved_histories(scored)),
        wrong=len(wrong),
        has_heat=has_heat,
        mistakes=[_card(scored, *pair, has_heat) for pair in wrong[: _MISTAKES_WITH_HEAT if has_heat else _MISTAKES]],
        right=[_card(scored, *pair, has_heat) for pair in right],
    )


def _card(scored: Scored, row: Row, outcome: Outcome, with_heat: bool) -> Card:
    image = scored.load(outcome.sample)
    if "regions" in row:
        return Card(row, _fitted(scored.task.draw(image, row), _MARKED_SIZE), None)
    picture = _fitted(Image.fromarray(flatten(image, contrasting_page(image))), _PICTURE_SIZE)
    if not (with_heat and scored.predictor):
        return Card(row, picture, None)
    heat = heat_map(scored.predictor, image, row["label"])
    return Card(row, picture, Image.fromarray(overlaid(np.asarray(picture), heat)))


def _fitted(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A tiny image is enlarged with its pixels left sharp, as they are all that the model had."""
    if max(picture.size) < 64:
        return ImageOps.contain(picture, size, Image.Resampling.NEAREST)
    picture.thumbnail(size)
    return picture


def _class_matrix(confusion: Metrics) -> Matrix:
    return _matrix("classes", confusion["labels"], np.array(confusion["matrix"]))


def _character_matrix(scored: Scored) -> Matrix:
    """Lines each reading up with its truth. A character that was dropped or made up is paired with nothing."""
    pairs: Counter[tuple[str, str]] = Counter()
    for row in scored.rows:
        truth, answer = (
            row[key].lower() if scored.task.options.ignore_case else row[key] for key in ("truth", "label")
        )
        for _, start, end, answer_start, answer_end in Levenshtein.opcodes(truth, answer):
            true_part, read_part = list(truth[start:end]), list(answer[answer_start:answer_end])
            true_part, read_part = true_part or [""] * len(read_part), read_part or [""] * len(true_part)
            pairs.update(zip(true_part, read_part, strict=True))
    labels = sorted({character for pair in pairs for character in pair})
    return _matrix("characters", labels, np.array([[pairs[truth, answer] for answer in labels] for truth in labels]))


def _matrix(of: str, labels: list[str], counts: np.ndarray) -> Matrix:
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    kept = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
    shown, totals = counts[np.ix_(kept, kept)].tolist(), counts.sum(axis=1)[kept].tolist()
    return Matrix(of, [labels[position] for position in kept], shown, totals, len(labels) - len(kept))


def _saved_histories(scored: Scored) -> list[list[Row]]:
    if scored.predictor and scored.predictor.folder:
        with suppress(OSError, ValueError, KeyError):  # The page then says that the model kept none.
            return [json.loads((scored.predictor.folder / RUN / "history.json").read_bytes())["history"]]
    return []
