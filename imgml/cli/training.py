"""The options that `train` and `tune` share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from imgml import cli
from imgml.cli import shared


def _keywords(
    data: Annotated[list[str] | None, typer.Option("--data", metavar="DATA", help="A dataset. Repeatable.")] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="M", help="Where to start: a name or a folder. Default: classifier."),
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="A YAML file of settings.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="Default: runs/<name>-<number>.")] = None,
    classes: Annotated[str | None, typer.Option(metavar="a,b,c", help="Learn only these classes.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="60s", help="Fit the whole command into this time: 60s, 10m, 1h.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, or with the newest unfinished one.")
    ] = False,
    seed: shared.Seed = None,
    labels_from_names: shared.LabelsFromNames = False,
    max_unreadable: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Refuse data with more unreadable files. Default: 5%.")
    ] = None,
    device: shared.Device = "auto",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
) -> dict[str, Any]:
    """The flags, as the Python functions take them."""
    keywords = dict(locals())
    keywords["limits"] = shared.limits(keywords.pop("max_megapixels"), keywords.pop("max_megabytes"))
    keywords["classes"] = [name.strip() for name in classes.split(",")] if classes else None
    return keywords | {"settings": settings or (), "started": cli.STARTED}


def with_training_options(verb: Callable[..., None]) -> Callable[..., None]:
    """Give a verb that takes `**keywords` these flags, ahead of its own."""
    common = inspect.signature(_keywords).parameters
    own = [p for p in inspect.signature(verb).parameters.values() if p.kind != p.VAR_KEYWORD]

    @functools.wraps(verb)
    def command(**flags: Any) -> None:
        verb(**_keywords(**{name: flags.pop(name) for name in common}), **flags)

    parameters = [*common.values(), *own]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
