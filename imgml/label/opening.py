"""Decides which images there are to label, and which file their labels go to."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from imgml.data.dataset import read_dataset
from imgml.data.labels import (
    LABELS_FILE,
    NOT_FOR_A_CELL,
    LabelsFile,
    Row,
    file_key,
    labels_file,
    read_labels,
    rows_by_file,
)
from imgml.data.types import Sample
from imgml.errors import ImgmlError, counted, listed
from imgml.label.ledger import Ledger, Mark

log = logging.getLogger(__name__)


def open_ledger(data: Path, classes: Sequence[str] | None, out: Path | None, labels_from_names: bool) -> Ledger:
    samples = _nameable(read_dataset(data, labels_from_names))
    own = labels_file(data) if data.is_dir() else None if data.suffix.lower().startswith(".json") else data
    file = _destination(data, own, out)
    rows = LabelsFile(file)
    own_rows = rows_by_file(own, rows.read() if file == own else read_labels(own)) if own and own.exists() else {}
    if data.is_dir() and not labels_from_names and not any(row.get("label") for row in own_rows.values()):
        samples = _without_mere_folders(samples, data, classes or (), own_rows)
    ledger = Ledger(file, [*samples, *_discarded(own, own_rows)], rows, file != own, {} if file == own else own_rows)
    if file != own and ledger.is_foreign:
        raise ImgmlError(f"'{file}' holds the labels of other images than those of '{data}'. Choose another --out.")
    return ledger


def _destination(data: Path, own: Path | None, out: Path | None) -> Path:
    if own and (os.path.realpath(out) == os.path.realpath(own) if out else _is_writable(own)):
        return own
    if out and out.suffix.lower() != ".csv":
        raise ImgmlError(f"--out names a CSV file, like mine.csv, and not '{out}'.")
    if out and not out.parent.is_dir():
        raise ImgmlError(f"the folder '{out.parent}' does not exist. Make it, or choose another --out.")
    name = Path(os.path.abspath(data))
    return Path(os.path.realpath(out or f"{name.name if data.is_dir() else name.stem}-{LABELS_FILE}"))


def require_writable(ledger: Ledger, data: Path) -> None:
    if not _is_writable(ledger.file):
        raise ImgmlError(f"cannot write to '{ledger.file}'. Name another file for the labels with --out.")
    if ledger.file in (data, labels_file(data)):
        log.info("labels go to %s", ledger.file)
    else:
        log.info("labels go to %s; give that file to train as its --data", ledger.file)


def _is_writable(file: Path) -> bool:
    return os.access(file.parent, os.W_OK) and (not file.exists() or os.access(file, os.W_OK))


def _nameable(samples: list[Sample]) -> list[Sample]:
    if odd := [sample.path for sample in samples if NOT_FOR_A_CELL.search(sample.path)]:
        message = "left out %s whose name %s cannot hold, because it has a backslash or is not UTF-8: %s"
        log.warning(message, counted(len(odd), "image"), LABELS_FILE, listed(odd))
    return [sample for sample in samples if not NOT_FOR_A_CELL.search(sample.path)] if odd else samples


def _without_mere_folders(
    samples: list[Sample], data: Path, classes: Sequence[str], rows: dict[str, Row]
) -> list[Sample]:
    """`images/` alone is no class. Nor are `monday/` and `tuesday/`, when the classes are cat and dog."""
    names = {sample.label for sample in samples if not rows or file_key(sample.path) not in rows}
    is_named = {name.casefold() for name in names if name} & {name.casefold() for name in classes}
    if is_named or (len(names) > 1 and len(classes) < 2):
        return samples
    if any(sample.label and sample.label not in sample.path for sample in samples):
        return samples  # The labels came from a split's own file.
    if folders := sorted(filter(None, names)):
        log.info(
            "in '%s', taking %s for plain folders; to keep one as a class, name it in --classes", data, listed(folders)
        )
    return [replace(sample, label=None) if sample.label else sample for sample in samples]


def _discarded(own: Path | None, rows: dict[str, Row]) -> list[Sample]:
    """The dataset leaves these out, but the page can bring them back."""
    paths = [own.parent / row["path"] for row in rows.values() if own and Mark.of_row(row).discarded]
    return [Sample(str(path), group=rows[file_key(path)].get("group") or None) for path in paths if path.is_file()]
