"""What earlier runs learnt, in SQLite. It is what makes a run resumable, and it keeps that knowledge out of memory."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from imgml.errors import ImgmlError
from imgml.scrape.engines.base import Batch
from imgml.scrape.finds import Find
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import BY_SIZE, LASTING, Outcome, Skip
from imgml.scrape.pages import Page
from imgml.scrape.sources import Source

STATE_FOLDER = ".scrape"

# The exclusive lock keeps a second run out, ends with the process, and lets the log work without shared memory.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
-- What a URL gave: a picture, a page, or a reason to skip it that holds while `sizes` does.
CREATE TABLE IF NOT EXISTS answers (
    url TEXT PRIMARY KEY, picture INTEGER, page TEXT, outcome TEXT, detail TEXT, sizes TEXT
);
CREATE TABLE IF NOT EXISTS searches (request TEXT PRIMARY KEY, batch TEXT);
-- Each time that a source led to a URL.
CREATE TABLE IF NOT EXISTS visits (
    source TEXT, url TEXT, label TEXT, source_name TEXT, page TEXT, picture INTEGER, outcome TEXT, detail TEXT,
    PRIMARY KEY (source, url, label)
);
CREATE INDEX IF NOT EXISTS visits_of_picture ON visits (picture);
-- One row for all the copies of a picture. collection.Picture explains the columns.
CREATE TABLE IF NOT EXISTS pictures (
    id INTEGER PRIMARY KEY, width INTEGER, height INTEGER, source TEXT, path TEXT, url TEXT, label TEXT,
    staged TEXT, cells TEXT, replaced TEXT, settled INTEGER DEFAULT 0, discarded INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, picture INTEGER);
CREATE TABLE IF NOT EXISTS thumbnails (picture INTEGER, pixels BLOB, a REAL, b REAL, c REAL, d REAL);
CREATE INDEX IF NOT EXISTS thumbnails_of_picture ON thumbnails (picture);
CREATE INDEX IF NOT EXISTS thumbnails_by_quarter ON thumbnails (a, b, c, d);
COMMIT;
"""


class Journal:
    def __init__(self, database: sqlite3.Connection, options: ScrapeOptions) -> None:
        self.database, self._sizes = database, options.sizes
        database.execute("DELETE FROM answers WHERE sizes != ?", (self._sizes,))
        if options.refresh:
            self.forget_all_but_images()

    def recall(self, url: str) -> int | Page | None:
        """The picture or the page that the URL gave. If it was skipped, it is skipped again."""
        row = self.database.execute("SELECT * FROM answers WHERE url = ?", (url,)).fetchone()
        if row and row["outcome"]:
            raise Skip(Outcome(row["outcome"]), row["detail"])
        return row and (row["picture"] or Page(**json.loads(row["page"])))

    def remember(self, url: str, answer: int | Page | Skip) -> None:
        if isinstance(answer, int):
            self.database.execute("REPLACE INTO answers (url, picture) VALUES (?, ?)", (url, answer))
        elif isinstance(answer, Page):
            self.database.execute("REPLACE INTO answers (url, page) VALUES (?, ?)", (url, json.dumps(vars(answer))))
        elif answer.outcome in LASTING:
            self.database.execute(
                "REPLACE INTO answers (url, outcome, detail, sizes) VALUES (?, ?, ?, ?)",
                (url, answer.outcome, answer.detail, self._sizes if answer.outcome in BY_SIZE else None),
            )

    def recall_search(self, request: str) -> Batch | None:
        if row := self.database.execute("SELECT batch FROM searches WHERE request = ?", (request,)).fetchone():
            batch = json.loads(row["batch"])
            return Batch([Find(**find) for find in batch["finds"]], batch["next"])
        return None

    def remember_search(self, request: str, batch: Batch) -> None:
        self.database.execute("REPLACE INTO searches VALUES (?, ?)", (request, json.dumps(asdict(batch))))
        self.database.commit()

    def record(self, source: Source, finds: Iterable[Find], result: int | Skip) -> None:
        """End a visit. All that it changed is committed in this one step."""
        cells = (result, None, None) if isinstance(result, int) else (None, result.outcome, result.detail)
        self.database.executemany(
            "INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (source, url, label) DO UPDATE "
            "SET picture = excluded.picture, outcome = excluded.outcome, detail = excluded.detail "
            f"WHERE picture IS NULL AND excluded.outcome IS NOT '{Outcome.NOT_NEEDED}'",
            ((source.key, find.url, find.label, source.name, find.page, *cells) for find in finds),
        )
        self.database.commit()

    def has_published(self) -> bool:
        return bool(self.database.execute("SELECT 1 FROM pictures WHERE path IS NOT NULL").fetchone())

    def forget_all_but_images(self) -> None:
        self.database.executescript("DELETE FROM answers WHERE picture IS NULL; DELETE FROM searches;")

    def forget_all(self) -> None:
        tables = ("answers", "searches", "visits", "pictures", "files", "thumbnails")
        self.database.executescript(f"BEGIN; {' '.join(f'DELETE FROM {table};' for table in tables)} COMMIT;")


@contextmanager
def open_journal(out: Path, options: ScrapeOptions) -> Iterator[Journal]:
    folder = out / STATE_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / "journal.sqlite", timeout=0)) as database:
            database.row_factory = sqlite3.Row
            database.executescript(_SCHEMA)
            yield Journal(database, options)
    except sqlite3.DatabaseError as error:
        kind = getattr(error, "sqlite_errorname", "")
        if kind.startswith("SQLITE_BUSY"):
            raise ImgmlError(f"another scrape is writing to '{out}'. Wait for it, or choose another --out.") from None
        if kind.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise ImgmlError(f"'{folder}' is damaged. Delete it and run again: the images and labels stay.") from None
        if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise ImgmlError(f"cannot write to '{out}': {error}. Once you can, the same command goes on.") from None
        raise
