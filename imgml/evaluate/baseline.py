"""Whether a model is worse than an earlier one, by McNemar's exact test on the images that both scored."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from imgml.data.text_files import read_json
from imgml.data.types import PathLike
from imgml.errors import ImgmlError, counted
from imgml.evaluate.scored import Scored
from imgml.tasks import Answer, Outcome
from imgml.tasks.base import Metrics, Row

SIGNIFICANCE = 0.05
_FEWEST_IMAGES = 5
"""With fewer, even a model that lost every one of them would pass: (1/2)^4 is over 0.05."""
_MOST_REASONS = 20
_ROW = {"hash": str, "label": str, "truth": str, "right": bool}


@dataclass(frozen=True)
class Baseline:
    file: str
    rows: dict[str, Row]
    """By hash, so that a renamed image is still the same image, and copies of one count once."""

    @classmethod
    def read(cls, file: PathLike) -> Self:
        content = read_json(Path(file))
        rows = content.get("rows") if isinstance(content, dict) else None
        if not isinstance(rows, list) or not rows or not all(map(_is_row, rows)):
            raise ImgmlError(
                f"{file} is not a baseline: it lacks a row for each image. "
                f"Make one with: imgml evaluate DATA --model OLD --format json > {file}"
            )
        return cls(os.fspath(file), {row["hash"]: row for row in rows})

    def compare(self, scored: Scored) -> Metrics:
        from scipy.special import bdtr

        now = {row["hash"]: (row, outcome) for row, outcome in zip(scored.rows, scored.outcomes, strict=True)}
        shared = [digest for digest in now if digest in self.rows]
        # A retrained model has learnt from most of the images that were new to the old one. Those are not missing.
        self._check_overlap(len(shared), len(self.rows.keys() - set(scored.excluded)))
        broken, fixed, right_before = list[Row](), list[Row](), 0
        for digest in shared:
            old, (row, outcome) = self.rows[digest], now[digest]
            was_right = old["right"]
            if old["truth"] != row["truth"]:  # The label has been corrected since, and both models answer to that.
                was_right = scored.task.is_right(Outcome(outcome.sample, Answer(old["label"], 1)))
            right_before += was_right
            if was_right != row["right"]:
                change = {"path": row["path"], "truth": row["truth"], "before": old["label"], "now": row["label"]}
                (broken if was_right else fixed).append(change)
        # The chance that so few of the changes are for the better, were each as likely to go either way.
        p_value = float(bdtr(len(fixed), len(fixed) + len(broken), 0.5)) if broken else 1.0
        return {
            "file": self.file,
            "shared": len(shared),
            "only_in_baseline": len(self.rows) - len(shared),
            "only_now": len(now) - len(shared),
            "accuracy_before": right_before / len(shared),
            "accuracy_now": (right_before - len(broken) + len(fixed)) / len(shared),
            "p_value": p_value,
            "worse": p_value < SIGNIFICANCE,
            "broken": broken,
            "fixed": fixed,
        }

    def _check_overlap(self, shared: int, expected: int) -> None:
        if 2 * shared < expected:
            raise ImgmlError(
                f"only {shared:,} of the {counted(expected, 'image')} in {self.file} that are new to this model were "
                "scored now, which is under half. Score both models on the same data."
            )
        if shared < _FEWEST_IMAGES:
            raise ImgmlError(
                f"{self.file} shares only {counted(shared, 'image')} with this run, and on fewer than "
                f"{_FEWEST_IMAGES} no model could fail the test. Score more images."
            )


def reasons(comparison: Metrics) -> list[str]:
    """Why the comparison fails, if it does."""
    if not comparison["worse"]:
        return []
    broken = comparison["broken"]
    summary = (
        f"worse than {comparison['file']}: of {counted(comparison['shared'], 'shared image')}, {len(broken):,} became "
        f"wrong and {len(comparison['fixed']):,} became right (p = {comparison['p_value']:.2g})"
    )
    changes = [f"{change['path']}: was '{change['before']}', is now '{change['now']}'" for change in broken]
    rest = [f"and {len(broken) - _MOST_REASONS:,} more"] if len(broken) > _MOST_REASONS else []
    return [summary, *changes[:_MOST_REASONS], *rest]


def _is_row(row: Any) -> bool:
    return isinstance(row, dict) and all(isinstance(row.get(name), kind) for name, kind in _ROW.items())
