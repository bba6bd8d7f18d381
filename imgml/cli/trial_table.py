"""Shows how a search is going: a live table on a terminal, and a line for each trial in a log."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.table import Table
from rich.text import Text

from imgml.cli.shared import say, visible
from imgml.tune.plan import UNTUNED
from imgml.tune.search import Standing
from imgml.tune.trials import Trial, best_of

_STYLES = {"running": "cyan", "finished": "", "crashed": "red"}
_FIXED_COLUMNS_WIDTH, _SETTING_WIDTH = 42, 11


@contextmanager
def search_progress() -> Iterator[Callable[[Standing], None]]:
    if not sys.stderr.isatty():
        yield _line_logger()
        return
    table = _TrialTable()
    with Live(table, console=Console(stderr=True), refresh_per_second=2, redirect_stdout=False) as live:

        def show(standing: Standing) -> None:
            table.standing = standing
            if standing.ended:
                live.stop()  # So that the conclusion comes under the table.

        yield show


def _line_logger() -> Callable[[Standing], None]:
    told: set[tuple[int, str]] = set()

    def log_lines(standing: Standing) -> None:
        for trial in standing.trials if standing.running is None else ():
            if trial.state != "running" and (trial.number, trial.state) not in told:
                told.add((trial.number, trial.state))
                say(_line(trial, standing))

    return log_lines


def _line(trial: Trial, standing: Standing) -> str:
    objective, total = standing.objective, f" of {standing.total}" if standing.total else ""
    parts = [f"trial {trial.number}{total} {trial.status}"]
    parts += [] if trial.score is None else [f"{objective.metric} {objective.shown(trial.score)}"]
    parts += ["untuned"] if trial.number == UNTUNED else [" ".join(map("=".join, trial.shown_params.items()))]
    return "  ".join([*parts, *filter(None, [trial.error])])


@dataclass
class _TrialTable:
    """Drawn when the terminal is refreshed, and not at each step."""

    standing: Standing | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not (standing := self.standing):
            yield Text("loading", "dim")
            return
        best = best_of(standing.trials, standing.objective)
        keys = list(dict.fromkeys(key for trial in standing.trials[::-1] for key in trial.params))
        keys = keys[: max(0, options.max_width - _FIXED_COLUMNS_WIDTH) // _SETTING_WIDTH]
        table = Table(box=None, pad_edge=False)
        for title in ("trial", "state", str(standing.objective.metric), "seconds"):
            table.add_column(Text(visible(title)), justify="left" if title == "state" else "right", no_wrap=True)
        for key in keys:
            words = key.removeprefix("train.").removeprefix("network.").removeprefix("ops.")
            table.add_column(
                Text(words.replace("_", " ").replace(".", " ")), justify="right", max_width=_SETTING_WIDTH - 2
            )
        for trial in _latest(standing.trials, best, max(3, console.height - 8)):
            style = "bold green" if trial is best else _STYLES.get(trial.state, "dim")
            table.add_row(*(Text(visible(cell), no_wrap=True) for cell in _cells(trial, standing, keys)), style=style)
        yield table


def _latest(trials: Sequence[Trial], best: Trial | None, most: int) -> list[Trial]:
    """As many as fit on the screen, always with the untuned and the best."""
    return [t for i, t in enumerate(trials) if t is best or t.number == UNTUNED or i >= len(trials) - most + 2]


def _cells(trial: Trial, standing: Standing, keys: Sequence[str]) -> list[str]:
    status = trial.status
    if trial.state == "running" and standing.running and standing.running[0] == trial.number:
        status = f"running, {standing.running[1].done:.0%}"
    seconds = f"{trial.seconds:.1f}" if trial.seconds else ""
    cells = [str(trial.number), status, standing.objective.shown(trial.score), seconds]
    return cells + [trial.shown_params.get(key, "") for key in keys]
