"""The label of each image, in memory and in labels.csv. Memory changes only once the file has."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from imgml.data.labels import FLAGS, REPLACES, LabelsFile, Row, Table, file_key, rows_by_file
from imgml.data.text_files import composed
from imgml.data.types import Sample
from imgml.settings import relative_path

PERSON, MODEL = "person", "model"


class Mark(NamedTuple):
    """What has been said of one image."""

    label: str | None = None
    labelled_by: str = ""
    discarded: bool = False
    not_label: str = ""
    """A class that a person has ruled out, without saying which is right."""
    audited: str = ""
    """A label that a person gave after the audit had questioned the image."""

    @classmethod
    def of_row(cls, row: Row) -> "Mark":
        label = composed(row.get("label", "")) or None
        labelled_by = (row.get("labelled_by", "").lower() or PERSON) if label else ""
        discarded = FLAGS.get(row.get("discarded", "").lower(), False)
        return cls(label, labelled_by, discarded, row.get("not_label", ""), row.get("audited", ""))

    @property
    def cells(self) -> Row:
        return {**self._asdict(), "label": self.label or "", "discarded": "true" if self.discarded else ""}

    @property
    def is_checked(self) -> bool:
        return self.discarded or self.labelled_by == PERSON


Edit = Callable[[Mark], Mark]


@dataclass(frozen=True)
class Change:
    index: int
    before: Mark
    after: Mark

    def undo(self, mark: Mark) -> Mark:
        """Whatever another tab or program has written since then stays."""
        return self.before if mark == self.after else mark


class Ledger:
    """Images are known by their positions in `samples`."""

    def __init__(
        self, file: Path, samples: Sequence[Sample], rows: LabelsFile, lists_all: bool, inherited: Mapping[str, Row]
    ) -> None:
        """With `lists_all`, the file is a dataset in itself, whose rows start as the `inherited` ones."""
        self.file, self.samples, self.version = file, list(samples), 0
        self._rows, self._lists_all, self._lock = rows, lists_all, threading.Lock()
        keys = [file_key(sample.path) for sample in samples]
        written = rows_by_file(file, rows.read())
        self._inherited = [inherited.get(key) for key in keys]
        self.paths = [
            written[key]["path"] if key in written else _row_path(sample.path, file)
            for key, sample in zip(keys, samples, strict=True)
        ]
        self.marks = [
            Mark.of_row(row) if (row := written.get(key) or inherited.get(key)) else _mark_of(sample)
            for key, sample in zip(keys, samples, strict=True)
        ]
        self.is_foreign = bool(written) and written.keys().isdisjoint(keys)
        self._implied: defaultdict[tuple[str, str | None], list[int]] = defaultdict(list)
        """By folder and label, the images of which some have no row."""
        places = [(path.rpartition("/")[0], mark.label) for path, mark in zip(self.paths, self.marks, strict=True)]
        lacking = {place for place, key in zip(places, keys, strict=True) if key not in written}
        for index, place in enumerate(places):
            if place in lacking and (place[0] or lists_all):
                self._implied[place].append(index)
        self._tally = Counter(self.marks)

    def tally(self) -> dict[Mark, int]:
        return {mark: count for mark, count in self._tally.copy().items() if count}

    def labelled(self) -> dict[int, Sample]:
        """The images that have a label now, and are not discarded."""
        return {
            index: replace(sample, label=mark.label, labelled_by=mark.labelled_by)
            for index, (sample, mark) in enumerate(zip(self.samples, self.marks, strict=True))
            if mark.label and not mark.discarded
        }

    def write(self, edits: Iterable[tuple[int, Edit]]) -> list[Change]:
        """Apply each edit to the mark as it is on disk, all in one step. Returns a change for each."""
        with self._lock:
            with self._rows.editing() as table:
                changes = [self._edit(table, index, edit) for index, edit in edits]
                self._spell_out_implied(table)
            for change in changes:
                self._tally[change.after] += 1
                self._tally[self.marks[change.index]] -= 1
                self.marks[change.index] = change.after
            self.version += 1
        return changes

    def image_file(self, index: int) -> str:
        if not os.path.exists(self.samples[index].path):
            with self._lock:
                self._follow_replacement(self._rows.read(), index)
        return self.samples[index].path

    def _follow_replacement(self, table: Table, index: int) -> None:
        """`scrape` may have put a larger copy in the image's place since this ledger was opened."""
        old = self.paths[index]
        if old in table.rows or REPLACES not in table.columns or os.path.exists(self.samples[index].path):
            return
        if new := next((path for path, row in table.rows.items() if old in row.get(REPLACES, "").split()), None):
            self.paths[index], self.samples[index] = new, replace(self.samples[index], path=str(self.file.parent / new))

    def _edit(self, table: Table, index: int, edit: Edit) -> Change:
        self._follow_replacement(table, index)
        row = table.rows.get(self.paths[index])
        before = Mark.of_row(row) if row else self.marks[index]
        if (after := edit(before)) != before or not row:
            self._put(table, index, after)
        return Change(index, before, after)

    def _put(self, table: Table, index: int, mark: Mark) -> None:
        path, sample, cells = self.paths[index], self.samples[index], mark.cells
        if path not in table.rows:  # A row wins over all else that the dataset says of an image.
            known = {"group": sample.group, "ratio": sample.ratio, "split": self._lists_all and sample.split}
            cells = {name: str(value) for name, value in known.items() if value} | cells
            cells = {name: cell for name, cell in (self._inherited[index] or {}).items() if name != "path"} | cells
        table.update(path, **{name: cell for name, cell in cells.items() if cell or name in table.columns})

    def _spell_out_implied(self, table: Table) -> None:
        """The rows decide which folders are classes, so each folder needs a row that says what it has been saying."""
        for (_, label), indices in self._implied.items():
            rows = (table.rows.get(self.paths[index]) for index in indices)
            if self._lists_all or not any(row and Mark.of_row(row).label == label for row in rows):
                rowless = (index for index in indices if self.paths[index] not in table.rows)
                for index in islice(rowless, None if self._lists_all else 1):
                    self._put(table, index, self.marks[index])


def _mark_of(sample: Sample) -> Mark:
    return Mark(sample.label, sample.labelled_by if sample.label else "")


def _row_path(path: str, file: Path) -> str:
    whole, folder = os.path.abspath(path), os.path.join(os.path.dirname(os.path.abspath(file)), "")
    if whole.startswith(folder):
        return whole.removeprefix(folder).replace(os.sep, "/")
    return relative_path(Path(whole), file.parent).removeprefix("./")
