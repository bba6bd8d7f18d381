"""Draws answers on and beside images, in colours that pass the audit themselves."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from imgml.data.svg import bundled_fonts
from imgml.data.types import Box, Pixels
from imgml.tasks.lines import area, overlap_area

GOOD, BAD, NEUTRAL = "#146c2e", "#b3261e", "#1f3a93"
_ONE_AT_A_TIME = threading.Lock()  # FreeType is not safe on several threads.


@dataclass(frozen=True)
class Mark:
    box: Box
    text: str
    colour: str


def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(bundled_fonts() / "DejaVuSans-Bold.ttf", size)


def captioned(image: Pixels, text: str) -> Image.Image:
    """The image, enlarged if it is tiny, with `text` beside it."""
    picture = Image.fromarray(image)
    if (factor := min(96 // picture.height, 1024 // picture.width)) > 1:
        picture = picture.resize((picture.width * factor, picture.height * factor), Image.Resampling.NEAREST)
    size = max(20, picture.height // 16)
    with _ONE_AT_A_TIME:
        lettering, text = font(size), " ".join(text.splitlines())
        canvas = Image.new(
            "RGB", (picture.width + round(lettering.getlength(text)) + size, max(picture.height, 2 * size))
        )
        canvas.paste(picture)
        ImageDraw.Draw(canvas).text(
            (picture.width + size // 2, canvas.height / 2), text, "white", lettering, anchor="lm"
        )
    return canvas


def marked(image: Pixels, marks: Sequence[Mark]) -> Image.Image:
    """The image with each box outlined and tagged. It grows a margin where a tag needs one."""
    picture = Image.fromarray(image)
    size = max(12, min(picture.size) // 40, picture.width // 90)
    gap, pad = max(3, size // 5), size // 3
    boxes = [(x0 - gap, y0 - gap, x1 + gap, y1 + gap) for x0, y0, x1, y1 in (mark.box for mark in marks)]
    with _ONE_AT_A_TIME:
        lettering, tags = font(size), list[Box]()
        for mark, box in zip(marks, boxes, strict=True):
            extent = lettering.getlength(mark.text) + 2 * pad, size + pad
            tags.append(_best_place(box, extent, [*boxes, *tags], picture.size))
        width = max([picture.width, *(round(tag[2]) + 1 for tag in tags)])
        height = max([picture.height, *(round(tag[3]) + 1 for tag in tags)])
        canvas = Image.new("RGB", (width, height), "#dddddd")
        canvas.paste(picture)
        draw = ImageDraw.Draw(canvas)
        for mark, (left, top, right, bottom) in zip(marks, boxes, strict=True):
            draw.rectangle((left - 1, top - 1, right + 1, bottom + 1), outline="white")
            draw.rectangle((left, top, right, bottom), outline=mark.colour, width=gap - 1)
        for mark, tag in zip(marks, tags, strict=True):
            if mark.text:
                draw.rectangle(tag, mark.colour)
                draw.text((tag[0] + pad, (tag[1] + tag[3]) / 2), mark.text, "white", lettering, anchor="lm")
    return canvas


def _best_place(box: Box, extent: tuple[float, float], taken: Sequence[Box], size: tuple[int, int]) -> Box:
    """Against a side of `box`, covering as little as it can."""
    (left, top, right, bottom), (width, height) = box, extent
    corners = [(right, top), (left, top - height), (left, bottom), (right - width, top - height), (left - width, top)]
    places = [(max(0, x), max(0, y), max(0, x) + width, max(0, y) + height) for x, y in corners]

    def cost(place: Box) -> float:
        outside = area(place) - overlap_area(place, (0, 0, *size))
        return round(sum(overlap_area(place, other) for other in taken) + outside / 20)

    return min(places, key=cost)
