"""Run a model on images, and check what it answers."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgml.data.decode import DEFAULT_LIMITS, ImageLike, Limits
from imgml.data.labels import file_key
from imgml.data.text_files import read_json_lines
from imgml.data.types import PathLike
from imgml.errors import ImgmlError, counted, listed
from imgml.inference.inputs import STDIN, Inputs, as_items, expand
from imgml.inference.predictor import Predictor
from imgml.models.registry import model_for_checks
from imgml.options import one_or_many
from imgml.parallel import ordered_map
from imgml.predict.ignore import Ignores
from imgml.predict.shards import WHOLE, Shard
from imgml.tasks.base import Row

if TYPE_CHECKING:
    from imgml.predict.annotate import Annotator
    from imgml.reports.junit import Suite

log = logging.getLogger(__name__)
_SUITE = "imgml predict"


def predict(
    inputs: Inputs,
    model: PathLike | None = None,
    *,
    min_confidence: float = 0.0,
    fail_on: Sequence[str] = (),
    baseline: PathLike | None = None,
    annotate: PathLike | None = None,
    junit: PathLike | None = None,
    shard: str | None = None,
    device: str = "cpu",
    limits: Limits = DEFAULT_LIMITS,
    **options: Any,
) -> "Predictions":
    """Predict for files, folders, `-` (paths on standard input) or images in memory. `shard` is like `2/8`."""
    junit_file = None if junit is None else _begin_junit(junit)
    part = WHOLE if shard is None else Shard.parse(shard)
    if not 0 <= min_confidence <= 1:
        raise ImgmlError(f"--min-confidence runs from 0 to 1, so it cannot be {min_confidence:g}.")
    items = list(as_items(inputs))
    paths = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    if paths and len(paths) == len(items) and not any(path == STDIN or os.path.lexists(path) for path in paths):
        raise ImgmlError(f"there is no such file or folder: {listed(paths)}.")
    if fail_on or baseline is not None:
        model = model_for_checks(model, "--fail-on" if fail_on else "--baseline")
    predictor = Predictor.load(model, device=device, limits=limits, **options)
    if baseline is not None and not (fail_on := fail_on or predictor.task.failing_labels):
        raise ImgmlError("--baseline forgives old failures, so it needs --fail-on to say which labels fail.")

    failing = frozenset(map(predictor.task.spelling_of, one_or_many(fail_on)))
    predictions = Predictions(predictor, items, paths, failing, min_confidence, part, junit_file)
    if baseline is not None:
        predictions.baseline = _read_baseline(Path(baseline))
    if annotate:
        from imgml.predict.annotate import Annotator

        predictions.annotator = Annotator(annotate, paths, predictor)
    return predictions


@dataclass
class Predictions:
    """Iterate for the rows, in input order. `failures` and `unreadable` fill as it goes.

    Asking for either before any row does all the work, so that a check never passes for not having run.
    """

    predictor: Predictor
    items: Sequence[ImageLike]
    paths: Sequence[str]
    fail_on: frozenset[str]
    min_confidence: float
    shard: Shard = WHOLE
    junit: Path | None = None
    baseline: dict[str, Row] = field(default_factory=dict)
    annotator: "Annotator | None" = None
    checked: int = 0
    forgiven: int = 0
    """The images that fail, but no more than in the baseline."""
    _failures: list[str] = field(default_factory=list)
    _unreadable: list[Row] = field(default_factory=list)
    _begun: bool = False

    @property
    def failures(self) -> list[str]:
        """The reasons of each check that failed."""
        self._run_if_not_begun()
        return self._failures

    @property
    def unreadable(self) -> list[Row]:
        self._run_if_not_begun()
        return self._unreadable

    def _run_if_not_begun(self) -> None:
        if not self._begun:
            for _ in self:
                pass

    def __iter__(self) -> Iterator[Row]:
        self._begun, self.checked, self.forgiven = True, 0, 0
        self._failures.clear()
        self._unreadable.clear()
        if self.junit is None:
            yield from self._rows(None)
            return
        from imgml.reports.junit import writing

        with writing(self.junit, _SUITE) as suite:
            yield from self._rows(suite)

    def _rows(self, suite: "Suite | None") -> Iterator[Row]:
        ignores, found, skipped = Ignores(), 0, 0

        def wanted() -> Iterator[ImageLike]:
            nonlocal found, skipped
            for item in expand(self.items):
                found += 1
                if not self.shard.holds(item, found):
                    continue
                if isinstance(item, str) and ignores.skips(item):
                    skipped += 1
                elif not (isinstance(item, str) and self.annotator and self.annotator.wrote(item)):
                    yield item

        rows = (self._checked(row, ignores, suite) for row in self.predictor.rows_of(wanted()))
        yield from ordered_map(self.annotator.write, rows) if self.annotator else rows
        if skipped:
            log.info("skipped %s by %s", counted(skipped, "image"), listed(sorted(ignores.used)))
        if not found and STDIN in self.paths:
            log.info("no line of standard input names an image file. A folder goes among the arguments.")
        elif not found and self.paths:
            raise ImgmlError(f"no images found in {listed(self.paths)}.")

    def _checked(self, row: Row, ignores: Ignores, suite: "Suite | None") -> Row:
        task, path = self.predictor.task, row["path"]
        if "error" in row:
            self._unreadable.append(row)
            if suite:
                suite.add(path or "image", error=row["error"])
            return row
        if path and (regions := ignores.exempt_regions(path)):
            row = task.exempting(row, regions)
        # Even with no check asked for, a report must not show a verdict of `fail` as a test that passed.
        fails = row["label"] in (self.fail_on or task.failing_labels)
        reasons = task.reasons(row, self.baseline.get(_key(path), {}) if path else {}) if fails else []
        self._failures += reasons if self.fail_on else []
        self.checked += 1
        self.forgiven += fails and not reasons
        if suite:
            suite.add(path or "image", failures=reasons, note=f"{row['label']} ({row['confidence']:.0%})")
        return row if row["confidence"] >= self.min_confidence else {**row, "label": None}


def _begin_junit(name: PathLike) -> Path:
    from imgml.reports.junit import begin

    return begin(name, _SUITE)


def _read_baseline(file: Path) -> dict[str, Row]:
    rows = {_key(row["path"]): row for _, row in read_json_lines(file)}
    if rows and not any(os.path.exists(row["path"].replace("\\", "/")) for row in rows.values()):
        paths = listed((row["path"] for row in rows.values()), most=2)
        log.warning("%s forgives nothing: no file that it names (%s) is found from this folder", file, paths)
    return rows


def _key(path: str) -> str:
    return file_key(path.replace("\\", "/"))
