"""The fonts of this machine, with those that matplotlib ships, so that there are always some."""

import functools
import re
import string
import threading
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgml.data.types import Floats, Pixels
from imgml.ops.base import Rng
from imgml.synth.base import chance, pick

LATIN = string.ascii_letters + string.digits
GLYPH_SIZE = 48

# These put symbols or segments where letters belong.
_NOT_LETTERS = re.compile(
    r"^cm(ex|sy|mi)|symbol|dingbat|D050000L|STIXSize|NonUni|dseg|emoji|wingding|webding|math|guides", re.I
)
_TELLING = "ACEFHJKLOPSTUXYZ23479"
_LEGIBLE = 0.3
_ONE_AT_A_TIME = threading.RLock()  # A FreeType face is not safe on several threads.


@dataclass(frozen=True)
class Face:
    file: str
    family: str
    weight: int
    upright: bool


@functools.cache
def _faces() -> list[Face]:
    from matplotlib import font_manager

    faces = {
        font.fname: Face(
            font.fname, font.name, _weight(font.weight), font.style == "normal" and font.stretch == "normal"
        )
        for font in font_manager.fontManager.ttflist[::-1]
        if "lastresort" not in font.name.lower().replace(" ", "")  # It claims every character, and draws a placeholder.
    }
    return [faces[file] for file in sorted(faces)]


def _weight(weight: str | int) -> int:
    from matplotlib.font_manager import weight_dict

    return weight if isinstance(weight, int) else weight_dict.get(weight, 400)


@functools.cache
def families(characters: str, symbols: bool = False) -> list[list[Face]]:
    """The faces that can draw all of `characters`, by family."""
    from matplotlib.ft2font import FT2Font

    found: dict[str, list[Face]] = {}
    for face in _faces():
        if not symbols and _NOT_LETTERS.search(face.family):
            continue
        try:
            table = FT2Font(face.file)
            if all(table.get_char_index(ord(character)) for character in characters) and _draws(face, characters[0]):
                # Noto is one design under hundreds of names.
                found.setdefault(" ".join(face.family.split()[: 2 if "Noto" in face.family else 1]), []).append(face)
        except (OSError, RuntimeError):
            continue  # Removed since matplotlib listed it, or not scalable.
    return list(found.values())


def _draws(face: Face, character: str) -> bool:
    return bool(text_mask(face, 20, character)[0].any())


def random_face(rng: Rng, characters: str = LATIN, novelty: float = 0.0) -> Face:
    """A face that can draw `characters`. With the chance of `novelty`, every family is as likely as any other."""
    while True:
        # Workaday designs come in many weights and novelties in one.
        drawn = [pick(rng, families(characters)) for _ in range(1 if chance(rng, novelty) else 4)]
        family = max(drawn, key=lambda faces: len({face.weight for face in faces}))
        usual = [face for face in family if face.upright and 400 <= face.weight <= 700]
        face = pick(rng, usual if usual and chance(rng, 0.6) else family)
        if not characters.isascii() or legibility(face) >= _LEGIBLE:
            return face


@functools.cache
def legibility(face: Face) -> float:
    """The share of some characters that, seen blurred, are more like their plain selves than like most others."""
    likeness = _silhouettes(face) @ _silhouettes(plain_sans()).T
    return float(((likeness >= likeness.diagonal()[:, None]).sum(axis=1) <= 2).mean())


@functools.lru_cache(maxsize=2)
def _silhouettes(face: Face) -> Floats:
    masks = [cv2.resize(glyph(face, one)[0], (10, 10), interpolation=cv2.INTER_AREA) for one in _TELLING]
    rows = np.stack([cv2.GaussianBlur(mask, (3, 3), 0).ravel() for mask in masks]).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows -= rows.mean(axis=0)  # What all its characters share, such as a frame.
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


@functools.cache
def plain_sans() -> Face:
    """Open Sans or, where it is not installed, the nearest that is."""
    regular = [face for face in _faces() if face.upright and face.weight == 400]
    names = ("Open Sans", "Noto Sans", "Segoe UI", "Liberation Sans", "Arial", "DejaVu Sans")
    return next(face for name in names for face in regular if face.family == name)


@functools.lru_cache(maxsize=512)
def _font(file: str, size: float, shaped: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size, layout_engine=None if shaped else ImageFont.Layout.BASIC)


def text_mask(face: Face, size: float, text: str) -> tuple[Pixels, int]:
    """The ink of `text`, cropped, and how far its top lies above the baseline."""
    with _ONE_AT_A_TIME:
        font = _font(face.file, size, not text.isascii())
        left, top, right, bottom = map(int, font.getbbox(text, anchor="ls"))
        image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
        ImageDraw.Draw(image).text((-left, -top), text, 255, font, anchor="ls")
    box = image.getbbox() or (0, 0, 1, 1)
    return np.asarray(image.crop(box)), -top - box[1]


@functools.lru_cache(maxsize=50_000)
def glyph(face: Face, character: str, size: int = GLYPH_SIZE) -> tuple[Pixels, int]:
    return text_mask(face, size, character)


def has_lower_case(face: Face) -> bool:
    """Some display faces draw small letters as capitals, which leaves an 'e' no shorter than a 'b'."""
    return glyph(face, "e")[1] < 0.9 * glyph(face, "b")[1]
