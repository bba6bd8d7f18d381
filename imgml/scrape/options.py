"""The options of a run."""

import math
from dataclasses import dataclass

from imgml.errors import ImgmlError
from imgml.options import flag

SEARCH_LIMIT = 100
_LEAST = {"limit": 1, "depth": 0, "min_size": 0, "per_host": 1, "delay": 0, "retries": 0}
_POSITIVE = ("max_megabytes", "max_page_megabytes", "max_megapixels", "max_seconds")


@dataclass(frozen=True, kw_only=True)
class ScrapeOptions:
    """Each field is the flag of the same name; `imgml scrape --help` describes them."""

    limit: int | None = None
    engine: str | None = None
    engine_url: str | None = None
    licence: str | None = None
    contact: str | None = None
    depth: int = 0
    min_size: int = 50
    refresh: bool = False
    allow_host: tuple[str, ...] = ()
    per_host: int = 4
    delay: float = 0
    retries: int = 3
    max_megabytes: float = 50
    max_page_megabytes: float = 10
    max_megapixels: float = 200
    max_seconds: float = 60

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise ImgmlError(f"{flag(name)} cannot be {value}. Give a number of {least} or more.")
        for name in _POSITIVE:
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise ImgmlError(f"{flag(name)} cannot be {value}. Give a number above 0.")

    @property
    def sizes(self) -> str:
        """All that decides whether a download is too small or too large."""
        limits = self.min_size, self.max_megabytes, self.max_page_megabytes, self.max_megapixels
        return " ".join(f"{limit:g}" for limit in limits)
