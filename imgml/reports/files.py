"""Keeps a report from being written over a file of another kind, and its text from breaking it."""

import os
import re
from pathlib import Path

from imgml.data.types import PathLike
from imgml.errors import ImgmlError

_NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def report_file(name: PathLike, option: str, suffix: str) -> Path:
    """Check, before any work, that a report may be written here."""
    file = Path(name)
    # Otherwise `--junit *.png`, with its file name forgotten, would destroy the first image.
    if file.is_dir() or (file.exists() and file.suffix.lower() != suffix):
        raise ImgmlError(f"{option} would write over '{file}'. Name a {suffix} file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        raise ImgmlError(f"{option} cannot write in '{file.parent}'. Choose another folder.")
    return file


def as_text(markup: str) -> str:
    """Spell out the characters that a file's name may hold, and XML and HTML may not."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], markup)
