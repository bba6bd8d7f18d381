"""One picture that shows what a dataset would look like."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from imgml.augment.changes import Changes
from imgml.augment.generated import examples_of
from imgml.augment.output import refuse_inside
from imgml.data.dataset import read_dataset
from imgml.data.decode import DEFAULT_LIMITS, Limits, content_hash, decode, flatten, read_bytes
from imgml.data.own_pictures import write_own_picture
from imgml.data.types import Example, PathLike, Sample
from imgml.errors import ImgmlError, UnreadableImage
from imgml.tasks.drawing import NEUTRAL, font

log = logging.getLogger(__name__)

_ROWS, _COLUMNS = 8, 6
_CELL, _GAP, _CAPTION = 200, 8, 22


def preview(
    data: PathLike,
    file: PathLike,
    *,
    ops: Iterable[str] = (),
    config: PathLike | None = None,
    seed: int = 0,
    labels_from_names: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Path:
    """Draw a few originals, each beside the first copies that `augment` would make of it."""
    refuse_inside(_png(file), [Path(data)])
    changes, rows = Changes.of(ops, config, seed), []
    for sample in _spread(read_dataset(data, labels_from_names)):
        try:
            content = read_bytes(sample.path, limits)
            source = Example(decode(content, limits=limits), sample.label, sample.boxes)
        except UnreadableImage as error:
            log.warning("cannot read %s: %s", sample.path, error)
            continue
        copies = (changes.copy(source, content_hash(content), number) for number in range(_COLUMNS - 1))
        rows.append([(_tile(source), source.label or ""), *((_tile(copy), "") for copy in copies)])
        if len(rows) == _ROWS:
            break
    if not rows:
        raise ImgmlError(f"'{data}' has no readable training images, and only those are augmented.")
    write_own_picture(_sheet(rows), Path(file), "--preview")
    return Path(file)


def preview_generated(
    generator: str, file: PathLike, *, ops: Iterable[str] = (), seed: int = 0, **settings: Any
) -> Path:
    """Draw the first images that `generate` would write."""
    target, example = _png(file), examples_of(generator, settings, ops, seed)
    cells = [(_tile(one), one.label or "") for one in map(example, range(_ROWS * _COLUMNS))]
    write_own_picture(_sheet([cells[row * _COLUMNS :][:_COLUMNS] for row in range(_ROWS)]), target, "--preview")
    return target


def _png(file: PathLike) -> Path:
    if Path(file).suffix.lower() != ".png":
        raise ImgmlError(f"--preview writes a PNG, so name it like sheet.png, not '{file}'.")
    return Path(file)


def _spread(samples: Sequence[Sample]) -> Iterator[Sample]:
    """Training images, taking turns among classes from all over the list."""
    by_label = defaultdict(list)
    for sample in samples:
        if sample.split in (None, "train"):
            by_label[sample.label].append(sample)
    classes = list(by_label.values())
    stride = max(1, len(classes) // _ROWS)
    classes = [members for start in range(stride) for members in classes[start::stride]]
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*classes)))


def _tile(example: Example) -> Image.Image:
    picture = Image.fromarray(flatten(example.image, (200, 200, 200)))
    scale = _CELL / max(picture.size)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    picture = picture.resize(size, Image.Resampling.NEAREST if scale >= 3 else Image.Resampling.LANCZOS)
    for box in example.boxes or ():
        ImageDraw.Draw(picture).rectangle([corner * scale for corner in box], outline="red")
    return picture


def _sheet(rows: Sequence[Sequence[tuple[Image.Image, str]]]) -> Image.Image:
    heights = [_CAPTION + max(tile.height for tile, _ in row) + _GAP for row in rows]
    sheet = Image.new("RGB", (_COLUMNS * (_CELL + _GAP) + _GAP, sum(heights)), "#eeeeee")
    draw, lettering = ImageDraw.Draw(sheet), font(13)
    for row, top in zip(rows, itertools.accumulate(heights, initial=0), strict=False):
        for column, (tile, caption) in enumerate(row):
            left = _GAP + column * (_CELL + _GAP)
            draw.text((left, top + 4), " ".join(caption.split()), NEUTRAL, lettering)
            sheet.paste(tile, (left, top + _CAPTION))
    return sheet
