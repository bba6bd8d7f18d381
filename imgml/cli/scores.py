"""Shows `evaluate`'s scores to a person, on a terminal or as Markdown."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from imgml.cli import markdown
from imgml.cli.shared import visible

Metrics = dict[str, Any]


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


class _Table(NamedTuple):
    header: list[str] | None
    rows: list[list[str]]
    numbers_from: int = 99


def print_scores(metrics: Metrics) -> None:
    """The summary comes last, where the eye is when a long table has scrolled by."""
    for table in _details(metrics):
        print_table(*table)
        print()
    print_table(None, _summary(metrics))


def print_scores_as_markdown(metrics: Metrics) -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    for header, rows, numbers_from in [
        _Table(["metric", "value", "note"], _summary(metrics)),
        *_details(metrics)[::-1],
    ]:
        assert header
        print(markdown.header(header, right=range(numbers_from, len(header))), *map(markdown.row, rows), "", sep="\n")


def _details(metrics: Metrics) -> list[_Table]:
    tables = (make(metrics) for make in (_classes, _confused, _thresholds, _folds, _changes, _checks))
    return [table for table in tables if table.rows]


def _summary(metrics: Metrics) -> list[list[str]]:
    left_out = {
        "seen in training": metrics["excluded"],
        "unlabelled": metrics["unlabelled"],
        "labelled by a model": metrics["model_labelled"],
        "unreadable": len(metrics["unreadable"]),
    }
    note = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    notes = {"accuracy": "95% interval {:.1%} to {:.1%}".format(*metrics["accuracy_interval"])}
    rows = [["images", f"{metrics['count']:,}", note and f"left out: {note}"]]
    rows += [[name, _share(value), notes.get(name, "")] for name, value in metrics.items() if type(value) is float]
    if baseline := metrics.get("baseline"):
        note = "on {shared:,} shared images; {only_in_baseline:,} only in the baseline, {only_now:,} only now"
        rows.append(["baseline", _share(baseline["accuracy_before"]), note.format_map(baseline)])
    return rows


def _classes(metrics: Metrics) -> _Table:
    names = ["precision", "recall", "f1"]
    rows = [
        [label, *(_share(scores[name]) for name in names), f"{scores['count']:,}"]
        for label, scores in metrics.get("per_class", {}).items()
    ]
    return _Table(["class", *names, "images"], rows, 1)


def _confused(metrics: Metrics) -> _Table:
    rows = [[_label(pair["truth"]), _label(pair["answer"]), str(pair["count"])] for pair in metrics.get("confused", ())]
    return _Table(["truth", "taken for", "times"], rows, 2)


def _thresholds(metrics: Metrics) -> _Table:
    names = ("precision", "precision_without", "recall", "recall_without", "recall_cost")
    rows = [
        [label, _share(own["asked"]), "out of reach" if own["threshold"] is None else f"{own['threshold']:.3f}"]
        + [_share(own[name]) for name in names]
        for label, own in metrics.get("thresholds", {}).items()
    ]
    return _Table(["class", "asked", "threshold", "precision", "without", "recall", "without", "recall cost"], rows, 1)


def _folds(metrics: Metrics) -> _Table:
    spread = metrics.get("spread", {})
    rows = [
        [str(fold["fold"]), f"{fold['count']:,}", *(_share(fold[name]) for name in spread)]
        for fold in metrics.get("folds", ())
    ]
    rows += [[word, "", *(_share(own[word]) for own in spread.values())] for word in ("mean", "std") if spread]
    return _Table(["fold", "images", *spread], rows, 1)


def _changes(metrics: Metrics) -> _Table:
    rows = [
        [word, *(_label(change[name]) for name in ("truth", "before", "now")), change["path"]]
        for word, key in (("wrong", "broken"), ("right", "fixed"))
        for change in metrics.get("baseline", {}).get(key, ())
    ]
    return _Table(["became", "truth", "before", "now", "image"], rows)


def _checks(metrics: Metrics) -> _Table:
    rows = [[check["name"], "passed" if check["passed"] else "FAILED", check["found"]] for check in metrics["checks"]]
    return _Table(["check", "result", "found"], rows)


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def _label(label: str) -> str:
    return label or "(nothing)"
