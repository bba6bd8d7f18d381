"""Errors that a user can act on, and the phrases they share."""

import re
from collections.abc import Iterable


class ImgmlError(Exception):
    """The job cannot be done. The message names the value, the cause and the way out."""


class UnreadableImage(ImgmlError):
    """One input cannot be used; the others can go on."""


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word or, if none is near, lists them."""
    import difflib

    by_folded = {word.casefold(): word for word in valid}
    if nearest := difflib.get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from {listed(by_folded.values(), most=20)}."


def listed(words: Iterable[str], most: int = 5) -> str:
    words = list(words)
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(f"'{word}'" for word in words[:most]) + rest


def counted(count: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,} {noun if count == 1 else plural}"
