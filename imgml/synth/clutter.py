"""Things that a locator must not take for text: controls, icons, drawings, and rows of windows, bars and stripes."""

import cv2
import numpy as np

from imgml.data.types import Pixels
from imgml.ops.base import Rng
from imgml.synth import fonts
from imgml.synth.backgrounds import page_colour, pattern
from imgml.synth.base import (
    any_colour,
    between,
    chance,
    displaced,
    flat,
    grey,
    log_uniform,
    overlap,
    paint,
    pick,
    smooth_noise,
    span,
    spline,
    stroke,
    unevenly_lit,
)

_SYMBOLS = "★☆✓✗→←▶◀●◆■▲▼♥♦♣☺☹☀☁☂✈✉☎⚙⚠❄✿❀♪♫☕⚡✂✎☰➤❖◉▣"
_ICONS = span(0xF000, 0xF00E) + span(0xF010, 0xF01E) + span(0xF040, 0xF04E) + span(0xF0E0, 0xF0EE)
# Unicode's pictographs, less the blocks in which some carry letters or digits.
_PICTOGRAPHS = "".join(
    span(*block)
    for block in (
        (0x1F300, 0x1F393),
        (0x1F3B2, 0x1F3E3),
        (0x1F400, 0x1F4A3),
        (0x1F525, 0x1F52F),
        (0x1F600, 0x1F64F),
        (0x1F680, 0x1F6BD),
    )
)


