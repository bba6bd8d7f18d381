"""Options that change how a task answers. Declared once, for the command line and for Python."""

from dataclasses import dataclass, field
from typing import Any


def _option(default: Any, metavar: str, meaning: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": meaning})


@dataclass(frozen=True)
class Options:
    top: int | None = _option(None, "K", "Classifiers: also give the K likeliest classes.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
