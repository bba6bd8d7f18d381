"""Judges each line of text by its WCAG contrast."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL.Image import Image

from imgml import wcag
from imgml.data.decode import WHITE, flatten
from imgml.data.types import Pixels, Sample
from imgml.errors import ImgmlError
from imgml.tasks.base import Answer, Metrics, Outcome, Row
from imgml.tasks.class_metrics import CLASS_METRICS, class_metrics
from imgml.tasks.lines import area, overlap_area
from imgml.tasks.locate import NO_TEXT, Text
from imgml.tasks.measure import measure
from imgml.tasks.text_line import TextLine
from imgml.tasks.typography import colour_runs, font_size, is_bold

_MEASUREMENT_NOISE = 0.02


@dataclass(frozen=True)
class Contrast(Text):
    kind = "contrast"
    accepts = frozenset({"level", "scale", "page_colour"})
    metric_names = (*CLASS_METRICS, "ratio_error")
    answers = ("fail", NO_TEXT, "pass")
    failing_labels = ("fail",)

    def __post_init__(self) -> None:
        if self._level not in wcag.REQUIRED:
            raise ImgmlError(f"--level is AA or AAA, not '{self.options.level}'.")
        if self.options.scale is not None and not 0 < self.options.scale < math.inf:
            raise ImgmlError(f"--scale is the image's pixels to a CSS pixel, so it cannot be {self.options.scale:g}.")
        _ = self._page

    @property
    def _level(self) -> str:
        return (self.options.level or "AA").upper()

    @cached_property
    def _page(self) -> wcag.Colour:
        return WHITE if self.options.page_colour is None else wcag.parse_colour(self.options.page_colour)

    def regions(self, image: Pixels, lines: Sequence[TextLine]) -> list[Row]:
        on_page = flatten(image, self._page)
        return [
            self._region(on_page, run, self._is_large(line)) for line in lines for run in colour_runs(on_page, line)
        ]

    def _region(self, image: Pixels, line: TextLine, is_large: bool) -> Row:
        colours = measure(image, line)
        background = wcag.as_colour(wcag.worst_background(colours.foreground, colours.backgrounds))
        ratio = float(wcag.ratio(colours.foreground, background))
        required = wcag.REQUIRED[self._level][is_large]
        passes = ratio >= required
        suggestion = None if passes else wcag.nearest_passing(colours.foreground, colours.backgrounds, required)
        clear_of_the_line = 1 / (1 + math.exp(-abs(math.log(ratio / required)) / _MEASUREMENT_NOISE))
        return {
            "box": list(line.box),
            "foreground": wcag.as_hex(colours.foreground),
            "background": wcag.as_hex(background),
            "ratio": wcag.shown(ratio),
            "required": required,
            "passes": passes,
            "suggestion": suggestion and wcag.as_hex(suggestion),
            "confidence": round(clear_of_the_line * line.score, 4),
        }

    def _is_large(self, line: TextLine) -> bool:
        if not self.options.scale:
            return False
        return font_size(line) / self.options.scale >= (wcag.LARGE_BOLD_PX if is_bold(line) else wcag.LARGE_PX)

    def verdict(self, regions: list[Row]) -> Answer:
        details = {"ratio": min((region["ratio"] for region in regions), default=None), "regions": regions}
        if failing := [region["confidence"] for region in regions if not region["passes"]]:
            return Answer("fail", max(failing), details)
        confidence = min((region["confidence"] for region in regions), default=1.0)
        return Answer("pass" if regions else NO_TEXT, confidence, details)

    def context(self, image: Pixels) -> Row:
        return {"page_colour": wcag.as_hex(self._page)} if image.shape[2] == 4 else {}

    def reasons(self, row: Row, before: Row) -> list[str]:
        if row["label"] != "fail":
            return super().reasons(row, before)
        known = [region for region in before.get("regions", ()) if region.get("passes") is False]
        new = _not_forgiven([region for region in row["regions"] if not region["passes"]], known)
        return [_describe(row["path"], region) for region in new]

    def draw(self, image: Pixels, row: Row) -> Image:
        from imgml.tasks.drawing import BAD, GOOD, Mark, marked

        def mark(region: Row) -> Mark:
            if region["passes"]:
                return Mark(region["box"], f"✓ {region['ratio']:.2f}", GOOD)
            advice = f", use {region['suggestion']}" if region["suggestion"] else ""
            return Mark(region["box"], f"✗ {region['ratio']:.2f} < {region['required']:g}{advice}", BAD)

        return marked(flatten(image, self._page), [mark(region) for region in row["regions"]])

    def truth(self, sample: Sample) -> str | None:
        """A label is taken to be a verdict at AA, so at AAA the true ratio decides."""
        if sample.ratio is not None and (sample.label is None or self._level != "AA"):
            return "pass" if sample.ratio >= wcag.REQUIRED[self._level][0] else "fail"
        return sample.label if sample.label in self.answers else super().truth(sample)

    def is_right(self, outcome: Outcome) -> bool:
        """Where all that is known is that there is text, either verdict is right."""
        truth, answer = self.truth(outcome.sample), outcome.answer.label
        return answer == truth or (truth == "text" and answer != NO_TEXT)

    def metrics(self, outcomes: Sequence[Outcome]) -> Metrics:
        """Precision, recall and F1 are those of `fail`, and the ratio's error is the median of the relative ones."""
        answers = [outcome.answer.label for outcome in outcomes]
        truths = [o.answer.label if self.is_right(o) else self.truth(o.sample) or "" for o in outcomes]
        scores = class_metrics(truths, answers, (*self.labels, "text"))
        judged = any(self.truth(outcome.sample) == "fail" for outcome in outcomes)
        pairs = [(outcome.answer.details["ratio"], outcome.sample.ratio) for outcome in outcomes]
        errors = [abs(measured / true - 1) for measured, true in pairs if measured and true]
        return {
            **scores,
            **{name: scores["per_class"]["fail"][name] if judged else None for name in CLASS_METRICS},
            "ratio_error": float(np.median(errors)) if errors else None,
        }


def _not_forgiven(failing: list[Row], known: list[Row]) -> list[Row]:
    """Failures that are new or worse. An old one may stay where it was or, once each, turn up moved."""

    def no_worse(region: Row, old: Row) -> bool:
        return region["ratio"] >= old["ratio"] * (1 - _MEASUREMENT_NOISE)

    def in_place(region: Row, old: Row) -> bool:
        return overlap_area(region["box"], old["box"]) > area(region["box"]) / 2

    def same_size(region: Row, old: Row) -> bool:
        return abs(area(region["box"]) / area(old["box"]) - 1) < 0.2

    vacated = [old for old in known if not any(in_place(region, old) for region in failing)]
    new = []
    for region in failing:
        if any(in_place(region, old) and no_worse(region, old) for old in known):
            continue
        if moved := next((old for old in vacated if same_size(region, old) and no_worse(region, old)), None):
            vacated.remove(moved)
        else:
            new.append(region)
    return new


def _describe(path: str, region: Row) -> str:
    advice = (
        f"{region['suggestion']} would pass" if region["suggestion"] else "no text colour passes on this background"
    )
    return (
        f"{path}: text at {region['box']} is {region['foreground']} on {region['background']}, "
        f"{region['ratio']:.2f}:1, and needs {region['required']:g}:1; {advice}"
    )
