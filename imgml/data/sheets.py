"""Finds the header and the cells of a table of labels, however a spreadsheet saved it."""

import csv
import io
import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from imgml.data.text_files import NOTE_TO_EXCEL, read_text, unescape_cell
from imgml.data.walk import IMAGE_SUFFIXES
from imgml.errors import ImgmlError, listed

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


class Sheet(NamedTuple):
    columns: list[str]
    records: list[tuple[int, list[str]]]
    """The cells below the header, after their line numbers."""
    has_title: bool = False


def read_sheet(path: Path) -> Sheet:
    """The delimiter is the one that shows a header."""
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
                above = [cells[0] for _, cells in records[:position]]
                return Sheet(columns, records[position + 1 :], not all(map(NOTE_TO_EXCEL.match, above)))
            if len(cells) == 2 and os.path.splitext(cells[0])[1].lower() in IMAGE_SUFFIXES and position == 0:
                return Sheet(["path", "label"], records)
    raise ImgmlError(f"cannot read {path}: {problem}.")


def _columns(header: list[str]) -> list[str]:
    columns = [name or f"column_{number}" for number, name in enumerate(header, 1)]
    folded = [re.sub(r"[\s_-]", "", name).casefold() for name in header]
    for column, spellings in _SPELLINGS.items():
        if found := next((spelling for spelling in spellings if spelling in folded), None):
            columns[folded.index(found)] = column
    # Rows are kept by column name, so a second column of one name would take the place of the first.
    seen = Counter[str]()
    for position, name in enumerate(columns):
        seen[name] += 1
        columns[position] = f"{name} ({seen[name]})" if seen[name] > 1 else name
    return columns
