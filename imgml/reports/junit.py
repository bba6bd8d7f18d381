"""JUnit XML, which every CI system shows as passed and failed tests."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from imgml.data.types import PathLike
from imgml.data.whole_files import write_whole
from imgml.reports.files import as_text, report_file


class Suite:
    """Its cases wait on disk, so that memory does not grow with them."""

    def __init__(self, name: str, cases: IO[str]) -> None:
        self._name, self._cases = name, cases
        self._counts = Counter(tests=0, failures=0, errors=0)

    def add(self, name: str, *, failures: Sequence[str] = (), error: str | None = None, note: str = "") -> None:
        case = ElementTree.Element("testcase", classname=self._name, name=name)
        if failures:
            ElementTree.SubElement(case, "failure", message=failures[0]).text = "\n".join(failures)
        if error:
            ElementTree.SubElement(case, "error", message=error).text = error
        if note:
            ElementTree.SubElement(case, "system-out").text = note
        self._counts.update(tests=1, failures=int(bool(failures)), errors=int(bool(error)))
        self._cases.write(as_text(ElementTree.tostring(case, encoding="unicode")) + "\n")

    def xml(self) -> Iterable[str]:
        counts = " ".join(f'{name}="{count}"' for name, count in self._counts.items())
        head = (
            f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {counts}>\n<testsuite name="{self._name}" {counts}>\n'
        )
        self._cases.seek(0)
        return chain([head], self._cases, ["</testsuite>\n</testsuites>\n"])


def begin(name: PathLike, suite: str) -> Path:
    """Until the real report replaces it, the file holds an error: an earlier run's passes must not stand for this."""
    file = report_file(name, "--junit", ".xml")
    with writing(file, suite) as cases:
        cases.add("finished", error=f"{suite} did not finish; its log says why")
    return file


@contextmanager
def writing(file: Path, suite: str) -> Iterator[Suite]:
    """The file is written only if the block runs to its end."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as waiting:
        yield (cases := Suite(suite, waiting))
        write_whole(file, cases.xml())
