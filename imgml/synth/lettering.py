"""Made-up lines of text, rendered as screens render them."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from imgml.data.types import Pixels
from imgml.ops.base import Rng
from imgml.synth import fonts
from imgml.synth.base import between, chance, log_uniform, pick, span

# By frequency in English, so that words have the shapes of real ones.
_LETTERS = "eeeeeeeeeeeettttttttaaaaaaaaooooooooiiiiiiinnnnnnnsssssshhhhhrrrrrrddddllllcccuuummmwwffggyyppbbvkjxqz"
_MARKS = ",.!?:-$%()#"

# The commonest Chinese characters are the first level of the GB 2312 standard.
_HAN = bytes(byte for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF, 5) for byte in (row, cell)).decode(
    "gb2312"
)
_SCRIPTS = (
    _HAN,
    _HAN,
    _HAN,
    span(0x3042, 0x3093) + span(0x30A2, 0x30F3),
    "".join(map(chr, range(0xAC00, 0xD7A3, 28 * 5))),
    span(0x410, 0x44F),
    span(0x391, 0x3A1) + span(0x3B1, 0x3C9),
    span(0x627, 0x63A) + span(0x641, 0x64A),
    span(0x5D0, 0x5EA),
    span(0x915, 0x928),
    span(0xE01, 0xE2E),
)


@dataclass(frozen=True)
class Lettering:
    """One run of style, as a heading or a paragraph has."""

    face: fonts.Face
    size: float
    script: str | None
    case: str
    oversample: int
    gamma: float
    spaced: bool
    fatten: float
    """What is added to each stroke, as a share of the size. Headlines and signs are so heavy that letters touch."""
    stretch: float
    slant: float

    @classmethod
    def random(cls, size: float, on_a_sign: bool, rng: Rng) -> "Lettering":
        script = pick(rng, _SCRIPTS) if chance(rng, 0.45 if on_a_sign else 0.1) else None
        display = chance(rng, 0.7 if on_a_sign else 0.4 if size >= 18 else 0.1)
        if script and not fonts.families(script):
            script = None
        return cls(
            fonts.random_face(rng, script or fonts.LATIN + _MARKS, novelty=0.15 * display),
            round(size),
            script,
            pick(rng, ("capitalize", "capitalize", "title", "lower", *["upper"] * (4 if display else 1))),
            # Pillow hints its glyphs to the pixel grid; most browsers and all rescaled images do not.
            pick(rng, (1, 3)) if size < 20 else pick(rng, (1, 1, 2)) if size < 40 else 1,
            pick(rng, (1, 1, rng.uniform(0.75, 1.25))),
            chance(rng, 0.05),
            pick(rng, (0, rng.uniform(0.02, 0.05 if script else 0.1))) if display else 0,
            log_uniform(rng, 0.55, 1.25) if display else 1,
            pick(rng, (0, 0, 0, rng.uniform(0.1, 0.35))) if display else 0,
        )

    def line(self, characters: int, rng: Rng) -> tuple[Pixels, int]:
        """The ink of about that many characters, and how far its top lies above the baseline."""
        text = self._words(characters, rng)
        mask, rise = fonts.text_mask(self.face, self.size * self.oversample, " ".join(text) if self.spaced else text)
        mask = self._reshaped(mask)
        if (factor := self.oversample) > 1:
            above, before = -rise % factor, between(rng, 0, factor - 1)
            after = -(mask.shape[1] + before) % factor
            mask = np.pad(mask, ((above, -(len(mask) + above) % factor), (before, after)))
            mask = cv2.resize(mask, (mask.shape[1] // factor, len(mask) // factor), interpolation=cv2.INTER_AREA)
            rise = (rise + above) // factor
        if self.gamma != 1:
            mask = cv2.LUT(mask, (255 * np.linspace(0, 1, 256) ** self.gamma).astype(np.uint8))
        return mask, rise

    def _reshaped(self, mask: Pixels) -> Pixels:
        if more := round(self.fatten * self.size * self.oversample):
            mask = cv2.dilate(np.pad(mask, ((more + 1) // 2, more // 2)), np.ones((more + 1,) * 2, np.uint8))
        if self.stretch == 1 and not self.slant:
            return mask
        height, lean = len(mask), self.slant * len(mask)
        mask = cv2.resize(mask, (max(1, round(mask.shape[1] * self.stretch)), height), interpolation=cv2.INTER_AREA)
        shear = np.array([[1, -self.slant, lean], [0, 1, 0]], float)
        return cv2.warpAffine(mask, shear, (mask.shape[1] + int(lean), height))

    def _words(self, characters: int, rng: Rng) -> str:
        characters = max(2, characters // 2 if self.spaced or self.script == _HAN else characters)
        words: list[str] = []
        while sum(map(len, words)) + len(words) <= characters:
            if not self.script and chance(rng, 0.1):
                number = "".join(pick(rng, string.digits) for _ in range(between(rng, 1, 4)))
                words.append(pick(rng, ("{}", "{}", "${}.99", "{}%", "({})", "{}:30", "#{}")).format(number))
            else:
                word = "".join(pick(rng, self.script or _LETTERS) for _ in range(between(rng, 2, 9)))
                words.append(word + (pick(rng, ",.!?:-") if not self.script and chance(rng, 0.08) else ""))
        return getattr(" ".join(words)[:characters].strip(), self.case)()
