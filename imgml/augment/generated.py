"""Writes a generator's images as a dataset."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from imgml.augment.output import new_dataset, write_image, write_labels
from imgml.data.dataset import TRUTH_FILE
from imgml.data.text_files import write_json_lines
from imgml.data.text_lines import INK
from imgml.data.types import Example, PathLike
from imgml.errors import ImgmlError
from imgml.ops import apply, parse_ops
from imgml.parallel import ordered_map
from imgml.synth import make_generator

_MASKS = ".masks"  # Hidden, or the masks would be taken for images of the dataset.


def generate(
    generator: str, out: PathLike, count: int, *, ops: Iterable[str] = (), seed: int = 0, **settings: Any
) -> Path:
    """Write `count` images from `captcha`, `digits` or `contrast`. `settings` are the generator's, such as `style`."""
    example_at = examples_of(generator, settings, ops, seed)
    if count < 1:
        raise ImgmlError(f"--count must be at least 1, not {count}.")

    with new_dataset(Path(out)) as folder:

        def write(index: int) -> tuple[str, Example]:
            example = example_at(index)
            # The number keeps aB3x and Ab3X apart on a disk that is blind to case.
            name = f"{example.label}_{index:0{len(str(count - 1))}}.png"
            write_image(folder / name, example.image)
            if example.mask is not None:
                (folder / _MASKS).mkdir(exist_ok=True)
                write_image(folder / _MASKS / name, np.dstack([example.mask[..., INK]] * 3))
            return name, replace(example, image=np.empty(0), mask=None)

        written = dict(ordered_map(write, range(count)))
        rows = [{"path": name, "label": example.label or ""} for name, example in written.items()]
        write_labels(folder, rows, {name: e.boxes for name, e in written.items() if e.boxes is not None})
        if truths := [_truth(name, example) for name, example in written.items() if example.ratios is not None]:
            write_json_lines(folder / TRUTH_FILE, truths)
    return Path(out)


def examples_of(generator: str, settings: Mapping[str, Any], ops: Iterable[str], seed: int) -> Callable[[int], Example]:
    source, changes = make_generator(generator, settings), parse_ops(ops)

    def example_at(index: int) -> Example:
        rng = np.random.default_rng([seed, 3, index])
        return apply(changes, source.example(index, rng), rng)

    return example_at


def _truth(name: str, example: Example) -> dict[str, Any]:
    pairs = zip(example.boxes or (), example.ratios or (), strict=True)
    return {"path": name, "lines": [{"box": list(box), "ratio": round(ratio, 4)} for box, ratio in pairs]}
