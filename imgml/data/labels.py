"""labels.csv: its rows, and the one writer."""

import codecs
import csv
import logging
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from imgml.data.sheets import read_sheet
from imgml.data.text_files import composed, escape_cell
from imgml.data.whole_files import replacing
from imgml.errors import ImgmlError

log = logging.getLogger(__name__)

LABELS_FILE = "labels.csv"
Row = dict[str, str]
FLAGS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0", ""), False)
NOT_FOR_A_CELL = re.compile(r"[\ud800-\udfff]" if os.sep == "\\" else r"[\ud800-\udfff\\]")
"""What a file's name may hold and its row cannot: bytes that are not UTF-8, and a backslash that is no separator."""
REPLACES = "replaces"
"""The column in which `scrape` lists the smaller copies that an image took the place of."""
_ONE_VALUE = ("label", "split", "group", "labelled_by", "discarded", "ratio")


@dataclass
class Table:
    columns: list[str] = field(default_factory=lambda: ["path", "label"])
    rows: dict[str, Row] = field(default_factory=dict)
    """By path, with forward slashes."""
    changed: set[str] = field(default_factory=set, compare=False)
    """The paths that `update` has been given since the table was read or written."""
    has_title: bool = field(default=False, compare=False)
    """Whether its file has rows above the header, which are not written back."""

    def update(self, path: str, **cells: str) -> None:
        self.columns += [column for column in cells if column not in self.columns]
        self.rows.setdefault(path, {"path": path}).update(cells)
        self.changed.add(path)


def file_key(path: str | Path) -> str:
    """The same for each spelling of a path."""
    return composed(os.path.normcase(os.path.abspath(path)))


def rows_by_file(file: Path, table: Table) -> dict[str, Row]:
    """The rows of the table in `file`, by the `file_key` of their images."""
    folder = os.path.abspath(file.parent)
    return {file_key(os.path.join(folder, path)): row for path, row in table.rows.items()}


def labels_file(folder: Path) -> Path:
    """The folder's labels.csv, in whatever letter case it has: a disk that ignores case would find any."""
    if (usual := folder / LABELS_FILE).exists():
        return usual
    any_case = "".join(f"[{letter}{letter.upper()}]" for letter in LABELS_FILE)
    return min(folder.glob(any_case), default=usual)


def read_labels(path: Path) -> Table:
    columns, records, has_title = read_sheet(path)
    table, by_name = Table(columns, has_title=has_title), dict[str, Row]()
    for line, cells in records:
        where = f"{path}, line {line}"
        if any(cells[len(columns) :]):
            raise ImgmlError(f"{where} has more cells than the header. Put quotes around a cell that holds a comma.")
        row = dict(zip(columns, cells + [""] * len(columns), strict=False))
        if not row["path"]:
            raise ImgmlError(f"{where} has no path.")
        row["path"] = row["path"].replace("\\", "/").removeprefix("./")
        if (first := by_name.setdefault(composed(row["path"]), row)) is row:
            table.rows[row["path"]] = row
        else:
            _merge(first, row, where)
    return table


def _merge(first: Row, again: Row, where: str) -> None:
    """Keep all that two rows say of one image, unless they disagree on what imgml reads."""
    for column, cell in again.items():
        if column == "path" or cell == (earlier := first[column]):
            continue
        if column == "label" or (column in _ONE_VALUE and cell and earlier):
            raise ImgmlError(
                f"{where}: the {column} of {first['path']} is both '{earlier}' and '{cell}'. Keep one row."
            )
        first[column] = " | ".join(filter(None, (earlier, cell)))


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
        self._had_byte_order_mark = False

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
            if self._had_byte_order_mark and not content.isascii():  # Without it, Excel garbles the accents.
                content = codecs.BOM_UTF8 + content
            if table.has_title:
                self._keep_original()
                table.has_title = False
            with replacing(self.path, locked=True) as stream:
                stream.write(content)
            self._content = content

    def _current(self) -> Table:
        content = self.path.read_bytes() if self.path.exists() else None
        if content is None or content != self._content:
            self._table = Table() if content is None else read_labels(self.path)
            self._content, self._lines = content, {}
            self._had_byte_order_mark = content is not None and content.startswith(codecs.BOM_UTF8)
        return self._table

    def _keep_original(self) -> None:
        original = self.path.with_name(f"{self.path.name}.{time.strftime('%Y%m%d-%H%M%S')}.bak")
        shutil.copyfile(self.path, original)
        log.info("%s is written without the rows above its header; %s has them", self.path, original.name)

    def _encode(self, paths: Collection[str]) -> None:
        rows, columns = self._table.rows, self._table.columns
        records = ([rows[path].get(column, "") for column in columns] for path in paths)
        self._lines.update(zip(paths, self._as_lines(records), strict=True))

    def _as_lines(self, records: Iterable[list[str]]) -> list[str]:
        lines: list[str] = []
        writer = csv.writer(SimpleNamespace(write=lines.append), "excel-tab" if self.path.suffix == ".tsv" else "excel")
        writer.writerows([cell and escape_cell(cell) for cell in cells] for cells in records)
        return lines
