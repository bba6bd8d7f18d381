"""Options, exit codes and messages that several verbs share."""

import dataclasses
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer

from imgml.options import Options, flag

if TYPE_CHECKING:
    from imgml.data.decode import Limits

Verb = TypeVar("Verb", bound=Callable[..., None])


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    CANNOT = 2
    SOME_UNREADABLE = 3


Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        metavar="M",
        help="A registry name or a model folder. Default: $IMGML_MODEL, else the newest run in ./runs, else contrast.",
    ),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int | None, typer.Option(metavar="N", min=0, help="Another seed gives other random choices.")]
Ops = Annotated[
    list[str] | None, typer.Option("--op", metavar="NAME[:key=value,...]", help="Change each image. Repeatable.")
]
LabelsFromNames = Annotated[
    bool, typer.Option("--labels-from-names", help="Each file is named for its label: 2b827.png, 2b827_3.png.")
]
MaxMegapixels = Annotated[float, typer.Option(metavar="N", min=0, help="Refuse an image with more pixels.")]
MaxMegabytes = Annotated[float, typer.Option(metavar="N", min=0, help="Refuse a larger file.")]


def limits(megapixels: float, megabytes: float) -> "Limits":
    from imgml.data.decode import Limits

    return Limits(megapixels, megabytes)


def with_task_options(verb: Verb) -> Verb:
    """Give a verb that takes `**options` a flag for each field of `Options`."""
    signature = inspect.signature(verb)
    parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    for option in dataclasses.fields(Options):
        annotation: Any = Annotated[option.type, typer.Option(flag(option.name), **option.metadata)]
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(option.name, kind, default=option.default, annotation=annotation))
    verb.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    verb.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return verb


def visible(text: str) -> str:
    """Spell out control characters, so that a file's name can neither drive a terminal nor forge a line of a log."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def say(message: str) -> None:
    print(visible(message), file=sys.stderr, flush=True)


def say_unreadable(problems: Iterable[tuple[str, str]]) -> None:
    for path, problem in problems:
        say(f"cannot read {path}: {problem}")


def finish(failures: Sequence[str], unreadable: int) -> NoReturn:
    for reason in failures:
        say(f"failed: {reason}")
    raise typer.Exit(Exit.CHECK_FAILED if failures else Exit.SOME_UNREADABLE if unreadable else Exit.DONE)


@contextmanager
def until_pipe_closes(on_close: Callable[[], None] = lambda: None) -> Iterator[None]:
    """End the block quietly if whatever reads stdout goes away, as `head` does."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        on_close()
