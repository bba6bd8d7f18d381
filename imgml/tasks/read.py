"""A string for each image, read whole with CTC."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from imgml.data.types import Example, Floats, Pixels, Sample
from imgml.errors import ImgmlError, listed
from imgml.tasks import ctc
from imgml.tasks.base import Answer, Metrics, Outcome, Task
from imgml.tasks.calibration import apply_platt, fit_platt
from imgml.tasks.class_metrics import commonest_mistakes
from imgml.tasks.text_views import Line
from imgml.tasks.views import View, Views


@dataclass(frozen=True)
class Read(Task):
    """Its labels are the characters that it knows."""

    kind = "read"
    loss = "ctc"
    accepts = frozenset({"alphabet", "length", "ignore_case"})
    fits: ClassVar = {"line": frozenset({"reader"}), "glyphs": frozenset({"perceptron", "conv"})}
    metric_names = ("char_accuracy",)

    def __post_init__(self) -> None:
        _ = self._spelling, self._lengths  # Refuse a bad option before any work.

    @classmethod
    def for_labels(cls, labels: Iterable[str], inherited: Sequence[str]) -> Self:
        return cls(tuple(sorted({*inherited, *"".join(labels)})))

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("", *self.labels)

    def check(self, sample: Sample, size: tuple[int, int], views: Views) -> None:
        if isinstance(views, Line) and (needed := ctc.frames_needed(sample.label or "")) > views.frames(size):
            raise ImgmlError(
                f"{sample.path} is too narrow for its label '{sample.label}', which needs {needed} frames where it "
                f"has {views.frames(size)}. Mend the label, or widen every image with --set views.stretch=2"
            )

    def targets(self, examples: Sequence[Example]) -> NDArray[Any]:
        """Each label's codes, padded with blanks."""
        texts = [example.label or "" for example in examples]
        codes = np.zeros((len(texts), max(1, *map(len, texts))), np.int64)
        for row, text in zip(codes, texts, strict=True):
            row[: len(text)] = [self.outputs.index(character) for character in text]
        return codes

    def calibrated(self, outcomes: Sequence[Outcome]) -> Self:
        """Also notes if every label is one character, so that the model then chooses as a classifier would."""
        single = bool(outcomes) and all(len(outcome.sample.label or "") == 1 for outcome in outcomes)
        confidences = [outcome.answer.confidence for outcome in outcomes]
        calibration = fit_platt(confidences, [self.is_right(outcome) for outcome in outcomes])
        return replace(self, calibration=calibration | ({"length": 1} if single else {}))

    @cached_property
    def _spelling(self) -> tuple[list[str], Floats | None]:
        """The characters that may be answered, and the matrix that adds up the network's outputs for each."""
        alphabet, fold = self.options.alphabet, self._folded
        if alphabet is None and not self.options.ignore_case:
            return list(self.outputs), None
        wanted = [fold(label) for label in self.labels] if alphabet is None else _expand_ranges(alphabet)
        if not wanted:
            raise ImgmlError("--alphabet is empty.")
        if unknown := [character for character in wanted if fold(character) not in map(fold, self.labels)]:
            raise ImgmlError(f"--alphabet has {listed(unknown)}, but this model knows only {''.join(self.labels)}")
        allowed = ["", *{fold(character): character for character in reversed(wanted)}.values()]
        return allowed, np.array([[fold(output) == fold(one) for one in allowed] for output in self.outputs], float)

    @cached_property
    def _lengths(self) -> range | None:
        if self.options.length is None:
            return None
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", str(self.options.length))
        if not match or not (lengths := range(int(match[1]), int(match[2] or match[1]) + 1)) or lengths[-1] < 1:
            raise ImgmlError(f"--length takes a number or a range, like 5 or 4-6, not '{self.options.length}'.")
        return lengths

    def _folded(self, text: str) -> str:
        return text.lower() if self.options.ignore_case else text

    def decode(self, image: Pixels, views: Sequence[View], outputs: Sequence[Floats]) -> Answer:
        if not outputs:
            return Answer("", 1.0)
        characters, merge = self._spelling
        frames = outputs[0] if outputs[0].ndim == 2 else self._glyph_frames(outputs)
        if merge is not None:
            # What an excluded character had goes to the allowed ones, not to the blank, or it would be lost.
            blank, frames = frames[:, :1], (frames + 1e-30) @ merge
            frames[:, 1:] *= (1 - blank).clip(0) / frames[:, 1:].sum(axis=1, keepdims=True)
        codes = ctc.best_path(frames)
        if self._lengths and len(codes) not in self._lengths:
            codes = ctc.best_path_of_length(frames, self._lengths)
        elif not self._lengths and self.calibration.get("length") and len(codes) != 1:
            codes = self._single_character(frames, codes)
        confidence = apply_platt(ctc.probability(frames, codes), self.calibration)
        return Answer("".join(characters[code] for code in codes), confidence)

    @staticmethod
    def _single_character(frames: Floats, otherwise: list[int]) -> list[int]:
        """One character, unless the image is plainly blank or plainly holds more."""
        single = ctc.best_path_of_length(frames, range(1, 2))
        return single if ctc.probability(frames, single) > 0.01 * ctc.probability(frames, otherwise) else otherwise

    @staticmethod
    def _glyph_frames(outputs: Sequence[Floats]) -> Floats:
        """Each cut-out glyph is a frame, with a blank after it."""
        frames = np.zeros((2 * len(outputs), len(outputs[0])))
        frames[::2], frames[1::2, ctc.BLANK] = outputs, 1
        return frames

    def spelling_of(self, label: str) -> str:
        spelling = {self._folded(character): character for character in self._spelling[0]}
        if unknown := [character for character in label if self._folded(character) not in spelling]:
            raise ImgmlError(f"this model never answers '{label}': it does not give {listed(unknown)}.")
        if self._lengths and label and len(label) not in self._lengths:
            raise ImgmlError(f"with --length {self.options.length}, this model never answers '{label}'.")
        return "".join(spelling[self._folded(character)] for character in label)

    def is_right(self, outcome: Outcome) -> bool:
        return self._folded(outcome.answer.label) == self._folded(outcome.sample.label or "")

    def metrics(self, outcomes: Sequence[Outcome]) -> Metrics:
        from rapidfuzz.distance import Levenshtein

        edits: Counter[tuple[str, str]] = Counter()
        characters = 0
        for outcome in outcomes:
            truth, answer = self._folded(outcome.sample.label or ""), self._folded(outcome.answer.label)
            characters += len(truth)
            for edit in Levenshtein.editops(truth, answer):
                missed = "" if edit.tag == "insert" else truth[edit.src_pos]
                edits[missed, "" if edit.tag == "delete" else answer[edit.dest_pos]] += 1
        return {
            "char_accuracy": max(0.0, 1 - edits.total() / max(1, characters)),
            "confused": commonest_mistakes(edits),
        }


def _expand_ranges(alphabet: str) -> list[str]:
    """`a-f0-9` to its sixteen characters."""

    def span(match: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(match[0][0]), ord(match[0][2]) + 1)))

    return list(re.sub(r"[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]", span, alphabet))
