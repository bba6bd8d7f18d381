"""Generators of labelled images: captchas, digits and text scenes."""

from collections.abc import Mapping
from typing import Any

from imgml.errors import ImgmlError, suggest
from imgml.settings import build
from imgml.synth.base import Generator
from imgml.synth.captcha import Captcha
from imgml.synth.digits import Digits
from imgml.synth.scenes import Scenes

__all__ = ["GENERATORS", "Generator", "make_generator"]

_ALL: tuple[type[Generator], ...] = (Captcha, Digits, Scenes)
GENERATORS = {generator.kind: generator for generator in _ALL}


def make_generator(name: str, settings: Mapping[str, Any]) -> Generator:
    if name not in GENERATORS:
        raise ImgmlError(f"unknown generator '{name}'. {suggest(name, GENERATORS)}")
    return build(GENERATORS[name], settings, name)
