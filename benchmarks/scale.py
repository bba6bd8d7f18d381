"""How time and memory grow with the input, through the command line and through Python."""

import itertools
import os
import shutil
import sys
from pathlib import Path

from harness import Bench, timed
from photos import _phone_photos

_PYTHON = "import imgml, sys; sum(1 for _ in imgml.load(sys.argv[1]).rows(sys.argv[2]))"


def scale(bench: Bench) -> None:
    photos = sorted((bench.data / "grocery" / "train").rglob("*.jpg"))
    phone = _phone_photos(bench, photos[::600])
    work = {
        "fruit-small": (photos, 1000),
        "digits": (sorted((bench.data / "digits-usps" / "test").rglob("*.png")), 2000),
        "captcha": (sorted((bench.data / "captcha-wilhelmy" / "train").iterdir()), 1000),
        "contrast": (sorted((bench.data / "contrast" / "images").iterdir()), 50),
    }
    print(
        "\n| Model | One image | N | N images | N, from Python | Ten times N | 5 photos of 12 MP |\n" + "|---" * 7 + "|"
    )
    for model, (files, count) in work.items():
        some, many = (_linked(bench.scratch / f"{model}-{n}", files, n) for n in (count, 10 * count))
        results = [
            bench.imgml("predict", files[0], "--model", model, repeat=3),
            bench.imgml("predict", some, "--model", model),
            timed(sys.executable, "-c", _PYTHON, model, some),
            bench.imgml("predict", many, "--model", model),
            bench.imgml("predict", phone, "--model", model),
        ]
        one, *rest = (f"{result.seconds:.2f} s, {result.peak_megabytes:.0f} MB" for result in results)
        print(f"| `{model}` | {one} | {count:,} | {' | '.join(rest)} |", flush=True)


def _linked(folder: Path, files: list[Path], count: int) -> Path:
    folder.mkdir()
    for number, file in zip(range(count), itertools.cycle(files)):
        name = folder / f"{number}{file.suffix}"
        if number < len(files):
            shutil.copy(file, name)
        else:
            os.link(folder / f"{number % len(files)}{file.suffix}", name)
    return folder
