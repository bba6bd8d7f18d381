"""What can become of a URL."""

from enum import StrEnum


class Outcome(StrEnum):
    KEPT = "kept"
    PAGE = "page read"
    DUPLICATE = "duplicate"
    DISCARDED = "discarded"
    TOO_SMALL = "too small"
    TOO_LARGE = "too large"
    NOT_AN_IMAGE = "not an image"
    SVG = "SVG"
    OTHER_LICENCE = "other licence"
    OPTED_OUT = "opted out"
    ROBOTS = "robots.txt"
    PRIVATE = "private address"
    OTHER_SITE = "other site"
    BAD_URL = "bad URL"
    REDIRECT_LOOP = "redirect loop"
    HTTP_ERROR = "HTTP error"
    RATE_LIMITED = "rate limited"
    SERVER_ERROR = "server error"
    UNREACHABLE = "unreachable"
    TOO_SLOW = "too slow"
    NOT_NEEDED = "not needed"


BY_SIZE = (Outcome.TOO_SMALL, Outcome.TOO_LARGE)
LASTING = (*BY_SIZE, Outcome.NOT_AN_IMAGE, Outcome.SVG, Outcome.OPTED_OUT, Outcome.REDIRECT_LOOP, Outcome.HTTP_ERROR)
"""Asking again would give the same answer, so a later run does not."""


class Skip(Exception):
    """One URL gives nothing; the others can go on."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome, self.detail = outcome, detail


class Setback(Skip):
    """A failure that may be over in a moment."""


def status_failure(status: int) -> Skip:
    if status == 429:
        return Setback(Outcome.RATE_LIMITED, "HTTP 429")
    if status >= 500 or status == 408:
        return Setback(Outcome.SERVER_ERROR, f"HTTP {status}")
    return Skip(Outcome.HTTP_ERROR, f"HTTP {status}")


def too_large(megabytes: float, option: str) -> Skip:
    return Skip(Outcome.TOO_LARGE, f"over the limit of {megabytes:g} MB; {option} raises it")
