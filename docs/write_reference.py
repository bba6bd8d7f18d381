"""Writes docs/reference/ from the code. A test fails if it is out of date."""

import ast
import dataclasses
import functools
import inspect
import json
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import typer

from imgml.cli.app import app
from imgml.models.config import Config
from imgml.models.sections import NETWORKS, DatasetSection, GeneratorSection, Search, Train
from imgml.ops import OPS
from imgml.settings import plain
from imgml.synth import GENERATORS
from imgml.tasks import VIEWS

FOLDER = Path(__file__).parent / "reference"
NOTE = "<!-- Written by `make docs`. -->"


def commands() -> Iterator[str]:
    root = typer.main.get_command(app)
    context = root.context_class(root, info_name="imgml", terminal_width=110, **root.context_settings)
    yield f"{NOTE}\n# Commands\n\n```text\n{root.get_help(context)}\n```"
    for name, command in root.commands.items():
        yield f"## {name}\n\n```text\n{command.get_help(root.context_class(command, context, name))}\n```"


def config() -> Iterator[str]:
    yield f"{NOTE}\n# Config"
    yield (
        "These are the keys of a YAML file for `--config`, and with dots, of `--set`. A model has defaults of its own, "
        "laid over these: `imgml models NAME --config` prints them."
    )
    yield table(Config)
    yield "## data"
    for section in (DatasetSection, GeneratorSection):
        yield from (section.__doc__, table(section))
    for title, kinds in {"Generators": GENERATORS, "views": VIEWS, "network": NETWORKS, "ops": OPS}.items():
        yield f"## {title}"
        for kind, section in kinds.items():
            yield from (f"### {kind}", section.__doc__, table(section))
    yield from ("## train", table(Train), "## search", Search.__doc__, table(Search))


def table(section: type) -> str:
    fields = [field for field in dataclasses.fields(section) if field.name != "generator"]
    rows = [f"| `{field.name}` | {default(field)} | {meaning(section, field)} |" for field in fields]
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])


def default(field: dataclasses.Field) -> str:
    if field.default in (dataclasses.MISSING, None, (), Path()):
        return ""
    return "`" + json.dumps(plain(field.default)).strip('"') + "`"


def meaning(section: type, field: dataclasses.Field) -> str:
    parts = [part for part in (field.type, *typing.get_args(field.type)) if typing.get_origin(part) is typing.Literal]
    choices = [", ".join(f"`{choice}`" for choice in typing.get_args(part)) + "." for part in parts]
    written = [notes(own)[field.name] for own in section.__mro__[:-1] if field.name in notes(own)]
    return " ".join(choices + written[:1]) or (f"See [below](#{field.name})." if section is Config else "")


@functools.cache
def notes(section: type) -> dict[str, str]:
    """The string that stands under each field."""
    body = ast.parse(inspect.getsource(section)).body[0].body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def pages() -> dict[Path, str]:
    return {FOLDER / f"{page.__name__}.md": "\n\n".join(page()) + "\n" for page in (commands, config)}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        file.write_text(text, encoding="utf-8")
