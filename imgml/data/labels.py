"""labels.csv: reading it as spreadsheets save it, and the one writer."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from imgml.data.text_files import escape_cell, read_text, unescape_cell
from imgml.data.walk import IMAGE_SUFFIXES
from imgml.errors import ImgmlError, listed

LABELS_FILE = "labels.csv"
Row = dict[str, str]

# Each column's spellings, best first, compared without case, spaces or underscores.
_SPELLINGS = {
    "path": ("path", "filepath", "imagepath", "filename", "file", "imagename", "imagefile", "image", "fname", "img"),
    "label": ("label", "labels", "class", "classname", "category", "text", "target"),
    "split": ("split",),
    "group": ("group",),
    "labelled_by": ("labelledby", "labeledby"),
    "discarded": ("discarded",),
    "ratio": ("ratio",),
}


@dataclass
class Table:
    columns: list[str] = field(default_factory=lambda: ["path", "label"])
    rows: dict[str, Row] = field(default_factory=dict)
    """By path, with forward slashes."""

    def update(self, path: str, **cells: str) -> None:
        self.columns += [column for column in cells if column not in self.columns]
        self.rows.setdefault(path, {"path": path}).update(cells)


def read_labels(path: Path) -> Table:
    columns, records = _records(path)
    table = Table(columns)
    for line, cells in records:
        where = f"{path}, line {line}"
        if any(cells[len(columns) :]):
            raise ImgmlError(f"{where} has more cells than the header. Put quotes around a cell that holds a comma.")
        row = dict(zip(columns, cells + [""] * len(columns), strict=False))
        if not row["path"]:
            raise ImgmlError(f"{where} has no path.")
        key = row["path"] = row["path"].replace("\\", "/").removeprefix("./")
        earlier = table.rows.setdefault(key, row)
        if earlier.get("label") != row.get("label"):
            raise ImgmlError(
                f"{where}: {key} is labelled both '{earlier['label']}' and '{row['label']}'. Keep one row."
            )
    return table


@contextmanager
def editing_labels(path: Path) -> Iterator[Table]:
    """Lock, read, let the caller change the table, then replace the file in one step. Unknown columns are kept."""
    from filelock import FileLock

    with FileLock(path.with_name(f".{path.name}.lock")):
        table = read_labels(path) if path.exists() else Table()
        yield table
        draft = path.with_name(f".{path.name}.new")
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(escape_cell, table.columns))
            writer.writerows([escape_cell(row.get(name, "")) for name in table.columns] for row in table.rows.values())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _records(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The columns, and the cells below them by line number. The delimiter is the one that shows a header."""
    text = read_text(path)
    problem = "it has no header with a 'path' and a 'label' column"
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            records = [(reader.line_num, [unescape_cell(cell) for cell in cells]) for cells in reader if any(cells)]
        except csv.Error as error:
            problem = f"line {reader.line_num} has an unmatched quote ({error})"
            continue
        records = [(line, cells) for line, cells in records if any(cells)]
        for position, (_, cells) in enumerate(records[:10]):  # A spreadsheet may have a title above its header.
            columns = _columns(cells)
            if "path" in columns and len(columns) > 1:
                if not {"label", "ratio"} & set(columns):
                    raise ImgmlError(f"{path} has no 'label' column. Its columns are {listed(cells, most=20)}.")
                return columns, records[position + 1 :]
            if len(cells) == 2 and os.path.splitext(cells[0])[1].lower() in IMAGE_SUFFIXES and position == 0:
                return ["path", "label"], records
    raise ImgmlError(f"cannot read {path}: {problem}.")


def _columns(header: list[str]) -> list[str]:
    columns = [name or f"column_{number}" for number, name in enumerate(header, 1)]
    folded = [re.sub(r"[\s_-]", "", name).casefold() for name in header]
    for column, spellings in _SPELLINGS.items():
        if found := next((spelling for spelling in spellings if spelling in folded), None):
            columns[folded.index(found)] = column
    return columns
