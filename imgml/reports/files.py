"""Writes a report whole or not at all, and never over a file of another kind."""

import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from imgml.errors import ImgmlError

_NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def report_file(name: str | os.PathLike[str], option: str, suffix: str) -> Path:
    """Check, before any work, that a report may be written here."""
    file = Path(name)
    # Otherwise `--junit *.png`, with its file name forgotten, would destroy the first image.
    if file.is_dir() or (file.exists() and file.suffix.lower() != suffix):
        raise ImgmlError(f"{option} would write over '{file}'. Name a {suffix} file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        raise ImgmlError(f"{option} cannot write in '{file.parent}'. Choose another folder.")
    return file


def write_whole(file: Path, parts: Iterable[str]) -> None:
    draft = file.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(parts)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def as_text(markup: str) -> str:
    """Spell out the characters that a file's name may hold, and XML and HTML may not."""
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], markup)
