"""Reads the text files that users edit, and keeps their text from being run by a spreadsheet."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from imgml.data.whole_files import write_whole
from imgml.errors import ImgmlError

NOTE_TO_EXCEL = re.compile(r"sep=.?$|#TYPE ")
"""A first line that some programs put in a CSV file."""
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        how = "in Excel, as 'CSV UTF-8'; in Windows PowerShell, with '| Out-File -Encoding utf8' in place of '>'"
        raise ImgmlError(f"{path} is not UTF-8 text. Save it as that: {how}.") from None
    except OSError as error:
        raise ImgmlError(f"cannot read {path}: {error.strerror}.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except ValueError as error:
        raise ImgmlError(f"{path} is not JSON: {error}.") from None


def read_json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row that has a `path`, after the words that locate it in an error."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            raise ImgmlError(f"{where} is not a JSON object: {error.msg} at column {error.colno}.") from None
        if not isinstance(row, dict) or not isinstance(row.get("path"), str):
            raise ImgmlError(f'{where}: expected a JSON object with a "path".')
        yield where, row


def write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_whole(path, (f"{json.dumps(row)}\n" for row in rows))


def composed(text: str) -> str:
    """macOS spells the accents of file names apart from their letters; editors do not."""
    return unicodedata.normalize("NFC", text)


def escape_cell(text: str) -> str:
    """Put an apostrophe before a formula, or before text whose outer spaces would be lost."""
    return f"'{text}" if _needs_escape(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell.strip()


def _needs_escape(text: str) -> bool:
    text = text.lstrip("'")
    return text.startswith(("=", "+", "-", "@")) or text != text.strip()
