"""What a person does on the page, how it is saved, and how it is undone."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from imgml.errors import ImgmlError
from imgml.label.job import MOST_CLASSES, Job
from imgml.label.ledger import PERSON, Change, Edit, Mark

_MOST_UNDOS = 1000


@dataclass(frozen=True)
class Verdict:
    image: int
    kind: Literal["label", "audited", "not", "discard", "restore"]
    label: str = ""


@dataclass(frozen=True)
class Action:
    """One key press or click. The page makes up its `id`, so that sending it again does no harm."""

    id: str
    verdicts: list[Verdict] = field(default_factory=list)
    unless_checked: bool = False
    """Leave an image alone if a person has got to it since the page showed it."""
    add: str | None = None
    rename: tuple[str, str] | None = None
    undo: str | None = None


class History:
    def __init__(self, job: Job) -> None:
        self._job, self._ledger, self._lock = job, job.ledger, threading.Lock()
        self._declared = dict.fromkeys(job.classes or (), True)
        """Every class in the order that it came, and whether it stays when it has no image."""
        self._renamed: dict[str, str] = {}
        self._done: dict[str, list[Change]] = {}
        self._names_before: dict[str | None, tuple[dict[str, bool], dict[str, str]]] = {}
        self._doubted = _in_other_folders(job)

    def classes(self) -> list[str]:
        if self._job.classes is None:
            return []
        used = dict.fromkeys(mark.label for mark in self._ledger.tally() if mark.label and not mark.discarded)
        declared = self._declared.copy()
        return [name for name in declared | used if name in used or declared[name]]

    def current_name(self, label: str) -> str:
        return self._renamed.get(label, label)

    def is_checked(self, index: int) -> bool:
        return self._ledger.marks[index].is_checked and index not in self._doubted

    def doubted(self) -> list[Mark]:
        return [self._ledger.marks[index] for index in self._doubted.copy()]

    def save(self, actions: Sequence[Action]) -> dict[str, str]:
        """When this returns, the actions are on disk, but for those that it gives a reason for refusing."""
        refused: dict[str, str] = {}
        waiting: list[tuple[Action, list[tuple[int, Edit]]]] = []
        with self._lock:
            for action in actions:
                if not action.verdicts:  # It depends on what came before it.
                    self._write(waiting)
                try:
                    waiting += [] if action.id in self._done else [(action, self._edits(action))]
                except ImgmlError as error:
                    refused[action.id] = str(error)
            self._write(waiting)
        return refused

    def _write(self, waiting: list[tuple[Action, list[tuple[int, Edit]]]]) -> None:
        edits = [edit for _, own in waiting for edit in own]
        changes = iter(self._ledger.write(edits) if edits else ())
        self._doubted -= {index for index, _ in edits}
        for action, own in waiting:
            self._done[action.id] = list(islice(changes, len(own)))
            self._update_classes(action)
        waiting.clear()
        while len(self._done) > _MOST_UNDOS:
            del self._done[next(iter(self._done))]

    def _edits(self, action: Action) -> list[tuple[int, Edit]]:
        if action.undo:
            if action.undo not in self._done:
                raise ImgmlError(f"only the last {_MOST_UNDOS:,} steps can be undone.")
            return [(change.index, change.undo) for change in reversed(self._done[action.undo])]
        if action.add is not None:
            self._job.spelling_of(action.add)
            if len(self._declared) >= MOST_CLASSES:
                raise ImgmlError(f"the limit is {MOST_CLASSES:,} classes.")
        if action.rename:
            return self._renaming(action.rename[0], self._job.spelling_of(action.rename[1]))
        return [(verdict.image, self._edit(verdict, action.unless_checked)) for verdict in action.verdicts]

    def _renaming(self, old: str, new: str) -> list[tuple[int, Edit]]:
        def rename(mark: Mark) -> Mark:
            return mark._replace(
                label=new if mark.label == old else mark.label,
                not_label=new if mark.not_label == old else mark.not_label,
                audited=new if mark.audited == old else mark.audited,
            )

        return [(index, rename) for index, mark in enumerate(self._ledger.marks) if old in (mark.label, mark.not_label)]

    def _edit(self, verdict: Verdict, unless_checked: bool) -> Edit:
        if not 0 <= verdict.image < len(self._ledger.marks):
            raise ImgmlError(f"there is no image number {verdict.image}.")
        label = "" if verdict.kind in ("discard", "restore") else self._job.spelling_of(verdict.label)
        spares_checked = unless_checked and verdict.image not in self._doubted

        def edit(mark: Mark) -> Mark:
            if spares_checked and mark.is_checked:
                return mark
            if verdict.kind in ("discard", "restore"):
                return mark._replace(discarded=verdict.kind == "discard")
            if verdict.kind == "not":
                return Mark(not_label=label) if mark.label in (None, label) else mark
            return Mark(label, PERSON, audited=label if verdict.kind == "audited" else "")

        return edit

    def _update_classes(self, action: Action) -> None:
        if self._job.classes is None:
            return
        for verdict in action.verdicts:
            if verdict.label:
                self._declared.setdefault(self._job.spelling_of(verdict.label), False)
        if action.add or action.rename:
            self._names_before[action.id] = self._declared.copy(), self._renamed
        if action.add:
            self._declared[self._job.spelling_of(action.add)] = True
        if action.rename:
            old, new = action.rename[0], self._job.spelling_of(action.rename[1])
            self._declared = {new if name == old else name: stays for name, stays in self._declared.items()}
            self._renamed = {name: new if now == old else now for name, now in {old: old, **self._renamed}.items()}
            self._renamed.pop(new, None)
        if action.undo in self._names_before:
            self._declared, self._renamed = self._names_before.pop(action.undo)


def _in_other_folders(job: Job) -> set[int]:
    """Beside cat/ and dog/, `--classes cat,dog` casts doubt on unsorted/. The page asks; no label is dropped."""
    samples, marks, named = job.ledger.samples, job.ledger.marks, job.named_classes
    if len(named) < 2:
        return set()
    return {
        index
        for index, (label, labelled_by, discarded, *_) in enumerate(marks)
        if label not in (None, *named)
        and labelled_by == PERSON
        and not discarded
        and label in Path(samples[index].path).parts[:-1]
    }
