"""Reads `[LABEL=]SOURCE`: search words, a URL, or a list of URLs."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from imgml.data.decode import content_hash
from imgml.data.labels import FLAGS
from imgml.data.text_files import NOTE_TO_EXCEL, read_text, unescape_cell
from imgml.data.types import PathLike
from imgml.errors import ImgmlError
from imgml.scrape.finds import Find, is_web, names_an_image, parse_url, tidy_text, tidy_url
from imgml.scrape.outcomes import Skip

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|(data|file|javascript|mailto):\S", re.IGNORECASE)
_LIKE_A_FILE = re.compile(r"^(\.{0,2}|~|[a-z]:)[/\\]|\.(csv|tsv|txt|lst|json|jsonl|xlsx|html?)$", re.IGNORECASE)
_COMMENT_AFTER_URL = re.compile(r"(://\S{1,8000}) +#.*")
_LIKE_AN_ADDRESS = re.compile(r"(([a-z0-9-]+\.)+[a-z]{2,}|[\d.]{7,15}|localhost)(:\d+)?([/?]\S*)?")

# Each column's spellings, best first, compared without case, spaces or underscores.
_COLUMNS = {
    "url": ("imageurl", "imgurl", "url", "urls", "link", "src", "href", "uri", "image"),
    "label": ("label", "labels", "class", "classname", "category"),
    "page": ("page",),
    "alt": ("alt", "caption"),
    "licence": ("licence", "license"),
    "licence_url": ("licenceurl", "licenseurl"),
    "author": ("author",),
    "discarded": ("discarded",),
}


@dataclass(frozen=True)
class Source:
    name: str
    """As the user wrote it."""
    key: str
    """What a later run knows it by."""
    label: str
    words: str = ""
    finds: Sequence[Find] = ()


def read_source(argument: PathLike, depth: int) -> Source:
    name = os.fspath(argument)
    if re.search(r"[\ud800-\udfff]", name):
        raise ImgmlError(f"'{name}' is not UTF-8 text. Rename the file, or type the words again.")
    label, target = (None, name) if _is_file(name) else _split_label(name)
    if _SCHEME.match(target):
        check_url(target)
        finds = [_find({"url": target}, label, depth)]
        return Source(name, f"{label or ''}={finds[0].url}", label or "", finds=finds)
    if target == "-" or _is_file(target) or isinstance(argument, os.PathLike):
        text = _read_stdin() if target == "-" else read_text(Path(target))
        finds = [_find(row, label, depth) for row in _rows(text, target)]
        if not any(is_web(find.url) for find in finds):
            raise ImgmlError(f"no URLs found in '{target}'. Write one a line, or give a CSV file with a 'url' column.")
        identity = content_hash(text.encode()) if target == "-" else os.path.abspath(target)
        return Source(name, f"{label or ''}={identity}", label or "", finds=finds)
    words = _search_words(target)
    label = words if label is None else label
    return Source(name, f"{label}={words}", label, words)


def check_url(text: str) -> None:
    """Refuse a URL that the user typed, rather than record it as skipped."""
    try:
        url = parse_url(text.strip())
    except Skip as problem:
        raise ImgmlError(f"cannot fetch '{tidy_url(text)}': {problem}.") from None
    if url.userinfo:
        raise ImgmlError(f"the URL of '{tidy_url(text)}' holds a user name or a password. imgml does not log in.")


def _split_label(text: str) -> tuple[str | None, str]:
    label, equals, target = text.partition("=")
    if not equals or _SCHEME.match(text) or re.search(r"\..*[/?]", label):
        return None, text
    return label.strip(), target.strip()


def _is_file(path: str) -> bool:
    return os.path.exists(path) and not os.path.isdir(path)  # A pipe will do.


def _search_words(target: str) -> str:
    """A mistyped file or address must not be sent to a search engine."""
    if _LIKE_AN_ADDRESS.fullmatch(target) and "/" in target:
        raise ImgmlError(f"'{target}' is no file, and looks like an address. Write https://{target}.")
    if _LIKE_A_FILE.search(target) or target.endswith(("/", "\\")):
        problem = "is a folder" if os.path.isdir(target) else "does not exist"
        raise ImgmlError(f"'{target}' {problem}. Give a file of URLs, a URL or search words.")
    if _LIKE_AN_ADDRESS.fullmatch(target):
        raise ImgmlError(f"'{target}' looks like an address. Write https://{target}, or add a word to search for it.")
    if not target.strip():
        raise ImgmlError('a source is empty. Write it like kiwi="kiwi fruit", with no space after the "=".')
    return " ".join(target.split())


def _read_stdin() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ImgmlError("the list on standard input is not UTF-8 text.") from None


def _find(row: dict[str, str], label: str | None, depth: int) -> Find:
    url = tidy_url(row["url"])
    return Find(
        url,
        sys.intern(row.get("label", "") if label is None else label),
        is_image=names_an_image(url),
        depth=depth,
        page=row.get("page", ""),
        alt=tidy_text(row.get("alt", "")),
        licence=row.get("licence", ""),
        licence_url=row.get("licence_url", ""),
        author=row.get("author", ""),
    )


def _rows(text: str, name: str) -> Iterator[dict[str, str]]:
    """A URL may hold commas, so a list is read as a table only if its header or its suffix says so."""
    first, rest = _first_line(text)
    if NOTE_TO_EXCEL.match(first):
        text, (first, _) = rest, _first_line(rest)
    delimiter = "\t" if "\t" in first else max(",;", key=first.count)
    header = [re.sub(r'[\s"_-]', "", cell).casefold() for cell in first.split(delimiter)]
    columns = {
        column: header.index(found)
        for column, spellings in _COLUMNS.items()
        if (found := next((spelling for spelling in spellings if spelling in header), None))
    }
    if "url" in columns and "://" not in first:
        records = _records(text, delimiter, name)
        next(records)
        for line, cells in records:
            if any(cells[len(header) :]):
                raise ImgmlError(f"{name}, line {line} has more cells than the header. Quote a cell that has a comma.")
            row = {column: cells[index] for column, index in columns.items() if index < len(cells)}
            if row.get("url") and not FLAGS.get(row.get("discarded", "").lower()):
                yield row
    elif name.lower().endswith((".csv", ".tsv")):
        yield from (_bare_row(cells, f"{name}, line {line}") for line, cells in _records(text, delimiter, name))
    else:
        for number, written in enumerate(io.StringIO(text, newline=None), 1):
            if (entry := _COMMENT_AFTER_URL.sub(r"\1", written.strip())) and not entry.startswith("#"):
                label, rest = _split_label(entry)
                yield _bare_row([*rest.split("\t"), label or ""], f"{name}, line {number}")


def _first_line(text: str) -> tuple[str, str]:
    first, *rest = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)
    return first, "".join(rest)


def _records(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text.lstrip(), newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from ((reader.line_num, [unescape_cell(cell) for cell in cells]) for cells in reader if any(cells))
    except csv.Error as error:
        raise ImgmlError(f"cannot read {name}, line {reader.line_num}: {error}.") from None


def _bare_row(cells: list[str], where: str) -> dict[str, str]:
    """A URL and perhaps a label, in either order."""
    cells = sorted(filter(None, map(str.strip, cells)), key=is_web, reverse=True) or [""]
    if len(cells) > 2 or any(map(is_web, cells[1:])):
        raise ImgmlError(f"{where} holds more than a URL and a label. Add a header that names the 'url' column.")
    return dict(zip(("url", "label"), cells, strict=False))
