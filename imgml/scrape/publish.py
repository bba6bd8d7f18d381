"""Brings the dataset up to date with the collection, without overruling a person.

Files enter the folder first, then labels.csv is replaced, then smaller copies go, and the journal is told last.
Wherever that is cut off, doing it again finishes the job.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

from imgml.data.labels import FLAGS, REPLACES, Row, Table, editing_labels, labels_file
from imgml.scrape.collection import Collection, Picture

_LABELS_FOUND = "SELECT json_group_array(DISTINCT label) FROM visits WHERE picture = id AND visits.label != ''"


def publish(collection: Collection) -> None:
    database, out = collection.database, collection.out
    if not database.execute("SELECT 1 FROM pictures LIMIT 1").fetchone():
        return
    changes = []
    first_rows = not (file := labels_file(out)).exists()
    with editing_labels(file) as table:
        for *columns, labels in database.execute(f"SELECT *, ({_LABELS_FOUND}) FROM pictures ORDER BY id"):
            before = Picture(*columns)
            after = replace(before)
            _update(after, sorted(json.loads(labels)), table, collection, first_rows)
            if after != before:
                changes.append(after)
    for picture in changes:
        if picture.replaced:
            (out / picture.replaced).unlink(missing_ok=True)
        collection.save(picture)
    database.commit()
    collection.recount()
    for leftover in collection.staging.iterdir():
        leftover.unlink()


def _update(picture: Picture, labels: list[str], table: Table, collection: Collection, first_rows: bool) -> None:
    label = labels[0] if len(labels) == 1 else ""
    if picture.staged in table.rows:  # An earlier run got this far, or labels.csv came without its images.
        _take_staged(picture, collection, with_file=not _is_discarded(table.rows[picture.staged]))
    _notice_changes(picture, label, table, collection.out, first_rows)
    if picture.settled:
        picture.staged = None
        return
    earlier = {}
    if picture.staged:
        earlier = table.rows.pop(picture.path or "", {})
        _take_staged(picture, collection)
    assert picture.path
    if picture.path not in table.rows:
        table.update(picture.path, label=label, labelled_by="query", **json.loads(picture.cells or "{}"))
        table.rows[picture.path] = earlier | table.rows[picture.path]  # Columns that others added go with it.
        if earlier:  # A labelling page that is open still knows it by an older name.
            table.update(picture.path, **{REPLACES: f"{earlier.get(REPLACES, '')} {earlier['path']}".strip()})
    table.update(picture.path, label=label, **({"found_under": " | ".join(labels)} if len(labels) > 1 else {}))
    picture.label = label


def _notice_changes(picture: Picture, label: str, table: Table, out: Path, first_rows: bool) -> None:
    """Settle a picture whose row or file someone else has changed."""
    if not picture.path:
        return
    row, exists = table.rows.get(picture.path), os.path.exists(os.path.join(out, picture.path))
    untouched = _is_untouched(row, (picture.label, label)) if row else first_rows
    if exists and picture.discarded and picture.cells and not row:  # Back from the wastebasket, it needs its row.
        picture.settled = False
    elif not picture.settled:
        picture.settled = not (exists and untouched)
        if untouched and not exists:
            table.rows.pop(picture.path, None)
    picture.discarded = not exists or _is_discarded(row)


def _take_staged(picture: Picture, collection: Collection, with_file: bool = True) -> None:
    assert picture.staged
    if with_file and (staged := collection.staging / picture.staged).exists():
        staged.replace(collection.out / picture.staged)
    picture.replaced, picture.path, picture.staged = picture.path, picture.staged, None
    picture.url = json.loads(picture.cells or "{}").get("url")


def _is_untouched(row: Row, own_labels: tuple[str | None, ...]) -> bool:
    return row.get("labelled_by") == "query" and row.get("label") in own_labels and not _is_discarded(row)


def _is_discarded(row: Row | None) -> bool:
    return FLAGS.get((row or {}).get("discarded", "").lower(), False)
