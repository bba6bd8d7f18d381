"""Banners, screens and signs, with the box, the ink and the true contrast of every line of text."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, ClassVar

import cv2
import numpy as np
from annotated_types import Ge, Le

from imgml import wcag
from imgml.data.text_lines import draw_cores
from imgml.data.types import Box, Example, Pixels
from imgml.ops import apply, colour, geometry
from imgml.ops.base import Rng, warp
from imgml.settings import Share
from imgml.synth import backgrounds, clutter
from imgml.synth.base import (
    Generator,
    any_colour,
    between,
    chance,
    flat,
    grey,
    log_uniform,
    overlap,
    paint,
    pick,
    stamp,
    unevenly_lit,
)
from imgml.synth.lettering import Lettering

_SIZES = ((728, 90), (300, 250), (336, 280), (468, 120), (600, 315), (640, 360), (400, 400), (375, 667), (800, 450))
_CAMERA = (
    geometry.Rotate(0.65, 35),
    geometry.Rotate(0.15, 90),
    geometry.Shear(0.4, 25),
    geometry.Perspective(0.6, 0.13),
    colour.Blur(0.7, 1.1),
    colour.Downscale(0.2, 1.6),
    colour.Noise(0.5, 7),
    colour.Jpeg(0.7, 50),
)


@dataclass(frozen=True)
class Scenes(Generator):
    """Text on flat, graded, patterned and photo backgrounds, at contrasts from 1.1 to 21."""

    kind = "contrast"
    labels: ClassVar = ("fail", "no_text", "pass")
    size: Annotated[int, Ge(64), Le(2048)] | None = None
    """The side of a square, which text may run off as it runs off a tile. Without it, whole banners and screens."""
    photos: tuple[Path, ...] = ()
    """Folders of photos with no text in them, for backgrounds."""
    no_text: Share = 0.25
    photographed: Share = 0.0
    """The share seen through a camera: tilted, unevenly lit, blurred and noisy. Their ratios are those before that."""

    def example(self, index: int, rng: Rng) -> Example:
        width, height = (self.size, self.size) if self.size else pick(rng, _SIZES)
        empty, photographed = chance(rng, self.no_text), chance(rng, self.photographed)
        canvas, busy = self._background(width, height, empty or photographed, rng)
        if chance(rng, 0.45 if photographed else 0.35 if empty else 0.08):
            clutter.add_scenery(canvas, rng)
            busy = True
        if chance(rng, 0.25 if busy else 0.75):
            clutter.add_controls(canvas, rng)
        for _ in range(pick(rng, (0, 0, 1) if busy else (1, 2)) if empty else 0):
            clutter.add_drawing(canvas, rng)
        scene = _Scene(canvas, rng, clipped=bool(self.size), busy=busy, photographed=photographed)
        # An image fails by its worst line, so without this nearly all would fail.
        scene.all_pass = chance(rng, 0.75 if photographed else 0.45)
        for _ in range(0 if empty else between(rng, 1, 5)):
            scene.add_block()
        example = scene.example()
        if photographed:
            example = apply(_CAMERA, replace(example, image=unevenly_lit(example.image, rng)), rng)
        elif chance(rng, 0.15):
            scale = rng.uniform(1, 1.5)
            example = warp(
                example, np.diag([scale, scale, 1]), (width, height) if self.size else _scaled(canvas, scale)
            )
        example = apply([colour.Jpeg(0 if photographed else 0.35, 55)], example, rng)
        label = "no_text" if not example.ratios else "pass" if min(example.ratios) >= 4.5 else "fail"
        return replace(example, label=label)

    def _background(self, width: int, height: int, raw: bool, rng: Rng) -> tuple[Pixels, bool]:
        """The background, and whether it is busy. A `raw` one is not toned down for text."""
        roll = rng.random() ** (0.55 if raw else 1)
        if roll < 0.36:
            return flat(width, height, backgrounds.page_colour(rng)), False
        if roll < 0.52:
            return backgrounds.gradient(width, height, rng), False
        if self.photos and chance(rng, 0.65):
            canvas = backgrounds.photo(self.photos, width, height, rng)
        else:
            canvas = backgrounds.pattern(width, height, rng)
        if chance(rng, 0.2 if raw else 0.8):
            veil, cover = pick(rng, (grey(0), grey(255), backgrounds.page_colour(rng))), rng.uniform(0.3, 0.85)
            canvas = cv2.addWeighted(canvas, 1 - cover, flat(width, height, veil), cover, 0)
        return canvas, True


def _scaled(canvas: Pixels, scale: float) -> tuple[int, int]:
    return round(canvas.shape[1] * scale), round(canvas.shape[0] * scale)


@dataclass
class _Scene:
    canvas: Pixels
    rng: Rng
    clipped: bool
    busy: bool
    photographed: bool
    all_pass: bool = False
    taken: list[Box] = field(default_factory=list)
    lines: list[tuple[Pixels, int, int, float]] = field(default_factory=list)
    """Each line's ink, left, top and true ratio."""

    def example(self) -> Example:
        height, width = self.canvas.shape[:2]
        ink = np.zeros((height, width), np.uint8)
        boxes = []
        for mask, left, top, _ in self.lines:
            stamp(ink, mask, left, top)
            boxes.append((left, top, left + mask.shape[1], top + len(mask)))
        masks = cv2.merge([ink, draw_cores(boxes, width, height)])
        inside = tuple((max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)) for x0, y0, x1, y1 in boxes)
        return Example(self.canvas, None, inside, masks, tuple(line[3] for line in self.lines))

    def add_block(self) -> None:
        """A heading, a label, a button or a paragraph, wherever there is room."""
        rng, (height, width) = self.rng, self.canvas.shape[:2]
        size = min(log_uniform(rng, 12 if self.photographed else 9, pick(rng, (16, 26, 48, 130))), height * 0.55)
        lettering = Lettering.random(size, self.photographed, rng)
        longest = max(2, int(width / size * (2.1 if self.clipped else 1.5)))
        length = round(log_uniform(rng, 2, longest)) if chance(rng, 0.4) else between(rng, longest // 3, longest)
        count = pick(rng, (1, 1, 1, 2, 4) if size < 30 else (1, 1, 2, 3))
        lines = [lettering.line(min(length, 60), rng) for _ in range(count)]
        tallest = max(rise for _, rise in lines)
        pitch = round(max(size * rng.uniform(0.7, 1.6), *(len(mask) + 1 for mask, _ in lines)))
        tops = [number * pitch + tallest - rise for number, (_, rise) in enumerate(lines)]
        extent = max(mask.shape[1] for mask, _ in lines), tops[-1] + len(lines[-1][0])
        pad = round(size * log_uniform(rng, 0.15, 1.2)), round(size * log_uniform(rng, 0.08, 0.7))
        if not (corner := self._find_room(extent, pad)):
            return
        left, top = corner
        self._decorate(left, top, extent, pad, size)
        ink = self._ink(overlap(self.canvas, np.empty(extent[::-1], np.uint8), left, top)[0])
        effects = "shadow", "shadow", "halo", "outline", "subpixel", "underline"
        effect = pick(rng, (*effects, *[""] * (6 if self.photographed or size > 24 else 18)))
        for (mask, _), offset in zip(lines, tops, strict=True):
            self._write(mask, left, top + offset, ink, effect, size)

    def _find_room(self, extent: tuple[int, int], pad: tuple[int, int]) -> tuple[int, int] | None:
        height, width = self.canvas.shape[:2]
        spill = (extent[0] // 4, 2) if self.clipped else (-2, -2)
        for _ in range(8):
            left = between(self.rng, -spill[0], max(-spill[0], width - extent[0] + spill[0]))
            top = between(self.rng, -spill[1], max(-spill[1], height - extent[1] + spill[1]))
            box = left - pad[0], top - pad[1], left + extent[0] + pad[0], top + extent[1] + pad[1]
            fits = self.clipped or (left + extent[0] <= width and top + extent[1] <= height)
            if fits and not any(
                box[0] < b[2] and b[0] < box[2] and box[1] < b[3] and b[1] < box[3] for b in self.taken
            ):
                self.taken.append(box)
                return left, top
        return None

    def _decorate(self, left: int, top: int, extent: tuple[int, int], pad: tuple[int, int], size: float) -> None:
        rng = self.rng
        if chance(rng, 0.7 if self.photographed else 0.28):
            shape = extent[0] + 2 * pad[0], extent[1] + 2 * pad[1], pick(rng, (0, 4, 8, 2 * min(pad)))
            for outline in pick(rng, ((0,), (0,), (0, 1), (1,), (2,))):
                tone = pick(rng, (any_colour(rng), backgrounds.page_colour(rng)))
                paint(self.canvas, clutter.rounded_box(*shape, outline), tone, left - pad[0], top - pad[1])
        elif chance(rng, 0.25):
            icon = clutter.symbol(round(size * rng.uniform(0.6, 1.2)), rng)
            x = left - icon.shape[1] - round(size * rng.uniform(0.3, 0.9))
            if not any(x < b[2] and b[0] < left and top < b[3] and b[1] < top + len(icon) for b in self.taken[:-1]):
                paint(self.canvas, icon, any_colour(rng), x, top)
                self.taken.append((x, top, left, top + len(icon)))

    def _ink(self, behind: Pixels) -> tuple[float, ...]:
        """A colour whose contrast with what is behind it is spread from 1.1 to 21, and dense near the thresholds."""
        rng = self.rng
        near_threshold = pick(rng, (3, 4.5, 4.5, 7)) * rng.uniform(0.85, 1.15)
        wanted = pick(rng, (near_threshold, log_uniform(rng, 1.1, 21), log_uniform(rng, 1.5 if self.busy else 1.1, 3)))
        if self.all_pass:
            wanted = pick(rng, (rng.uniform(4.55, 5.5), log_uniform(rng, 4.6, 21), 21))
        if self.busy:
            wanted = max(wanted, 1.4)
        hue = np.array(any_colour(rng) if chance(rng, 0.55) else grey(128))
        steps = np.linspace(0, 1, 64)[:, None]
        shades = np.concatenate([hue * steps, hue + (255 - hue) * steps]).round()
        misses = np.abs(np.log(wcag.ratio(shades, cv2.mean(behind)[:3]) / wanted)) + rng.uniform(0, 0.02, len(shades))
        return tuple(shades[misses.argmin()].tolist())

    def _write(self, mask: Pixels, left: int, top: int, ink: tuple[float, ...], effect: str, size: float) -> None:
        rng = self.rng
        if effect in ("shadow", "halo"):
            reach = max(2, round(size * rng.uniform(0.05, 0.15)))
            spread = np.pad(mask, 2 * reach)
            if effect == "halo":
                spread = cv2.dilate(spread, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
            offset = between(rng, 0, reach) if effect == "shadow" else 0
            spread = cv2.GaussianBlur(spread, (0, 0), reach * rng.uniform(0.2, 0.8))
            tone = grey(0 if wcag.luminance(ink) > 0.2 else 255)
            paint(self.canvas, spread, tone, left - 2 * reach + offset, top - 2 * reach + offset)
        if effect == "outline":
            reach = max(1, round(size * rng.uniform(0.02, 0.08)))
            edge = cv2.dilate(np.pad(mask, reach), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
            paint(self.canvas, edge, pick(rng, (any_colour(rng), grey(0), grey(255))), left - reach, top - reach)
        behind, visible = overlap(self.canvas, mask, left, top)
        if not visible.size or not visible.any():
            return
        under = behind[visible > visible.max() // 2]
        under = under[:: 1 + len(under) // 300]
        ratio = float(wcag.ratio(ink, wcag.worst_background(ink, under)))
        paint(self.canvas, _subpixel(mask) if effect == "subpixel" else mask, ink, left, top)
        if effect == "underline":
            paint(
                self.canvas, np.full((max(1, int(size / 14)), mask.shape[1]), 255, np.uint8), ink, left, top + len(mask)
            )
        self.lines.append((mask, left, top, ratio))


def _subpixel(mask: Pixels) -> Pixels:
    """The coloured fringes of text on an LCD."""
    kernels = np.array([[1, 2, 0], [0, 3, 0], [0, 2, 1]]) / 3
    return cv2.merge([cv2.filter2D(mask, -1, kernel[None], borderType=cv2.BORDER_CONSTANT) for kernel in kernels])
