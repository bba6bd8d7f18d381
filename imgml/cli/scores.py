"""Shows `evaluate`'s scores to a person."""

import sys
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from imgml.cli.shared import visible


def print_table(header: Iterable[str] | None, rows: Iterable[Iterable[str]], numbers_from: int = 99) -> None:
    table = Table(box=None, pad_edge=False, show_header=header is not None)
    rows = [[Text(visible(cell)) for cell in row] for row in rows]  # type: ignore[misc]
    for position, title in enumerate(header or ()):
        table.add_column(title, justify="right" if position >= numbers_from else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def print_scores(metrics: dict[str, Any]) -> None:
    if per_class := metrics.get("per_class"):
        rows = (
            [label, *(f"{scores[name]:.1%}" for name in ("precision", "recall", "f1")), f"{scores['count']:,}"]
            for label, scores in per_class.items()
        )
        print_table(["class", "precision", "recall", "f1", "images"], rows, numbers_from=1)
        print()
    if confused := metrics.get("confused"):
        rows = ([pair["truth"] or "(nothing)", pair["answer"] or "(nothing)", str(pair["count"])] for pair in confused)
        print_table(["truth", "taken for", "times"], rows, numbers_from=2)
        print()

    left_out = {
        "seen in training": metrics["excluded"],
        "unlabelled": metrics["unlabelled"],
        "unreadable": len(metrics["unreadable"]),
    }
    note = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    low, high = metrics["accuracy_interval"]
    notes = {"accuracy": f"95% interval {low:.1%} to {high:.1%}"}
    summary = [[name, f"{value:.1%}", notes.get(name, "")] for name, value in metrics.items() if type(value) is float]
    print_table(None, [["images", f"{metrics['count']:,}", note and f"left out: {note}"], *summary])
