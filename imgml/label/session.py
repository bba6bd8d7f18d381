"""What the labelling page asks for: the next images, a grid of them, the audit, and how far along it is."""

import heapq
import os
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from imgml.data.decode import decode
from imgml.errors import ImgmlError, UnreadableImage
from imgml.label.assistant import Assistant
from imgml.label.auditing import audit_job
from imgml.label.history import Action, History
from imgml.label.job import Job
from imgml.web.pictures import for_browser

Reply = dict[str, Any]

_CARDS_AHEAD = 12
_SUGGESTIONS = 3
_MOST_FINDINGS = 2000
_TAB_SECONDS = 5
"""A tab that has not asked for this long gives up the images that it was about to show."""


@dataclass(frozen=True)
class Hand:
    tab: str
    holding: list[int] = field(default_factory=list)
    """On show or loaded already."""
    saving: list[int] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    """Since the last request."""


@dataclass(frozen=True)
class Pile:
    kind: Literal["thought", "confirmed", "no_class", "discarded"]
    label: str = ""
    count: Annotated[int, Ge(1), Le(500)] = 48
    passed: list[int] = field(default_factory=list)
    """Shown already."""


class Session:
    def __init__(self, job: Job) -> None:
        self._job, self._ledger, self._history = job, job.ledger, History(job)
        self.assistant = Assistant(job, self._history.classes, self._history.is_checked)
        self._unreadable = job.adviser.unreadable if job.adviser else {}
        self._skipped: dict[int, None] = {}
        self._hands: dict[str, tuple[float, list[int]]] = {}

    def describe(self) -> Reply:
        job = self._job
        return {
            "name": os.path.basename(os.path.abspath(job.data)),
            "file": str(self._ledger.file),
            "text": job.classes is None,
            "characters": job.characters() if job.classes is None else None,
            "length": job.options.length if job.classes is None else None,
            "status": self.status(),
        }

    def status(self) -> Reply:
        checked, unchecked, discarded = Counter[str | None](), Counter[str | None](), 0
        for mark, count in self._ledger.tally().items():
            discarded += count * mark.discarded
            (checked if mark.is_checked else unchecked)[mark.label] += count * (not mark.discarded)
        doubted = Counter(mark.label for mark in self._history.doubted())
        checked, unchecked, assistant = checked - doubted, unchecked + doubted, self.assistant
        return {
            "total": len(self._ledger.marks),
            "checked": checked.total(),
            "discarded": discarded,
            "classes": [
                {"name": name, "checked": checked[name], "unchecked": unchecked[name] + assistant.advice.thought[name]}
                for name in self._history.classes()
            ],
            "no_class": assistant.advice.no_class,
            "looked_at": None if assistant.is_ready else assistant.looked_at,
            "problem": assistant.problem,
            "advice": assistant.advice.number,
        }

    def save(self, actions: list[Action]) -> Reply:
        refused = self._history.save(actions)
        images = [verdict.image for action in actions if action.id not in refused for verdict in action.verdicts]
        self.assistant.want(images)
        return {"refused": refused, "status": self.status()}

    def next(self, hand: Hand) -> Reply:
        """Fresh cards for the images in hand that still need a person, and more to follow them."""
        for index in filter(self._exists, hand.skipped):
            self._skipped.pop(index, None)
            self._skipped[index] = None
        taken, now = {*hand.holding, *hand.saving}, time.monotonic()
        held = [index for index in hand.holding if self._exists(index) and not self._history.is_checked(index)]
        others = [
            i
            for tab, (at, own) in self._hands.copy().items()
            if tab != hand.tab and now - at < _TAB_SECONDS
            for i in own
        ]
        cards = [*held, *islice(self._to_do(taken, others), max(0, _CARDS_AHEAD - len(held)))]
        self._hands[hand.tab] = now, cards
        self.assistant.want(cards)
        return {"cards": list(map(self._card, cards)), "status": self.status()}

    def _to_do(self, taken: set[int], elsewhere: list[int]) -> Iterator[int]:
        later = dict.fromkeys(
            [*elsewhere, *self._unreadable.copy().keys() - self._skipped.keys(), *self._skipped.copy()]
        )
        everything = chain(self.assistant.advice.order, range(len(self._ledger.marks)))
        for index in chain((index for index in everything if index not in later), later):
            if index not in taken and not self._history.is_checked(index):
                taken.add(index)
                yield index

    def pile(self, pile: Pile) -> Reply:
        """The likeliest first, so that whole pages are right, and the wrong ones gather at the end."""
        guesses, passed = self.assistant.advice.guesses, {*pile.passed, *self._unreadable.copy()}
        members = [index for index in self._members(pile) if index not in passed]
        fit = (guesses.confidences * (guesses.labels == pile.label)).sum(axis=1) + 0.01
        fit = (fit * guesses.familiarity).tolist()
        best = heapq.nlargest(pile.count, members, key=fit.__getitem__)
        return {"cards": list(map(self._card, best)), "count": len(members), "status": self.status()}

    def _members(self, pile: Pile) -> Iterator[int]:
        guesses = self.assistant.advice.guesses
        rows = zip(self._ledger.marks, guesses.labels[:, 0].tolist(), guesses.matches_no_class.tolist(), strict=True)
        for index, (mark, guess, matches_no_class) in enumerate(rows):
            if mark.discarded:
                kind, label = "discarded", None
            elif self._history.is_checked(index):
                kind, label = "confirmed", mark.label
            elif matches_no_class:
                kind, label = "no_class", None
            else:
                guess = guess and self._history.current_name(guess)
                kind, label = "thought", mark.label or (guess if guess and guess != mark.not_label else "")
            if kind == pile.kind and label in (None, pile.label):
                yield index

    def audit(self) -> Reply:
        if self.assistant.problem:
            raise ImgmlError(self.assistant.problem)
        if not self.assistant.is_ready:
            return {"cards": None, "status": self.status()}
        cards = [
            self._card(index) | {"note": row["note"], "suggestions": _choices(row), "no_class": False}
            for index, row in islice(audit_job(self._job).findings.items(), _MOST_FINDINGS)
        ]
        return {"cards": cards, "status": self.status()}

    def picture(self, index: int, side: int) -> tuple[bytes, str]:
        if not self._exists(index):
            raise ImgmlError(f"there is no image number {index}.")
        try:
            return for_browser(decode(self._ledger.image_file(index), side * 3 // 4, self._job.limits), side)
        except UnreadableImage as error:
            self._unreadable[index] = str(error)
            raise

    def _exists(self, index: int) -> bool:
        return 0 <= index < len(self._ledger.marks)

    def _card(self, index: int) -> Reply:
        mark, guesses = self._ledger.marks[index], self.assistant.advice.guesses
        ranked = {self._history.current_name(label): confidence for label, confidence in guesses.ranked(index)[::-1]}
        suggestions: list[Reply] = [{"label": mark.label, "by": mark.labelled_by}] if mark.label else []
        suggestions += [
            {"label": label, "confidence": confidence}
            for label, confidence in sorted(ranked.items(), key=lambda pair: -pair[1])
            if label not in (mark.label, mark.not_label) and (self._job.options.top or confidence >= 0.01)
        ]
        return {
            "image": index,
            "path": self._ledger.paths[index],
            "suggestions": suggestions[: self._job.options.top or _SUGGESTIONS],
            "no_class": bool(guesses.matches_no_class[index]),
        }


def _choices(finding: Reply) -> list[Reply]:
    given = [{"label": finding["given"], "by": "dataset"}]
    if finding["label"] in (None, finding["given"]):
        return given
    return [{"label": finding["label"], "confidence": finding["confidence"]}, *given]
