"""Captchas: short strings, bent and cluttered in many ways."""

import math
import string
from dataclasses import dataclass
from typing import ClassVar, Literal

import cv2
import numpy as np
from PIL import Image

from imgml.data.types import Example, Pixels
from imgml.ops import apply, colour
from imgml.ops.base import Rng
from imgml.settings import Share
from imgml.synth import fonts
from imgml.synth.base import (
    Generator,
    any_colour,
    between,
    chance,
    displaced,
    flat,
    grey,
    log_uniform,
    paint,
    pick,
    smooth_noise,
    spline,
    stroke,
)

ALPHABET = string.digits + string.ascii_uppercase + string.ascii_lowercase
Style = Literal["mixed", "plain", "fonts", "warp", "heavy", "lines", "dots", "outline", "backdrop", "motley"]
_CHARACTER_SETS = (
    *[ALPHABET] * 4,
    *[string.ascii_lowercase + string.digits] * 3,
    *[string.ascii_uppercase + string.digits] * 2,
    string.ascii_lowercase,
    string.digits,
)
_WEAR = (colour.Blur(0.15, 1.2), colour.Downscale(0.1, 2), colour.Noise(0.15, 25), colour.Jpeg(0.2, 20))


@dataclass(frozen=True)
class _Look:
    """How likely each treatment is, in one style."""

    warp: float
    lines: float
    dots: float
    outline: float
    backdrop: float
    crowded: float = 0.35
    heavy: float = 0.05
    novelty: float = 0.1
    """Of a display face in place of a workaday one."""
    motley: float = 0.1
    """Of any colour at all for each character, however pale, on white."""
    thick_lines: float = 0.25
    black_lines: float = 0.1
    wear: float = 0.93
    heights: tuple[int, int] = (40, 64)


_LOOKS = {
    "fonts": _Look(warp=0, lines=0, dots=0, outline=0, backdrop=0),
    "warp": _Look(warp=1, lines=0.5, dots=0.1, outline=0.05, backdrop=0.3, crowded=0.7),
    "heavy": _Look(warp=0.85, lines=0.75, dots=0.1, outline=0, backdrop=0.4, crowded=0.9, heavy=1),
    "lines": _Look(warp=0.15, lines=1, dots=0.15, outline=0.05, backdrop=0.15, crowded=0.2),
    "dots": _Look(warp=0.3, lines=0.4, dots=1, outline=0.05, backdrop=0.3),
    "outline": _Look(warp=0.4, lines=0.3, dots=0.2, outline=1, backdrop=0.3),
    "motley": _Look(
        warp=0.05, lines=0.8, dots=0, outline=0.04, backdrop=0, crowded=0.12, heavy=0, novelty=0.75, motley=1,
        thick_lines=0, black_lines=1, wear=0.3, heights=(48, 72),
    ),
    "backdrop": _Look(warp=0.4, lines=0.5, dots=0.3, outline=0.1, backdrop=1),
}  # fmt: skip
_MIX = ("plain", "fonts", "dots", "outline", "backdrop", *["warp", "lines"] * 2, *["heavy"] * 5, *["motley"] * 6)


@dataclass(frozen=True)
class Captcha(Generator):
    """Distorted strings of letters and digits."""

    kind = "captcha"
    labels: ClassVar = tuple(ALPHABET)
    style: Style = "mixed"
    blank: Share = 0.0
    """The share of images that have clutter and no text."""

    def example(self, index: int, rng: Rng) -> Example:
        style = pick(rng, _MIX) if self.style == "mixed" else self.style
        if style == "plain":
            return _plain(rng)
        return _varied(_LOOKS[style], chance(rng, self.blank), rng)


