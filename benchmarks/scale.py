"""How time and memory grow with the input, through the command line and through Python."""

import itertools
import os
import shutil
import sys
from pathlib import Path

from harness import Bench, Result, phone_photos, timed
from PIL import Image

_PYTHON = "import imgml, sys; sum(1 for _ in imgml.load(sys.argv[1]).rows(sys.argv[2]))"
_FEW_STEPS = ("--set", "train.steps=5", "--set", "views.size=64")


def scale(bench: Bench) -> None:
    photos = sorted((bench.data / "grocery" / "train").rglob("*.jpg"))
    phone = phone_photos(bench, photos[::600])
    work = {
        "fruit-small": (photos, 500),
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
        one, *rest = map(_cost, results)
        print(f"| `{model}` | {one} | {count:,} | {' | '.join(rest)} |", flush=True)


def scale_verbs(bench: Bench) -> None:
    """The other verbs. Training takes a fixed few steps, so that what grows is reading and splitting the data."""
    photos = sorted((bench.data / "grocery" / "train").rglob("*.jpg"))
    datasets = [_photos_in_classes(bench.scratch / f"classes-{count}", photos, count) for count in (2_000, 20_000)]
    datasets.append(large := phone_photos(bench, photos[::130]))
    rows = (f"{file.name},{'ab'[number % 2]}\n" for number, file in enumerate(sorted(large.iterdir())))
    (large / "labels.csv").write_text("path,label\n" + "".join(rows))

    def train(data: Path, verb: str = "train", *more: object) -> Result:
        return bench.imgml(verb, "--data", data, "--out", f"{data}-{verb}", *_FEW_STEPS, *more)

    verbs = {
        "train": train,
        "tune": lambda data: train(data, "tune", "--trials", 2),
        "evaluate": lambda data: bench.imgml("evaluate", data, "--model", f"{data}-train"),
        "augment": lambda data: bench.imgml("augment", data, "--out", f"{data}-augmented"),
    }
    print("\n| Verb | 2,000 photos of 64 px | 20,000 | 21 photos of 12 MP |\n" + "|---" * 4 + "|")
    for verb, run in verbs.items():
        print(f"| `{verb}` | {' | '.join(_cost(run(data)) for data in datasets)} |", flush=True)


def _photos_in_classes(folder: Path, photos: list[Path], count: int) -> Path:
    """Each is another part of its photo, so that none is a copy."""
    for position, file in enumerate(photos[:2000]):
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        photo = Image.open(file)
        for part in range(count // 2000):
            left, top = 40 * (part % 4), 50 * (part // 4)
            photo.crop((left, top, left + 128, top + 128)).reduce(2).save(
                folder / file.parent.name / f"{position}-{part}.jpg"
            )
    return folder


def _cost(result: Result) -> str:
    return f"{result.seconds:.2f} s, {result.peak_megabytes:.0f} MB"


def _linked(folder: Path, files: list[Path], count: int) -> Path:
    folder.mkdir()
    for number, file in zip(range(count), itertools.cycle(files)):
        name = folder / f"{number}{file.suffix}"
        if number < len(files):
            shutil.copy(file, name)
        else:
            os.link(folder / f"{number % len(files)}{file.suffix}", name)
    return folder
