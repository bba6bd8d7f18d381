"""Options that change how a task answers. Declared once, for the command line and for Python."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


def _option(default: Any, metavar: str, meaning: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": meaning})


@dataclass(frozen=True)
class Options:
    top: int | None = _option(None, "K", "Classifiers: also give the K likeliest classes.")
    level: str | None = _option(None, "AA|AAA", "Contrast: the WCAG level. Default: AA.")
    scale: float | None = _option(None, "N", "Contrast: image pixels to a CSS pixel. Turns on the large-text rule.")
    page_colour: str | None = _option(None, "COLOUR", "Contrast: what lies behind transparency. Default: white.")
    alphabet: str | None = _option(None, "CHARS", "Readers: answer only with these characters, like 0-9A-F.")
    length: str | None = _option(None, "N|N-M", "Readers: answer with this many characters.")
    ignore_case: bool = _option(False, "", "Readers: count a letter's two cases as one.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def one_or_many(texts: Iterable[str]) -> list[str]:
    """The values of a flag that can be repeated. In Python, a lone string would pass for a list of its letters."""
    return [texts] if isinstance(texts, str) else list(texts)