def _plain(rng: Rng) -> Example:
    text = "".join(pick(rng, ALPHABET) for _ in range(between(rng, 4, 5)))
    canvas, left = flat(150, 44, grey(255)), between(rng, 4, 10)
    for character in text:
        mask, rise = fonts.glyph(fonts.plain_sans(), character, 26)
        turned = Image.fromarray(np.pad(mask, 2)).rotate(rng.uniform(-13, 13), Image.Resampling.BICUBIC, expand=True)
        grown_x, grown_y = (turned.width - mask.shape[1]) // 2, (turned.height - mask.shape[0]) // 2
        paint(canvas, np.asarray(turned), any_colour(rng, 60, 190), left - grown_x, 31 - rise - grown_y)
        left += mask.shape[1] + between(rng, -1 if mask.shape[1] > 6 else 1, 6)
    return Example(canvas, text)


def _varied(look: _Look, blank: bool, rng: Rng) -> Example:
    characters, face = pick(rng, _CHARACTER_SETS), fonts.random_face(rng, novelty=look.novelty)
    mixed_faces = chance(rng, 0.15)
    faces = [
        fonts.random_face(rng) if mixed_faces else face for _ in range(pick(rng, (1, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 8)))
    ]
    text = "".join(c if fonts.has_lower_case(f) else c.upper() for f in faces for c in pick(rng, characters))
    height, crowded, heavy = between(rng, *look.heights), chance(rng, look.crowded), chance(rng, look.heavy)
    bold = pick(rng, (2, 3, 4, 5) if heavy and face.weight < 600 else (0, 0, 0, 0, 2, 3))
    size = height * rng.uniform(0.6 if crowded else 0.36, 0.95)
    placed, width = _lay_out(text, faces, size, height, crowded, bold, rng)

    if chance(rng, look.motley):
        canvas = flat(width, height, grey(255))
        palette = [ink for ink in (any_colour(rng) for _ in range(12)) if min(ink) < 190] or [grey(0)]
    else:
        canvas = _backdrop(width, height, rng) if chance(rng, look.backdrop) else flat(width, height, _paper(rng))
        palette = [any_colour(rng, 0, pick(rng, (0, 30, 120)))] if heavy else _dark_palette(rng)
    inks = [pick(rng, palette) for _ in placed]
    outlined, shadow = chance(rng, look.outline), chance(rng, 0.07) and between(rng, 1, 3)
    for (mask, left, top), ink in zip([] if blank else placed, inks, strict=False):
        if shadow:
            paint(canvas, mask // 2, grey(60), left + shadow, top + shadow)
        if outlined:
            edge = cv2.dilate(mask, np.ones((3, 3), np.uint8))
            paint(canvas, edge, ink, left, top)
            paint(canvas, mask, _paper(rng), left, top)
        else:
            paint(canvas, mask, ink, left, top)
    if chance(rng, look.warp):
        canvas = _warped(canvas, size, rng)
    if chance(rng, look.lines):
        thick = heavy or chance(rng, look.thick_lines)
        _draw_lines(canvas, [grey(0)] if chance(rng, look.black_lines) else inks, size, thick, rng)
    if chance(rng, look.dots):
        _draw_dots(canvas, inks, rng)
    if chance(rng, 0.06):
        cv2.rectangle(canvas, (0, 0), (width - 1, height - 1), any_colour(rng, 0, 160))
    if chance(rng, 0.1):
        canvas = 255 - canvas
    return apply(_WEAR if chance(rng, look.wear) else (), Example(canvas, "" if blank else text), rng)


def _lay_out(
    text: str, faces: list[fonts.Face], size: float, height: int, crowded: bool, bold: int, rng: Rng
) -> tuple[list[tuple[Pixels, int, int]], int]:
    """Each character's mask with its left and top, and the width of the image."""
    turn, slant = pick(rng, (0, 5, 10, 15, 25, 40)), pick(rng, (0, 0, 0.15, 0.3))
    uneven, bounce = pick(rng, (0, 0, 0.08, 0.2)), pick(rng, (0, 0.05, 0.1, 0.3))
    stretch = log_uniform(rng, 0.65, 1.3)
    gap = rng.uniform(-0.1, 0.03) if crowded else log_uniform(rng, 0.03, 0.9)
    baseline = height / 2 + 0.3 * size + rng.uniform(-0.3, 0.3) * (height - size)
    margin = pick(rng, (0.15, 0.3, 0.6, 1.2)) * height
    placed, left = [], rng.uniform(0.1, 1) * margin
    for character, face in zip(text, faces, strict=True):
        mask, rise = fonts.glyph(face, character)
        if bold:
            mask = cv2.dilate(np.pad(mask, bold // 2), np.ones((bold, bold), np.uint8))
        scale = min(size * (1 + rng.uniform(-uneven, uneven)) / fonts.GLYPH_SIZE, 0.9 * height / len(mask))
        centre = baseline - (rise - len(mask) / 2) * scale + rng.uniform(-bounce, bounce) * size
        wide = mask.shape[1] * scale * stretch
        mask = _transformed(mask, scale * stretch, scale, rng.uniform(-turn, turn), rng.uniform(-slant, slant))
        top = np.clip(centre - len(mask) / 2, -4, max(-4, height + 4 - len(mask)))
        advance = (wide + mask.shape[1] - 4) / 2
        placed.append((mask, round(left + (advance - mask.shape[1]) / 2), round(top)))
        # A thin character would vanish into its neighbour.
        left += max(advance + max((gap + rng.uniform(-0.03, 0.03)) * size, -0.15 * advance), 0.22 * size)
    return placed, max(round(left + max(0.0, -gap) * size + rng.uniform(0.1, 1) * margin) + 2, height // 2)


def _transformed(mask: Pixels, across: float, down: float, degrees: float, slant: float) -> Pixels:
    if min(across, down) < 0.7:
        mask = cv2.resize(np.pad(mask, 2), None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
        across = down = 1
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) @ [[across, slant * down], [0, down]]
    before = np.array(mask.shape[::-1])
    after = (np.abs(linear) @ before).astype(int) + 4
    return cv2.warpAffine(mask, np.c_[linear, (after - 1) / 2 - linear @ (before - 1) / 2], tuple(after.tolist()))


def _paper(rng: Rng) -> tuple[float, ...]:
    return pick(rng, (grey(255), grey(255), grey(rng.uniform(200, 255)), any_colour(rng, 200, 255)))


def _dark_palette(rng: Rng) -> list[tuple[float, ...]]:
    if chance(rng, 0.5):
        return [pick(rng, (grey(rng.uniform(0, 60)), any_colour(rng, 0, 150)))]
    brightest = pick(rng, (130, 200, 255))
    inks = [any_colour(rng, 0, brightest) for _ in range(12)]
    return [ink for ink in inks if sum(ink) < 400] or [grey(0)]


def _backdrop(width: int, height: int, rng: Rng) -> Pixels:
    darkest = rng.uniform(150, 225)
    cell = pick(rng, (1000, 1000, 40, 15, 5, 2))
    shade = smooth_noise(rng, width, height, cell, pick(rng, (1, 3))).reshape(height, width, -1)
    if cell == 1000:
        start, end = rng.permutation([0, 1]).tolist()
        shade = shade * 0 + np.linspace(start, end, width, dtype=np.float32)[:, None]
    canvas = np.broadcast_to(darkest + (255 - darkest) * shade.clip(0, 1), (height, width, 3)).astype(np.uint8, "C")
    if chance(rng, 0.25):
        step, tint = between(rng, 4, 14), any_colour(rng, 90, 210)
        canvas[between(rng, 0, step) :: step] = canvas[:, between(rng, 0, step) :: step] = tint
    if chance(rng, 0.2):
        for _ in range(between(rng, 2, 10)):
            centre = between(rng, 0, width), between(rng, 0, height)
            cv2.circle(canvas, centre, between(rng, 4, 25), any_colour(rng, 150, 255), pick(rng, (-1, 1, 2)))
    return canvas


def _warped(canvas: Pixels, size: float, rng: Rng) -> Pixels:
    height, width = canvas.shape[:2]
    rows, columns = np.arange(height)[:, None], np.arange(width)

    def wave(positions: Pixels, most: float, shortest: float) -> Pixels:
        return rng.uniform(0, most) * size * np.sin(positions / (size * rng.uniform(shortest, 0.9)) + rng.uniform(0, 7))

    across, down = wave(rows, 0.08, 0.15), wave(columns, 0.11, 0.25)
    if chance(rng, 0.35):  # A lens.
        x, y = columns - rng.uniform(0.3, 0.7) * width, rows - height / 2
        pull = rng.uniform(-0.3, 0.4) * np.exp(-(x**2 + y**2) / (rng.uniform(0.4, 1) * size) ** 2)
        across, down = across - x * pull, down - y * pull
    if chance(rng, 0.4):  # Ripples, down to a frayed edge, over all of the text or a stretch of it.
        cell = log_uniform(rng, 1, 10)
        reach = np.exp(-(((columns - rng.uniform(0.2, 0.8) * width) / (pick(rng, (0.6, 1.2, 50)) * size)) ** 2))
        ripple = (smooth_noise(rng, width, height, cell, 2) - 0.5) * rng.uniform(0.04, 0.13) * size
        across, down = across + ripple[..., 0] * reach, down + ripple[..., 1] * reach
    return displaced(canvas, across, down)


def _draw_lines(canvas: Pixels, inks: list[tuple[float, ...]], size: float, heavy: bool, rng: Rng) -> None:
    height, width = canvas.shape[:2]
    smooth = chance(rng, 0.6)
    colours = (
        inks
        if heavy and chance(rng, 0.6)
        else pick(rng, (inks, [grey(0)], [grey(rng.uniform(0, 150))], [any_colour(rng) for _ in range(8)]))
    )
    corners = pick(rng, (2, 2, 3, 4, 7))
    for _ in range(between(rng, 1, 2) if heavy else between(rng, 1, 16 // corners)):
        points = rng.random((corners, 2)) * (width, height)
        points[:, 0].sort()
        if heavy or chance(rng, 0.4):
            points[[0, -1], 0] = rng.uniform(0, 0.2) * width, rng.uniform(0.75, 1) * width
        thickness = rng.uniform(0.03, 0.075) * size if heavy else 1
        stroke(canvas, spline(points) if corners > 2 else points, pick(rng, colours), thickness, smooth)
    if heavy and chance(rng, 0.5):  # A short, steep hook, which is easily taken for a letter.
        start, reach = pick(rng, (rng.uniform(0, 0.15), rng.uniform(0, 0.85))) * width, rng.uniform(0.3, 1) * size
        hook = np.c_[start + reach * np.array([0, rng.uniform(0, 0.4), 1]), rng.uniform(-0.1, 1.1, 3) * height]
        stroke(canvas, spline(hook), pick(rng, colours), rng.uniform(0.03, 0.075) * size, smooth)
    if chance(rng, 0.07):  # Scratches, in the colour of the paper.
        for _ in range(between(rng, 1, 4)):
            stroke(canvas, rng.random((2, 2)) * (width, height), grey(255), 1)


def _draw_dots(canvas: Pixels, inks: list[tuple[float, ...]], rng: Rng) -> None:
    height, width = canvas.shape[:2]
    colours = np.array(pick(rng, (inks, [grey(0), grey(255)], [any_colour(rng) for _ in range(16)])))
    side = pick(rng, (1, 1, 2, 3))
    count = int(width * height * log_uniform(rng, 0.01, 0.14) / side**2)
    rows, columns = rng.integers(height - side + 1, size=count), rng.integers(width - side + 1, size=count)
    chosen = colours[rng.integers(len(colours), size=count)]
    for down, across in np.ndindex(side, side):
        canvas[rows + down, columns + across] = chosen
