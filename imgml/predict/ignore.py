"""`.imgmlignore`: gitignore's syntax, and `PATTERN @ x0,y0,x1,y1` to exempt one region of the files that match."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgml.data.text_files import composed, read_text
from imgml.data.types import Box
from imgml.errors import ImgmlError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".imgmlignore"
_REGION = re.compile(r"\[?\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*\]?\s*")


@dataclass(frozen=True)
class _Rules:
    folder: str
    files: "GitIgnoreSpec"
    regions: list[tuple["GitIgnoreSpec", Box]]


@dataclass
class Ignores:
    """The files from an image's folder up to its repository's root all apply, and the nearest wins."""

    used: set[str] = field(default_factory=set)
    """The files that have had an image skipped."""
    _by_folder: dict[str, list[_Rules]] = field(default_factory=dict)

    def skips(self, path: str) -> bool:
        for rules, relative in self._applying(path):
            if (skipped := rules.files.check_file(relative).include) is not None:
                if skipped:
                    self.used.add(os.path.join(rules.folder, IGNORE_FILE))
                return skipped
        return False

    def exempt_regions(self, path: str) -> list[Box]:
        return [box for rules, name in self._applying(path) for spec, box in rules.regions if spec.match_file(name)]

    def _applying(self, path: str) -> Iterator[tuple[_Rules, str]]:
        path = os.path.abspath(path)
        return ((rules, composed(os.path.relpath(path, rules.folder))) for rules in self._rules(os.path.dirname(path)))

    def _rules(self, folder: str) -> list[_Rules]:
        if folder not in self._by_folder:
            parent = os.path.dirname(folder)
            at_top = parent == folder or os.path.exists(os.path.join(folder, ".git"))
            own = [_read(Path(folder, IGNORE_FILE))] if os.path.isfile(os.path.join(folder, IGNORE_FILE)) else []
            self._by_folder[folder] = own + ([] if at_top else self._rules(parent))
        return self._by_folder[folder]


def _read(file: Path) -> _Rules:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    regions: list[tuple[GitIgnoreSpec, Box]] = []
    for number, line in enumerate(composed(read_text(file)).splitlines(), 1):
        pattern, at, region = line.rpartition(" @ ")
        try:
            if not at or line.startswith("#"):
                patterns += GitIgnoreSpec.from_lines([line]).patterns
                continue
            match = _REGION.fullmatch(region)
            left, top, right, bottom = map(int, match.groups()) if match else (0, 0, 0, 0)
            if right <= left or bottom <= top:
                raise ValueError("write a region like 'banner.png @ 10,20,110,60': left, top, right, bottom")
            regions.append((GitIgnoreSpec.from_lines([pattern.rstrip()]), (left, top, right, bottom)))
        except ValueError as error:
            raise ImgmlError(f"{file}, line {number}: {error}.") from None
    return _Rules(str(file.parent), GitIgnoreSpec(patterns), regions)
