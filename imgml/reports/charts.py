"""Charts as data. page.html draws them in SVG, so that their text is the page's own: any script, safely escaped."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    @classmethod
    def shares(cls, title: str) -> Self:
        return cls(title, 0, 1, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)})

    @classmethod
    def choices(cls, title: str, names: Sequence[str]) -> Self:
        return cls(title, -0.5, len(names) - 0.5, dict(enumerate(names)))

    @classmethod
    def around(cls, title: str, values: Iterable[float], percent: bool = False, log: bool = False) -> Self:
        values = list(values)
        low, high = min(values), max(values)
        if log and low < high:
            return cls(title, low, high, {value: f"{value:.2g}" for value in (low, math.sqrt(low * high), high)}, True)
        step = _round_step((high - low) or abs(high) / 10 or 1, whole=all(type(value) is int for value in values))
        last = math.ceil(high / step - 1e-9)
        ticks = [n * step for n in range(min(math.floor(low / step + 1e-9), last - 1), last + 1)]
        return cls(title, ticks[0], ticks[-1], {t: f"{100 * t:.4g}%" if percent else f"{t:,.6g}" for t in ticks})

    def place(self, value: float) -> float:
        """From 0 at the axis's start to 1 at its end."""
        value, low, high = map(math.log if self.log else float, (value, self.low, self.high))
        return (value - low) / (high - low)


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    style: Literal["line", "joined", "dots", "rings", "faint", "guide"] = "line"
    """`joined` is a line through dots. `faint` and `guide` are grey lines that the legend leaves out."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""


def _round_step(span: float, whole: bool) -> float:
    """A step of 1, 2 or 5 times a power of ten that cuts `span` into five parts or fewer."""
    power = 10.0 ** math.floor(math.log10(span / 5))
    return max(float(whole), next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) <= 5))
