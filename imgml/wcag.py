"""The contrast arithmetic of WCAG 2.2, criteria 1.4.3 and 1.4.6."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgml.errors import ImgmlError

Colour = tuple[int, int, int]

REQUIRED = {"AA": (4.5, 3.0), "AAA": (7.0, 4.5)}
"""By level: for normal text, and for large text."""
LARGE_PX, LARGE_BOLD_PX = 24, 18.66
WORST_PERCENTILE = 10
"""Where the background varies, a line is as legible as this percentile of the ratios along it."""


def luminance(colours: ArrayLike) -> NDArray[Any]:
    """Relative luminance of sRGB colours, 0 to 255 along the last axis."""
    channels = np.asarray(colours, float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ np.array([0.2126, 0.7152, 0.0722])


def ratio(first: ArrayLike, second: ArrayLike) -> NDArray[Any]:
    one, other = luminance(first) + 0.05, luminance(second) + 0.05
    return np.maximum(one, other) / np.minimum(one, other)


def worst_background(foreground: ArrayLike, backgrounds: NDArray[Any]) -> NDArray[Any]:
    """The one of `backgrounds` that a line on all of them is judged against."""
    ratios = ratio(foreground, backgrounds)
    rank = (len(ratios) - 1) * WORST_PERCENTILE // 100
    return backgrounds[np.argpartition(ratios, rank)[rank]]


def shown(value: float) -> float:
    """Two decimals, never rounded up: 4.499 must not read as 4.5."""
    return math.floor(value * 100 + 1e-9) / 100


def nearest_passing(foreground: Colour, backgrounds: NDArray[Any], required: float) -> Colour | None:
    """The least darkening or lightening of `foreground` that passes on `backgrounds`. None if no colour can."""
    steps = np.linspace(0, 1, 256)[:, None]
    start = np.array(foreground)
    shades = np.concatenate([start * (1 - steps), start + (255 - start) * steps]).round()
    ratios = np.sort(ratio(shades[:, None], backgrounds[None]), axis=1)
    passing = shades[ratios[:, (len(backgrounds) - 1) * WORST_PERCENTILE // 100] >= required]
    return as_colour(passing[np.abs(passing - start).sum(axis=1).argmin()]) if len(passing) else None


def as_colour(values: ArrayLike) -> Colour:
    red, green, blue = np.clip(np.asarray(values).round(), 0, 255).astype(int).tolist()
    return red, green, blue


def parse_colour(text: str) -> Colour:
    """A CSS colour. A shell takes `#` for a comment, so hex digits may come without it."""
    from PIL import ImageColor

    try:
        red, green, blue, *alpha = ImageColor.getrgb(f"#{text}" if re.fullmatch(r"[0-9a-fA-F]+", text) else text)
    except ValueError:
        raise ImgmlError(f"'{text}' is not a colour. Write it like black, '#1a1a1a' or 'rgb(26,26,26)'.") from None
    if alpha not in ([], [255]):
        raise ImgmlError(f"the colour '{text}' must be opaque.")
    return as_colour((red, green, blue))


def as_hex(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
