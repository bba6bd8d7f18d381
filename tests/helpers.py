import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgml.data.svg import bundled_fonts

ROOT = Path(__file__).parent.parent
COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
TINY = {
    "network": {"kind": "conv", "channels": [8], "hidden": [16]},
    "views.size": 16,
    "train.steps": 40,
    "train.batch_size": 8,
    "train.learning_rate": 0.01,
    "train.head_learning_rate": 0.01,
}
TINY_FLAGS = [
    part
    for key, value in TINY.items()
    for part in ("--set", f"{key}={json.dumps(value) if isinstance(value, dict) else value}")
]


def picture(colour="red", seed=0, size=(96, 72)):
    """Smooth blotches around one colour, unlike those of any other seed."""
    coarse = np.array(COLOURS[colour]) + np.random.default_rng(seed).uniform(-40, 40, (5, 5, 3))
    return Image.fromarray(coarse.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def save(image, path, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return str(path)


def colour_dataset(folder, count, first_seed=0, colours=COLOURS):
    for offset, colour in enumerate(colours):
        for number in range(count):
            save(picture(colour, first_seed + 1000 * offset + number), Path(folder, colour, f"{number}.png"))
    return Path(folder)


def write(image, text, colour="black", position=(20, 20), size=18, bold=False, **options):
    font = ImageFont.truetype(bundled_fonts() / f"DejaVuSans{'-Bold' if bold else ''}.ttf", size)
    draw = ImageDraw.Draw(image)
    draw.text(position, text, colour, font, **options)
    return draw.textbbox(position, text, font)


def banner(colour="black", page="white", text="Summer sale ends Friday", size=18, extent=(400, 90), **options):
    image = Image.new("RGBA" if page is None else "RGB", extent, page or (0, 0, 0, 0))
    write(image, text, colour, size=size, **options)
    return image


def command(*arguments):
    return [sys.executable, "-m", "imgml", *map(str, arguments)]


def imgml(*arguments, stdin="", env=None):
    return subprocess.run(
        command(*arguments), input=stdin, capture_output=True, encoding="utf-8", env={**os.environ, **(env or {})}
    )


def json_rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
