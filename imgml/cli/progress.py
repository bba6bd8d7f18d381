"""Shows how training is going: a bar on a terminal, and plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from imgml.cli.shared import say

if TYPE_CHECKING:
    from imgml.fitting.loop import Progress


def _status(progress: "Progress") -> str:
    score = "" if progress.val_accuracy is None else f"  validation {progress.val_accuracy:.1%}"
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return f"step {progress.step:,}  loss {progress.loss:.3f}{score}  {minutes}:{seconds:02} left"


@contextmanager
def training_progress() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        tenths = 0

        def log_line(progress: "Progress") -> None:
            nonlocal tenths
            if int(progress.done * 10) > tenths:
                tenths = int(progress.done * 10)
                say(f"{progress.done:4.0%}  {_status(progress)}")

        yield log_line
        return

    from rich import progress as rich
    from rich.console import Console

    columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TextColumn("{task.description}")
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("loading", total=None)
        yield lambda progress: bar.update(task, total=1, completed=progress.done, description=_status(progress))
