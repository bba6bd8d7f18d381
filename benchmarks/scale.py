"""How time and memory grow with the input, through the command line and through Python."""

import itertools
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from harness import Bench, Result, phone_photos, timed, write_labels
from PIL import Image

_PYTHON = "import imgml, sys; sum(1 for _ in imgml.load(sys.argv[1]).rows(sys.argv[2]))"
_FEW_STEPS = ["train.steps=5", "views.size=64"]


def scale(bench: Bench) -> None:
    photos = sorted((bench.data / "grocery" / "train").rglob("*.jpg"))
    phone = phone_photos(bench, photos[::600])
    work = {
        "fruit": (photos, 40),
        "fruit-small": (photos, 500),
        "digits": (sorted((bench.data / "digits-usps" / "test").rglob("*.png")), 2000),
        "captcha": (sorted((bench.data / "captcha-wilhelmy" / "train").iterdir()), 1000),
        "contrast": (sorted((bench.data / "contrast" / "images").iterdir()), 50),
    }
    bench.imgml("predict", photos[0], "--model", "fruit")  # The first use exports the tower.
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
    write_labels(large, {file.name: "ab"[number % 2] for number, file in enumerate(sorted(large.iterdir()))})
    few_steps = [f"--set={setting}" for setting in _FEW_STEPS]

    def row(verb: str, run: Callable[[Path], Result], python: str = "") -> None:
        """`python` is a call of the verb's function, on `data` and to `out`."""
        costs = [_cost(run(data)) for data in datasets]
        names = f"data, out = {str(datasets[0])!r}, {str(bench.scratch / verb)!r}"
        _forget_embeddings(bench)
        script = f"from imgml.{verb.split()[0]} import *; {names}; {python}"
        costs.insert(1, _cost(timed(sys.executable, "-c", script)) if python else "")
        print(f"| `{verb}` | {' | '.join(costs)} |", flush=True)

    def label_half(data: Path) -> Result:
        files = sorted(data.rglob("*.jpg"))
        names = {file: file.parent.name if file.parent != data else "ab"[n % 2] for n, file in enumerate(files)}
        write_labels(
            data, {file.relative_to(data).as_posix(): names[file] if n % 4 < 2 else "" for n, file in enumerate(files)}
        )
        _forget_embeddings(bench)
        before = (data / "labels.csv").read_bytes()
        result = bench.imgml("label", data, "--auto", "--precision", 0)
        (data / "labels.csv").write_bytes(before)
        return result

    print("\n| Verb | 2,000 photos of 64 px | From Python | 20,000 | 21 photos of 12 MP |\n" + "|---" * 5 + "|")
    row(
        "train",
        lambda data: bench.imgml("train", "--data", data, "--out", f"{data}-train", *few_steps),
        f"train(data, out=out, settings={_FEW_STEPS})",
    )
    row(
        "tune",
        lambda data: bench.imgml("tune", "--data", data, "--out", f"{data}-tune", "--trials", 2, *few_steps),
        f"tune(data, out=out, trials=2, settings={_FEW_STEPS})",
    )
    row(
        "evaluate",
        lambda data: bench.imgml("evaluate", data, "--model", f"{data}-train"),
        "evaluate(data, data + '-train')",
    )
    row("augment", lambda data: bench.imgml("augment", data, "--out", f"{data}-augmented"), "augment(data, out)")
    row("serve", lambda data: timed(sys.executable, Path(__file__).with_name("uploads.py"), data, f"{data}-train"))
    with mock.patch.dict(os.environ, IMGML_CACHE=str(bench.scratch / "cache")):
        label_half(large)  # The first use of a backbone exports it.
        row("label --auto", label_half, "auto_label(data, precision=0)")


def _forget_embeddings(bench: Bench) -> None:
    for file in bench.scratch.glob("cache/encoders/*/images.sqlite*"):
        file.unlink()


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
