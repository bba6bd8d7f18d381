"""What a folder remembers of its unfinished search, and what tells one study from another."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from imgml.data.text_files import read_json
from imgml.data.whole_files import write_whole
from imgml.errors import ImgmlError
from imgml.fitting.loop import Clock
from imgml.models.config import Config, Raw
from imgml.models.folder import SEARCH

FORMAT_VERSION = 1
"""Of these notes, and of the records in a study. A release that changes either raises it, and still reads the old."""
_SAVE_SECONDS = 2
_EACH_WORKERS_OWN = ("search.trials", "train.time", "train.seed", "train.cache_gigabytes")


@dataclass
class Notes:
    config: Raw
    data_digest: str
    study: str
    shared: bool
    """Whether the study is in a --storage. Its URL may hold a password, and is never kept."""
    seconds: float = 0.0
    format: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (file := folder / SEARCH).exists():
            return None
        try:
            check_format((content := read_json(file))["format"], f"the search in '{folder}'")
            return cls(**content)
        except (KeyError, TypeError) as error:
            raise ImgmlError(f"{file} is damaged ({error}). Begin the search again, with another --out.") from None

    def write(self, folder: Path) -> None:
        write_whole(folder / SEARCH, [json.dumps(asdict(self), indent=1)])

    def count_time(self, folder: Path, clock: Clock) -> None:
        """Often enough that a killed search resumes with the time that it really has left."""
        if clock.spent - self.seconds > _SAVE_SECONDS:
            self.seconds = clock.spent
            self.write(folder)


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise ImgmlError(f"{what} is in format {version}, and this imgml reads up to {FORMAT_VERSION}. Upgrade imgml.")


def definition(config: Config, data_digest: str) -> dict[str, Any]:
    """All that workers must agree on for their trials to be comparable, by dotted key."""
    raw = config.raw(Path.cwd())
    for source in raw["data"]:
        source.pop("path", None)  # Each machine may keep the images in a place of its own.
    shared = {key: value for key, value in _flattened(raw, "") if key not in _EACH_WORKERS_OWN}
    return {"data": data_digest, "search.space": sorted(config.search.space), "ops": len(config.ops), **shared}


def _flattened(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) or key in ("data", "rehearse", "ops"):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, f"{key}.{name}" if key else str(name))
    else:
        yield key, _portable(value)


def _portable(value: Any) -> Any:
    """As text, which is how YAML is read, and with only the last part of each path."""
    if isinstance(value, list):
        return list(map(_portable, value))
    is_path = isinstance(value, str) and (value.startswith(("./", "../")) or os.path.isabs(value))
    return os.path.basename(value) if is_path else value if isinstance(value, dict) or value is None else str(value)
