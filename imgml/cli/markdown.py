"""Markdown, as GitHub and GitLab show it in a job's summary."""

import html
import re
from collections.abc import Container, Iterable, Sequence

from imgml.cli.shared import visible
from imgml.errors import counted

# An underscore inside a word means nothing to Markdown. The colon and the dot would make a link of an address.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_MOST_REASONS = 100


def text(plain: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", visible(plain)), quote=False)


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(text, cells))} |"


def header(titles: Sequence[str], right: Container[int] = ()) -> str:
    return f"{row(titles)}\n{row('--:' if position in right else '---' for position in range(len(titles)))}"


def verdict(failures: Sequence[str], checked: int, forgiven: int, unreadable: int) -> str:
    if not failures:
        notes = ["No image failed the check." if checked else "There was no image to check."]
        notes += [f"The baseline forgives {counted(forgiven, 'image')}."] if forgiven else []
        notes += [f"{counted(unreadable, 'file')} could not be read."] if unreadable else []
        return f"\n**{' '.join(notes)}**\n"
    rest = [f"and {len(failures) - _MOST_REASONS:,} more"] if len(failures) > _MOST_REASONS else []
    rows = (row([reason]) for reason in (*failures[:_MOST_REASONS], *rest))
    return "\n".join(["", "**The check failed.**", "", header(["reason"]), *rows, ""])
