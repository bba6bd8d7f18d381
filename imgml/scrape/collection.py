"""The pictures collected so far. Each is known once, however many copies of it are found."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from imgml.data.decode import Limits, content_hash, read_bytes
from imgml.data.duplicates import CopyFinder
from imgml.data.types import Pixels
from imgml.data.walk import find_images
from imgml.errors import UnreadableImage
from imgml.parallel import ordered_map
from imgml.scrape.images import Download, examine, same_picture, same_shape, thumbnail_distance
from imgml.scrape.journal import STATE_FOLDER
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import Skip

_QUARTER_TOLERANCE = 5
_MOST_COMPARISONS = 4


@dataclass
class Picture:
    id: int
    width: int
    height: int
    source: str | None = None
    """The source whose --limit it counts toward."""
    path: str | None = None
    """Its file in the dataset."""
    url: str | None = None
    """Where that file came from."""
    label: str | None = None
    """The label that scrape last wrote for it. Another one in labels.csv is a person's."""
    staged: str | None = None
    """Its first copy, or a larger one, which waits to enter the dataset."""
    cells: str | None = None
    """The staged copy's row, as JSON."""
    replaced: str | None = None
    """The smaller file that `path` took the place of."""
    settled: bool = False
    """Someone else has had a say, so its file and its row stay as they are."""
    discarded: bool = False


class Collection:
    def __init__(self, out: Path, database: sqlite3.Connection, options: ScrapeOptions) -> None:
        self.out, self.staging = out, out / STATE_FOLDER / "staged"
        self.database, self._options = database, options
        self.staging.mkdir(exist_ok=True)
        self.kept: Counter[str] = Counter()

    def add(self, download: Download, cells: dict[str, str]) -> int:
        """The picture that a download shows. The bytes are staged if they are its first or largest copy."""
        if known := self.database.execute("SELECT picture FROM files WHERE name = ?", (download.name,)).fetchone():
            return known["picture"]
        picture = self._copy_of(download)
        if not picture or (download.width * download.height > picture.width * picture.height and not picture.settled):
            (self.staging / download.name).write_bytes(download.data)
            picture = picture or self._new_picture(download)
            picture.staged, picture.cells = download.name, json.dumps(cells)
            picture.width, picture.height = download.width, download.height
            self.save(picture)
        self._index(download, picture.id)
        return picture.id

    def claim(self, picture: int, source: str) -> None:
        """Count a picture for the first source that finds it."""
        change = "UPDATE pictures SET source = ? WHERE id = ? AND source IS NULL AND NOT discarded"
        self.kept[source] += self.database.execute(change, (source, picture)).rowcount

    def recount(self) -> None:
        counts = "SELECT source, count(*) FROM pictures WHERE source IS NOT NULL AND NOT discarded GROUP BY source"
        self.kept = Counter(dict(map(tuple, self.database.execute(counts))))

    def forget_lost(self) -> None:
        """Let a staged file that a power cut emptied, or a person removed, be fetched again."""
        for row in self.database.execute("SELECT * FROM pictures WHERE staged IS NOT NULL").fetchall():
            picture, files = Picture(*row), [self.staging / row["staged"], self.out / row["staged"]]
            if any(file.exists() and content_hash(file.read_bytes()).startswith(file.stem) for file in files):
                continue
            for table in ("answers", "files", *(() if picture.path else ("visits", "thumbnails"))):
                self.database.execute(f"DELETE FROM {table} WHERE picture = ?", (picture.id,))
            self.save(replace(picture, staged=None))
        self.database.execute("DELETE FROM pictures WHERE path IS NULL AND staged IS NULL")
        self.database.commit()

    def adopt_strangers(self) -> Iterator[None]:
        """Learn the images that were in the folder already, so that their copies are not added. Yields after each."""
        known = {row["path"] for row in self.database.execute("SELECT path FROM pictures")}
        paths = (Path(file).relative_to(self.out).as_posix() for file in find_images(str(self.out)))
        strangers = (path for path in paths if path not in known and path.isprintable())
        for path, image in ordered_map(lambda path: (path, self._look_at(path)), strangers):
            if image:
                picture = replace(self._new_picture(image), path=path, settled=True)
                self.save(picture)
                self._index(image, picture.id)
            yield
        self.database.commit()

    def save(self, picture: Picture) -> None:
        cells = vars(picture)
        self.database.execute(f"REPLACE INTO pictures ({', '.join(cells)}) VALUES (:{', :'.join(cells)})", cells)

    def _look_at(self, path: str) -> Download | None:
        with suppress(Skip, UnreadableImage):
            return examine(read_bytes(self.out / path), replace(self._options, min_size=0))
        return None

    def _new_picture(self, image: Download) -> Picture:
        cursor = self.database.execute("INSERT INTO pictures DEFAULT VALUES")
        assert cursor.lastrowid
        return Picture(cursor.lastrowid, image.width, image.height)

    def _index(self, image: Download, picture: int) -> None:
        self.database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (image.name, picture))
        row = (picture, image.thumbnail.tobytes(), *_quarters(image.thumbnail))
        self.database.execute("INSERT INTO thumbnails VALUES (?, ?, ?, ?, ?, ?)", row)

    def _copy_of(self, download: Download) -> Picture | None:
        size, limits = (download.width, download.height), Limits(self._options.max_megapixels)
        for picture in self._nominees(download):
            file = self.staging / picture.staged if picture.staged else self.out / str(picture.path)
            try:
                if same_picture(download.data, read_bytes(file), min(size, (picture.width, picture.height)), limits):
                    return picture
            except UnreadableImage:
                if self._looks_the_same(picture, download):  # A person deleted it, and it must not come back.
                    return picture
        return None

    def _looks_the_same(self, picture: Picture, download: Download) -> bool:
        """The best that thumbnails alone can tell."""
        rows = self.database.execute("SELECT pixels FROM thumbnails WHERE picture = ?", (picture.id,))
        thumbnails = [np.frombuffer(row["pixels"], np.uint8) for row in rows]
        return bool(CopyFinder(thumbnails).copies_of(download.thumbnail).size)

    def _nominees(self, download: Download) -> list[Picture]:
        """The pictures of the same shape whose thumbnails match, nearest first."""
        small = download.thumbnail
        bounds = [mean + side * _QUARTER_TOLERANCE for mean in _quarters(small) for side in (-1, 1)]
        near = " AND ".join(f"{quarter} BETWEEN ? AND ?" for quarter in "abcd")
        latest = f"SELECT rowid FROM thumbnails WHERE {near} ORDER BY +rowid DESC LIMIT 200"
        query = f"SELECT pixels, pictures.* FROM thumbnails t JOIN pictures ON id = picture WHERE t.rowid IN ({latest})"
        ranked = [
            (thumbnail_distance(small, np.frombuffer(pixels, np.uint8).reshape(small.shape)), Picture(*columns))
            for pixels, *columns in self.database.execute(query, bounds)
        ]
        nominees = {
            picture.id: picture
            for distance, picture in sorted(ranked, key=lambda pair: pair[0])
            if distance <= 1 and same_shape((picture.width, picture.height), (download.width, download.height))
        }
        return list(nominees.values())[:_MOST_COMPARISONS]


def _quarters(small: Pixels) -> list[float]:
    """The mean of each quarter: what the database can search by."""
    half = len(small) // 2
    return small.reshape(2, half, 2, half, 3).mean(axis=(1, 3, 4)).ravel().tolist()