def add_controls(canvas: Pixels, rng: Rng) -> None:
    """Cards, empty buttons, rules, icons and clip art."""
    height, width = canvas.shape[:2]
    for _ in range(between(rng, 1, 5)):
        left, top = between(rng, -20, width), between(rng, -20, height)
        tone = pick(rng, (any_colour(rng), page_colour(rng), grey(rng.uniform(0, 255))))
        match between(rng, 0, 5):
            case 0 | 1:
                size = round(log_uniform(rng, 20, 300)), round(log_uniform(rng, 8, 200))
                paint(canvas, rounded_box(*size, pick(rng, (0, 4, 10, 99)), pick(rng, (0, 0, 1, 2))), tone, left, top)
            case 2:
                rule = np.full((between(rng, 1, 3), between(rng, 30, 2 * width)), 255, np.uint8)
                if chance(rng, 0.25):
                    rule[:, np.arange(rule.shape[1]) // between(rng, 2, 8) % 2 == 0] = 0
                paint(canvas, rule if chance(rng, 0.7) else rule.T.copy(), tone, left - rule.shape[1] // 2, top)
            case 3 | 4:
                size_px, repeated = round(log_uniform(rng, 9, 60)), chance(rng, 0.4)
                icon = symbol(size_px, rng)
                for step in range(pick(rng, (1, 1, 3, 5))):
                    paint(canvas, icon if repeated else symbol(size_px, rng), tone, left + step * size_px * 3 // 2, top)
            case _:
                add_drawing(canvas, rng)


def symbol(size: int, rng: Rng) -> Pixels:
    """The mask of an icon."""
    if chance(rng, 0.25):
        return _scaled(rounded_box(96, 96, pick(rng, (0, 16, 48, 48)), pick(rng, (0, 0, 0, 8))), size)
    return _scaled(_picture(pick(rng, (_SYMBOLS, _ICONS, _PICTOGRAPHS)), 96, rng), size)


def _picture(characters: str, size: int, rng: Rng) -> Pixels:
    characters = characters if fonts.families(characters, symbols=True) else _SYMBOLS
    return fonts.glyph(pick(rng, pick(rng, fonts.families(characters, symbols=True))), pick(rng, characters), size)[0]


def _scaled(image: Pixels, size: int) -> Pixels:
    height, width = image.shape[:2]
    scale = size / max(height, width)
    shape = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(image, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def rounded_box(width: int, height: int, radius: float, outline: int = 0) -> Pixels:
    """The mask of a button or a card, filled or as an outline."""
    radius = min(max(radius, 0.5), width / 2, height / 2)
    across, down = (
        (np.abs(np.arange(side, dtype=np.float32) + 0.5 - side / 2) - (side / 2 - radius)) for side in (width, height)
    )
    outside = np.hypot(across.clip(0), down.clip(0)[:, None]) + np.maximum(across, down[:, None]).clip(max=0) - radius
    cover = (0.5 - outside).clip(0, 1) - ((0.5 - outside - outline).clip(0, 1) if outline else 0)
    return (cover * 255).astype(np.uint8)


def add_drawing(canvas: Pixels, rng: Rng) -> None:
    """A pictograph, coloured in as a child would: each closed area in a colour of its own."""
    lines = np.pad(_picture(_PICTOGRAPHS, 160, rng), 2)
    count, areas = cv2.connectedComponents((lines < 128).astype(np.uint8), connectivity=4)
    palette = np.array([pick(rng, (any_colour(rng), page_colour(rng))) for _ in range(between(rng, 2, 5))], np.uint8)
    colours = palette[rng.integers(len(palette), size=count)]
    ink = pick(rng, (grey(rng.uniform(0, 90)), any_colour(rng), colours[-1].tolist()))
    colours[0] = colours[areas[0, 0]] = ink
    drawing = colours[areas]
    paint(drawing, lines, ink)
    cover = np.where(areas == areas[0, 0], lines, 255).astype(np.uint8)
    size = round(log_uniform(rng, 30, 260))
    _lay(canvas, _scaled(drawing, size), _scaled(cover, size), rng)


def add_scenery(canvas: Pixels, rng: Rng) -> None:
    """What photos have in bands about as tall as a line: windows, railings, a striped flank, a far shore."""
    for _ in range(between(rng, 1, 4)):
        patch, cover = pick(rng, (_facade, _facade, _band))(rng)
        layers = np.dstack([patch, cover])
        height, width = cover.shape
        field = (smooth_noise(rng, width, height, log_uniform(rng, 6, 90), 2) - 0.5) * log_uniform(rng, 0.5, 8)
        layers = _tilted(displaced(layers, field[..., 0], field[..., 1]), rng)
        layers = cv2.GaussianBlur(layers, (0, 0), rng.uniform(0.3, 0.9))
        _lay(canvas, unevenly_lit(layers[..., :3].copy(), rng), layers[..., 3], rng)


def _facade(rng: Rng) -> tuple[Pixels, Pixels]:
    """Rows of one shape, a little different each time: in a wall, or with no wall as a railing."""
    wall, dark = pick(rng, (any_colour(rng), grey(rng.uniform(120, 255)))), any_colour(rng, 0, pick(rng, (50, 255)))
    shape, across, down = _window(rng), between(rng, 3, 16), pick(rng, (1, 1, 1, 2, 3, 5))
    holes = np.zeros((48 * down, 32 * across), np.uint8)
    uneven, other = pick(rng, (0, 0.2, 0.7)), _window(rng) if chance(rng, 0.3) else shape
    for row, column in np.ndindex(down, across):
        holes[48 * row :, 32 * column :][:48, :32] = pick(rng, (shape, shape, other)) * (1 - uneven * rng.random())
    scale = log_uniform(rng, 0.14, 1)
    holes = cv2.resize(holes, None, fx=scale * log_uniform(rng, 0.5, 1.5), fy=scale, interpolation=cv2.INTER_AREA)
    patch = flat(holes.shape[1], len(holes), wall)
    paint(patch, holes, dark)
    return patch, pick(rng, (np.full_like(holes, 255), np.full_like(holes, 255), 255 - holes, holes))


def _window(rng: Rng) -> Pixels:
    mask = np.zeros((48, 32), np.uint8)
    side, top, bottom = between(rng, 2, 12), between(rng, 2, 14), between(rng, 34, 47)
    match between(rng, 0, 5):
        case 0 | 1 | 2:
            cv2.rectangle(mask, (side, top), (31 - side, bottom), 255, -1)
        case 3:
            cv2.rectangle(mask, (side, top + 16 - side), (32 - side, bottom), 255, -1)
            cv2.circle(mask, (16, top + 16 - side), 16 - side, 255, -1, cv2.LINE_AA)
        case 4:
            cv2.fillPoly(mask, [np.array([[16, top], [side // 2, bottom], [32 - side // 2, bottom]])], 255, cv2.LINE_AA)
        case _:
            mask = cv2.resize(np.pad(symbol(40, rng), 3), (32, 48), interpolation=cv2.INTER_AREA)
    for _ in range(pick(rng, (0, 0, 1, 2))):  # Glazing bars and braces.
        ends = pick(rng, ([[16, 0], [16, 48]], [[0, 22], [32, 22]], [[0, 0], [32, 48]], [[0, 48], [32, 0]]))
        stroke(mask, np.array(ends), 0, between(rng, 2, 4))
    return mask


def _band(rng: Rng) -> tuple[Pixels, Pixels]:
    """A long patch of something busy."""
    height = round(log_uniform(rng, 10, 110))
    width = min(320, round(height * log_uniform(rng, 1.5, 12)))
    if chance(rng, 0.5):
        patch = pattern(width, height, rng)
    else:  # Stripes that fork and taper, as on an animal.
        bend = smooth_noise(rng, width, height, log_uniform(rng, 8, 40)) * rng.uniform(2, 12)
        wave = np.sin(np.arange(width) / log_uniform(rng, 0.7, 4) + bend) + rng.uniform(-0.6, 0.4)
        patch = flat(width, height, page_colour(rng))
        paint(patch, (wave * 600).clip(0, 255).astype(np.uint8), any_colour(rng, 0, pick(rng, (60, 255))))
    angles = np.linspace(0, 2 * np.pi, 9)
    outline = 0.5 + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.38, 0.75, (9, 1))
    cover = np.zeros((height, width), np.uint8)
    cv2.fillPoly(cover, [(spline(outline) * (width, height)).astype(np.int32)], 255, cv2.LINE_AA)
    return patch, cover


def _tilted(layers: Pixels, rng: Rng) -> Pixels:
    """Seen from one side, so that one end is the smaller."""
    height, width = layers.shape[:2]
    far, climb = pick(rng, (1, 1, rng.uniform(0.4, 1))), abs(rng.normal(0, pick(rng, (0.02, 0.25)))) * width
    before = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    after = np.array([[0, 0], [width, climb], [width, climb + far * height], [0, height]], np.float32)
    tilted = cv2.warpPerspective(layers, cv2.getPerspectiveTransform(before, after), (width, height + int(climb)))
    return tilted[:, :: pick(rng, (1, -1))].copy()


def _lay(canvas: Pixels, patch: Pixels, cover: Pixels, rng: Rng) -> None:
    height, width = canvas.shape[:2]
    left, top = (
        round(rng.uniform(0.15, 0.85) * whole - side / 2)
        for whole, side in zip((width, height), cover.shape[::-1], strict=True)
    )
    region, visible = overlap(canvas, patch, left, top)
    alpha = overlap(canvas, cover, left, top)[1].astype(np.float32) / 255
    region[:] = cv2.blendLinear(np.ascontiguousarray(visible), region.copy(), alpha, 1 - alpha)
