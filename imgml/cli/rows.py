"""Prints result rows, each as it comes."""

import csv
import json
import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

from imgml.cli import markdown
from imgml.cli.shared import visible

Row = dict[str, Any]
_COLUMNS = ("path", "label", "confidence", "error")
_TSV_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    jsonl = "jsonl"
    markdown = "markdown"


def row_printer(chosen: Format | None, top: int, label_width: int, extra: Sequence[str] = ()) -> Callable[[Row], None]:
    """`top` is how many classes each row ranks. Flat formats give those after the first as further columns, and then
    the fields named in `extra`."""
    chosen = chosen or (Format.table if sys.stdout.isatty() else Format.tsv)
    if chosen == Format.table:
        return _table_printer(label_width)
    # A name that is not UTF-8 goes out as the bytes that it came as, except in JSON, which has an escape for them.
    errors = "backslashreplace" if chosen == Format.jsonl else "surrogateescape"
    sys.stdout.reconfigure(encoding="utf-8", errors=errors, newline="", line_buffering=True)  # type: ignore[union-attr]
    if chosen == Format.jsonl:
        return lambda row: print(json.dumps(row, ensure_ascii=False) + "\n", end="")
    if chosen == Format.markdown:
        print(markdown.header(["image", "label", "confidence", "note"], right={2}))
        return lambda row: print(markdown.row([row["path"], *_for_people(row)]))
    if chosen == Format.tsv:
        return lambda row: print("\t".join(c.translate(_TSV_ESCAPES) for c in _cells(row, top, extra)) + "\n", end="")

    from imgml.data.text_files import escape_cell

    writer = csv.writer(sys.stdout)
    writer.writerow([*_COLUMNS, *(f"{name}_{rank}" for rank in range(2, top + 1) for name in _COLUMNS[1:3]), *extra])
    return lambda row: writer.writerow(map(escape_cell, _cells(row, top, extra)))


def _cells(row: Row, top: int, extra: Sequence[str]) -> list[str]:
    cells = [row.get(column) for column in _COLUMNS]
    cells += [other[name] for other in row.get("top", [])[1:] for name in _COLUMNS[1:3]]
    cells += [None] * (len(_COLUMNS) + 2 * (top - 1) - len(cells))
    return ["" if cell is None else str(cell) for cell in (*cells, *map(row.get, extra))]


def _for_people(row: Row) -> tuple[str, str, str]:
    """The label, the confidence and a note."""
    if "error" in row:
        return "error", "", row["error"]
    notes = [f"{other['label']} {other['confidence']:.1%}" for other in row.get("top", [])[1:]]
    notes += [f"{row['ratio']:.2f}:1"] if row.get("ratio") else []
    notes += [f"{row['withheld']} is under its threshold"] if "withheld" in row else []
    notes += [row["note"]] if row.get("note") else []
    confidence = "" if row.get("confidence") is None else f"{row['confidence']:.1%}"
    return "unsure" if row["label"] is None else row["label"], confidence, ", ".join(notes)


def _table_printer(label_width: int) -> Callable[[Row], None]:
    """Columns of fixed width with the path last, so that rows can stream and no name is cut."""
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True, highlight=False)
    header = [Text(f"{'label':<{label_width}}  confidence  path", "bold")]

    def show(row: Row) -> None:
        if header:
            console.print(header.pop())
        word, confidence, note = _for_people(row)
        label = Text(visible(word), "red" if "error" in row else "yellow" if row["label"] is None else "cyan")
        label.pad_right(max(0, label_width - label.cell_len))
        line = Text.assemble(label, f"  {confidence:>10}  {visible(row['path'])}")
        console.print(line.append(f"  {visible(note)}", "dim") if note else line)

    return show
