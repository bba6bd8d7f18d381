"""Works behind the page: looks at each image once, refits as labels arrive, and decides what to ask next."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from imgml.errors import ImgmlError
from imgml.label.advisers import RANKS, Adviser, Guesses, Lessons
from imgml.label.job import Job
from imgml.label.ledger import MODEL, PERSON, Mark
from imgml.parallel import ordered_map

log = logging.getLogger(__name__)

_SHORTEST_REST, _LONGEST_REST = 0.05, 3.0


@dataclass(frozen=True)
class Advice:
    guesses: Guesses
    """For every image of the dataset."""
    order: list[int]
    """The images that were unchecked, the most useful to label first."""
    number: int = 0
    thought: Counter[str] = field(default_factory=Counter)
    """How many unlabelled images are thought to be of each class."""
    no_class: int = 0


class Assistant:
    def __init__(self, job: Job, classes: Callable[[], Sequence[str]], is_checked: Callable[[int], bool]) -> None:
        self._job, self._classes, self._is_checked = job, classes, is_checked
        marks = job.ledger.marks
        unchecked = sorted((i for i in range(len(marks)) if not is_checked(i)), key=lambda i: bool(marks[i].label))
        self.advice = Advice(Guesses.none(len(marks), RANKS), unchecked)
        self.looked_at, self.problem = 0, ""
        self.is_ready = job.adviser is None
        """It has looked at every image."""
        self._shuffled = np.random.default_rng(0).permutation(len(marks))
        self._wanted: deque[int] = deque(maxlen=256)
        self._fitted_to: object = None
        self._rest_until, self._stop = 0.0, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(5 if self.looked_at else 0)  # A download is not worth waiting for.

    def want(self, indices: Iterable[int]) -> None:
        """Look at these before any others."""
        self._wanted.extendleft(reversed(list(indices)))

    def _run(self) -> None:
        if not (adviser := self._job.adviser):
            return
        try:
            adviser.load()
            for _ in ordered_map(adviser.look, self._to_look_at(adviser), ahead=1):
                self.looked_at += 1
                self._refit_if_due(adviser)
            self._rest_until = 0
            self._refit_if_due(adviser)
            self.is_ready = True
            while not self._stop.wait(_SHORTEST_REST):
                self._refit_if_due(adviser)
        except Exception as error:  # Labelling goes on without suggestions.
            self.problem = str(error) if isinstance(error, ImgmlError) else repr(error)
            if not self._stop.is_set():
                log.warning("no suggestions: %s", self.problem)

    def _to_look_at(self, adviser: Adviser) -> Iterator[int]:
        marks, given = self._job.ledger.marks, set[int]()
        # Labelled and unlabelled in turn: there is soon something to learn from, and something to guess.
        labelled = [index for index in self._shuffled.tolist() if marks[index].label and adviser.learns]
        unchecked = [index for index in self._shuffled.tolist() if not self._is_checked(index)]
        for index in chain(_in_turn(labelled, unchecked), range(len(marks))):
            while not self._stop.is_set() and index not in given:
                if (chosen := self._wanted.popleft() if self._wanted else index) not in given:
                    given.add(chosen)
                    yield chosen

    def _refit_if_due(self, adviser: Adviser) -> None:
        if (began := time.monotonic()) < self._rest_until:
            return
        state = self._job.ledger.version, self._classes(), self.looked_at
        if state == self._fitted_to:
            return
        marks, seen = self._job.ledger.marks.copy(), adviser.seen.copy()
        lessons = self._lessons(marks, seen) if adviser.learns else {}
        guesses = Guesses.none(len(marks), adviser.ranks)
        guesses.put(seen, adviser.guess(np.flatnonzero(seen), lessons, state[1]))
        self.advice = self._advice(marks, seen, guesses, lessons)
        self._fitted_to, ended = state, time.monotonic()
        rest = (ended - began) * (2 if self.is_ready else 6)  # Leaves time for the page, and for looking.
        self._rest_until = ended + min(max(rest, _SHORTEST_REST), _LONGEST_REST)

    def _lessons(self, marks: list[Mark], seen: NDArray[np.bool_]) -> Lessons:
        samples = self._job.ledger.samples
        usable = [
            index
            for index in self._shuffled[seen[self._shuffled]].tolist()
            if (mark := marks[index]).label
            and not (mark.discarded or mark.labelled_by == MODEL or samples[index].split == "test")
            and (mark.labelled_by != PERSON or self._is_checked(index))
        ]
        usable.sort(key=lambda index: marks[index].labelled_by != PERSON)
        return {index: marks[index].label or "" for index in usable}

    def _advice(self, marks: list[Mark], seen: NDArray[np.bool_], guesses: Guesses, lessons: Lessons) -> Advice:
        """First what matches no class, then the unlabelled, then labels that no person has checked."""
        unchecked = np.array([index for index in range(len(marks)) if not self._is_checked(index)], np.intp)
        has_label = np.array([bool(marks[index].label) for index in unchecked.tolist()], bool)
        no_class = guesses.matches_no_class[unchecked]
        order = unchecked[no_class].tolist()
        for tier in (unchecked[~has_label], unchecked[has_label]):
            order += self._most_informative(tier[seen[tier]], guesses, lessons) + tier[~seen[tier]].tolist()
        thought = Counter(guesses.labels[unchecked[~has_label & ~no_class], 0].tolist())
        return Advice(guesses, list(dict.fromkeys(order)), self.advice.number + 1, thought, int(no_class.sum()))

    def _most_informative(self, indices: NDArray[np.intp], guesses: Guesses, lessons: Lessons) -> list[int]:
        """Close calls sharpen the classes that it knows. Unfamiliar images find those that it does not."""
        margins = guesses.confidences[indices, 0] - guesses.confidences[indices, 1]
        close_calls = indices[np.argsort(margins, kind="stable")].tolist()
        if not lessons or not len(indices):
            return close_calls
        # The very least familiar are mostly junk, so these are drawn at random from the less familiar third.
        familiarity = guesses.familiarity[indices]
        is_familiar = familiarity > np.quantile(familiarity, 1 / 3)
        unfamiliar = indices[np.lexsort((self._shuffled[indices], is_familiar))].tolist()
        if not margins.any():
            return unfamiliar
        # The page takes about one image from each new order, so which list leads has to take turns too.
        lacks_a_class = len(set(lessons.values())) < len(self._classes())
        explores = len(lessons) % 3 < (2 if lacks_a_class else 1)
        return list(_in_turn(unfamiliar, close_calls) if explores else _in_turn(close_calls, unfamiliar))


def _in_turn(*lists: list[int]) -> Iterator[int]:
    return (index for turn in zip_longest(*lists) for index in turn if index is not None)
