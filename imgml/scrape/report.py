"""What became of every URL: a file for the details, and counts for the end of a run."""

import codecs
import csv
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from imgml.data.text_files import escape_cell
from imgml.data.whole_files import replacing
from imgml.errors import ImgmlError
from imgml.scrape.outcomes import Outcome
from imgml.scrape.sources import Source

OUTCOMES_FILE = "scraped-urls.csv"
_COLUMNS = ("url", "outcome", "detail", "path", "label", "source", "page")

# Of the visits that led to a picture, the one that kept it is its own source's, for the copy that is in the folder.
_VISITS = """
SELECT visits.*, path, discarded, visits.source = pictures.source AND 1 = row_number() OVER (
    PARTITION BY picture ORDER BY visits.source = pictures.source DESC, visits.url = pictures.url DESC, visits.rowid
) AS kept_it
FROM visits LEFT JOIN pictures ON id = picture ORDER BY visits.rowid
"""


@dataclass
class Report:
    """The state of the given sources, with what earlier runs did for them."""

    out: Path
    by_source: dict[str, Counter[str]] = field(default_factory=dict)
    """How many URLs had each outcome."""
    examples: dict[str, str] = field(default_factory=dict)
    """For each outcome, the detail of its first URL."""
    under_two_labels: int = 0

    @property
    def outcomes(self) -> Counter[str]:
        return sum(self.by_source.values(), Counter())

    @property
    def kept(self) -> int:
        return self.outcomes[Outcome.KEPT]


class ScrapeError(ImgmlError):
    """The run ended, but a search failed or nothing was found. What was kept is in the dataset."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


def write_report(out: Path, database: sqlite3.Connection, sources: Sequence[Source]) -> Report:
    report = Report(out, {source.name: Counter() for source in sources})
    counts = {source.key: report.by_source[source.name] for source in sources}
    with replacing(out / OUTCOMES_FILE, locked=True) as stream:
        writer = csv.writer(codecs.getwriter("utf-8")(stream))
        writer.writerow(_COLUMNS)
        for source, row in _rows(database):
            writer.writerow(escape_cell(row[column]) for column in _COLUMNS)
            if source in counts:
                counts[source][row["outcome"]] += 1
                report.examples.setdefault(row["outcome"], row["detail"])
    labels = "SELECT count(DISTINCT label) FROM visits WHERE picture = id AND visits.label != ''"
    disputed = f"SELECT count(*) FROM pictures WHERE NOT settled AND ({labels}) > 1"
    report.under_two_labels = database.execute(disputed).fetchone()[0]
    return report


def _rows(database: sqlite3.Connection) -> Iterator[tuple[str, dict[str, str]]]:
    for visit in database.execute(_VISITS):
        row = {column: visit[column] or "" for column in _COLUMNS} | {"source": visit["source_name"]}
        if visit["picture"]:
            kept = Outcome.KEPT if visit["kept_it"] else Outcome.DUPLICATE
            row["outcome"] = (Outcome.DISCARDED if visit["discarded"] else kept).value
        yield visit["source"], row
