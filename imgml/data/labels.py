"""labels.csv: reading it as spreadsheets save it, and the one writer."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from imgml.data.text_files import escape_cell, read_text, unescape_cell
from imgml.data.walk import IMAGE_SUFFIXES
from imgml.data.whole_files import replacing
from imgml.errors import ImgmlError, listed

LABELS_FILE = "labels.csv"
Row = dict[str, str]
FLAGS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0", ""), False)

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
    changed: set[str] = field(default_factory=set, compare=False)
    """The paths that `update` has been given since the table was read or written."""

    def update(self, path: str, **cells: str) -> None:
        self.columns += [column for column in cells if column not in self.columns]
        self.rows.setdefault(path, {"path": path}).update(cells)
        self.changed.add(path)


def file_key(path: str | Path) -> str:
    """The same for each spelling of a path. macOS spells accents apart from their letters; editors do not."""
    return unicodedata.normalize("NFC", os.path.normcase(os.path.abspath(path)))


def rows_by_file(file: Path, table: Table) -> dict[str, Row]:
    """The rows of the table in `file`, by the `file_key` of their images."""
    folder = os.path.abspath(file.parent)
    return {file_key(os.path.join(folder, path)): row for path, row in table.rows.items()}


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


def editing_labels(path: Path) -> AbstractContextManager[Table]:
    """Lock, read, let the caller change the table, then replace the file in one step. Unknown columns are kept."""
    return LabelsFile(path).editing()


class LabelsFile:
    """For a writer that saves often. Until another writer comes between, no row is parsed or encoded twice.

    Rows must be changed through `Table.update`.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path)) if path.is_symlink() else path
        self._table = Table()
        self._lines: dict[str, str] = {}
        self._content: bytes | None = None
        """What the file held when it last matched `_table`. A timestamp is too coarse to tell."""

    def read(self) -> Table:
        """The table as it is on disk, with every row made ready for the next write."""
        table = self._current()
        self._encode(table.rows.keys() - self._lines.keys())
        return table

    @contextmanager
    def editing(self) -> Iterator[Table]:
        from filelock import FileLock

        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            table = self._current()
            width, self._content = len(table.columns), None  # If anything fails, the table is read afresh.
            yield table
            reusable = self._lines and len(table.columns) == width
            self._encode(table.changed if reusable else table.rows)
            table.changed.clear()
            content = "".join([*self._as_lines([table.columns]), *map(self._lines.__getitem__, table.rows)]).encode()
            with replacing(self.path, locked=True) as stream:
                stream.write(content)
            self._content = content

    def _current(self) -> Table:
        content = self.path.read_bytes() if self.path.exists() else None
        if content is None or content != self._content:
            self._table = Table() if content is None else read_labels(self.path)
            self._content, self._lines = content, {}
        return self._table

    def _encode(self, paths: Collection[str]) -> None:
        rows, columns = self._table.rows, self._table.columns
        records = ([rows[path].get(column, "") for column in columns] for path in paths)
        self._lines.update(zip(paths, self._as_lines(records), strict=True))

    def _as_lines(self, records: Iterable[list[str]]) -> list[str]:
        lines: list[str] = []
        writer = csv.writer(SimpleNamespace(write=lines.append), "excel-tab" if self.path.suffix == ".tsv" else "excel")
        writer.writerows([cell and escape_cell(cell) for cell in cells] for cells in records)
        return lines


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
