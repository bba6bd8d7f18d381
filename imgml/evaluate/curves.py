"""The report's charts: ROC, precision and recall, calibration, and training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from imgml.data.types import Floats
from imgml.evaluate.scored import Scored
from imgml.reports.charts import Axis, Chart, Point, Series
from imgml.tasks.base import Row

_MOST_NAMED = 6
_MOST_POINTS = 120
_BINS = 10
_DIAGONAL = Series("", [(0, 0), (1, 1)], "guide")


@dataclass(frozen=True)
class _Question:
    """A yes or no for each image, and the model's score for yes."""

    name: str
    truths: NDArray[np.bool_]
    scores: Floats


def threshold_charts(scored: Scored, has_classes: bool) -> list[Chart]:
    """ROC and precision-recall curves: for each class or, where there are none, for telling right from wrong."""
    questions = _class_questions(scored) if has_classes else [_Question("right answers", *_right_and_sure(scored))]
    rocs, precisions = [], []
    for question in (q for q in questions if q.truths.any() and not q.truths.all()):
        false_alarms, found, _ = metrics.roc_curve(question.truths, question.scores)
        rocs.append((metrics.auc(false_alarms, found), question.name, _thinned(false_alarms, found)))
        precision, recall, _ = metrics.precision_recall_curve(question.truths, question.scores)
        area = metrics.average_precision_score(question.truths, question.scores)
        precisions.append((area, question.name, _thinned(recall, precision)))
    if not rocs:
        return []
    note = "Each class against the rest" if has_classes else "How well confidence picks out the right answers"
    note += f"; the {_MOST_NAMED} weakest of {len(rocs)} are named" if len(rocs) > _MOST_NAMED else ""
    note += ". The number is the area under the curve."
    return [
        Chart("ROC", Axis.shares("false positive rate"), Axis.shares("recall"), [_DIAGONAL, *_series(rocs)], note),
        Chart("Precision and recall", Axis.shares("recall"), Axis.shares("precision"), _series(precisions), note),
    ]


def calibration_chart(scored: Scored) -> Chart:
    right, confidences = _right_and_sure(scored)
    # Bins of equal counts: of equal width, most would hold an image or two, and show only chance.
    bins = np.array_split(np.argsort(confidences, kind="stable"), min(_BINS, max(1, len(right) // 10)))
    points = [(float(confidences[members].mean()), float(right[members].mean())) for members in bins]
    error = float(np.mean([abs(confidence - share) for confidence, share in points]))
    note = f"Each dot is about {len(bins[0]):,} images. Below the line, the model is too sure. Mean gap: {error:.1%}."
    series = [_DIAGONAL, Series("", points, "joined")]
    return Chart("Calibration", Axis.shares("confidence"), Axis.shares("answers that are right"), series, note)


def training_charts(histories: Sequence[Sequence[Row]]) -> list[Chart]:
    """For one run, or with a line for each fold."""
    if not (rows := [row for history in histories for row in history]):
        return []
    steps = Axis.around("step", [0, *(row["step"] for row in rows)])

    def chart(key: str, title: str, percent: bool = False) -> Chart:
        series = [
            Series(f"fold {number}" if len(histories) > 1 else "", [(r["step"], r[key]) for r in history], "joined")
            for number, history in enumerate(histories, 1)
        ]
        return Chart(title.capitalize(), steps, Axis.around(title, (float(r[key]) for r in rows), percent), series)

    return [
        chart("loss", "training loss"),
        chart("val_loss", "validation loss"),
        chart("val_accuracy", "validation accuracy", percent=True),
    ]


def _right_and_sure(scored: Scored) -> tuple[NDArray[np.bool_], Floats]:
    return np.array([row["right"] for row in scored.rows]), np.array([o.answer.confidence for o in scored.outcomes])


def _class_questions(scored: Scored) -> list[_Question]:
    labels = scored.task.labels
    truths = np.array([row["label"] if row["right"] else row["truth"] for row in scored.rows], object)
    scores = np.empty((len(truths), len(labels)))
    for own, outcome in zip(scores, scored.outcomes, strict=True):
        answer = outcome.answer
        if answer.probabilities is not None:
            own[:] = answer.probabilities
        else:  # A verdict has one confidence, and the other answers share the rest.
            own[:] = (1 - answer.confidence) / (len(labels) - 1)
            own[labels.index(answer.label)] = answer.confidence
    return [_Question(label, truths == label, scores[:, position]) for position, label in enumerate(labels)]


def _series(curves: list[tuple[float, str, list[Point]]]) -> list[Series]:
    """The weakest in colour, on top of the others."""
    ranked = [(f"{name} ({area:.3f})", points) for area, name, points in sorted(curves, key=lambda curve: curve[0])]
    faint = [Series(name, points, "faint") for name, points in ranked[_MOST_NAMED:]]
    return faint + [Series(name, points) for name, points in ranked[:_MOST_NAMED]]


def _thinned(across: NDArray[Any], up: NDArray[Any]) -> list[Point]:
    """Points evenly spaced along the curve's length, so that its size does not grow with the images."""
    length = np.concatenate([[0], np.cumsum(np.hypot(np.diff(across), np.diff(up)))])
    ends = np.searchsorted(length, np.linspace(0, length[-1], _MOST_POINTS)).clip(0, len(length) - 1)
    kept = np.unique([*ends, *(ends - 1).clip(0)])
    return list(zip(across[kept].tolist(), up[kept].tolist(), strict=True))
