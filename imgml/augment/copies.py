"""Writes a dataset again, with changed copies of its training images."""

import itertools
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from imgml.augment.changes import Changes
from imgml.augment.output import new_dataset, write_image, write_labels
from imgml.data.dataset import no_labels_error, read_dataset
from imgml.data.decode import DEFAULT_LIMITS, Limits, content_hash, decode, read_bytes
from imgml.data.labels import NOT_FOR_A_CELL, Row, file_key, labels_file, read_labels, rows_by_file
from imgml.data.survey import survey
from imgml.data.types import Box, Example, PathLike, Sample
from imgml.errors import ImgmlError, UnreadableImage, counted
from imgml.parallel import ordered_map

log = logging.getLogger(__name__)

_LOSSY = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".webp"}
_MOST_COPIES_TO_BALANCE = 100
_SIDE_TO_FIND_DUPLICATES = 128


@dataclass
class Augmented:
    folder: Path
    originals: int = 0
    copies: int = 0
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    """Each file that was left out, and why."""


@dataclass(frozen=True)
class _Plan:
    """Where a sample and its copies go."""

    sample: Sample
    name: PurePosixPath
    copy_stems: list[str]
    cells: Row
    """The columns of its row that imgml does not interpret, such as its author and licence."""


@dataclass(frozen=True)
class _Written:
    row: Row
    boxes: tuple[Box, ...] | None
    unchanged: bool = False


def augment(
    data: PathLike,
    out: PathLike,
    *,
    ops: Iterable[str] = (),
    config: PathLike | None = None,
    copies: int = 1,
    balance: bool = False,
    seed: int = 0,
    labels_from_names: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Augmented:
    """Write every image of `data` to `out`, with `copies` changed copies of each one in the training part."""
    if copies < (0 if balance else 1):
        raise ImgmlError(f"--copies {copies} would make no copies.")
    changes, samples = Changes.of(ops, config, seed), read_dataset(data, labels_from_names)
    by_class = changes.has_classes(samples)
    if balance and not any(sample.label for sample in samples):
        raise no_labels_error(data)
    if balance and not by_class:
        raise ImgmlError(f"--balance evens out classes, and the labels in '{data}' are not classes.")

    result = Augmented(Path(out))
    with new_dataset(Path(out), [Path(data)]) as folder:
        parts = survey([samples], by_class=by_class, side=_SIDE_TO_FIND_DUPLICATES, limits=limits)
        for line in parts.summary(by_class and any(sample.label for sample in samples)):
            log.info("%s", line)
        result.unreadable += parts.unreadable
        if not parts.part("train"):
            raise ImgmlError(f"'{data}' has no readable training images, and only those are augmented.")
        samples = [*(record.sample for record in parts.records), *(s for s in samples if s.split == "test")]
        plans = _plans(samples, _copy_counts(samples, copies, balance), Path(data))

        written: list[_Written] = []
        for plan, files in zip(plans, ordered_map(lambda p: _write(p, folder, changes, limits), plans), strict=True):
            if isinstance(files, UnreadableImage):
                result.unreadable.append((plan.sample.path, str(files)))
                continue
            written += files
            result.originals, result.copies = result.originals + 1, result.copies + len(files) - 1
        write_labels(folder, [w.row for w in written], {w.row["path"]: w.boxes for w in written if w.boxes is not None})
    if unchanged := sum(file.unchanged for file in written):
        log.warning("no op could change %s; 'background' needs a plain or transparent one", counted(unchanged, "image"))
    log.info(
        "wrote %s and %s of the training part", counted(result.originals, "original"), counted(result.copies, "copy")
    )
    return result


def _copy_counts(samples: Sequence[Sample], copies: int, balance: bool) -> list[int]:
    counts = [copies if sample.split == "train" else 0 for sample in samples]
    members = defaultdict(list)
    for position, sample in enumerate(samples):
        if balance and sample.split == "train" and sample.label:
            members[sample.label].append(position)
    goal = (1 + copies) * max(map(len, members.values()), default=0)
    for label, positions in members.items():
        each, rest = divmod(goal - len(positions), len(positions))
        if each >= (most := max(copies + 1, _MOST_COPIES_TO_BALANCE)):
            log.warning("'%s' stays smaller than the rest: over %s copies of an image teach nothing new", label, most)
            each, rest = most, 0
        for rank, position in enumerate(positions):
            counts[position] = each + (rank < rest)
    return counts


def _plans(samples: Sequence[Sample], counts: Sequence[int], data: Path) -> list[_Plan]:
    """Originals keep their place in the dataset. No two names differ only in case, which some disks cannot see."""
    root = os.path.abspath(data if data.is_dir() else data.parent)
    paths = [os.path.abspath(sample.path) for sample in samples]
    cells, taken = _other_cells(data), set[str]()

    def unused(stems: Iterable[str], suffixes: Sequence[str]) -> str:
        stem = next(stem for stem in stems if taken.isdisjoint((stem + suffix).casefold() for suffix in suffixes))
        taken.update((stem + suffix).casefold() for suffix in suffixes)
        return stem

    names = []
    for file in map(Path, paths):
        place = file.relative_to(root) if file.is_relative_to(root) else Path(file.parent.name, file.name)
        stem = NOT_FOR_A_CELL.sub("_", place.with_suffix("").as_posix())
        stems = (f"{stem}.{number}" if number > 1 else stem for number in itertools.count(1))
        names.append(PurePosixPath(unused(stems, [file.suffix]) + file.suffix))
    plans = []
    for sample, path, name, count in zip(samples, paths, names, counts, strict=True):
        stems = (f"{name.with_suffix('')}.copy{number}" for number in itertools.count(1))
        copy_stems = [unused(stems, [".jpg", ".png"]) for _ in range(count)]
        plans.append(_Plan(sample, name, copy_stems, cells.get(file_key(path), {})))
    return plans


def _other_cells(data: Path) -> dict[str, Row]:
    files = map(labels_file, [*data.glob("*/"), data]) if data.is_dir() else [data]
    tables = (file for file in files if file.exists() and file.suffix.lower() not in (".json", ".jsonl"))
    return {key: row for file in tables for key, row in rows_by_file(file, read_labels(file)).items()}


def _write(plan: _Plan, folder: Path, changes: Changes, limits: Limits) -> list[_Written] | UnreadableImage:
    sample = plan.sample
    try:
        data = read_bytes(sample.path, limits)
        source = Example(decode(data, limits=limits), sample.label, sample.boxes) if plan.copy_stems else None
    except UnreadableImage as error:
        return error.with_traceback(None)
    (folder / plan.name).parent.mkdir(parents=True, exist_ok=True)
    with open(folder / plan.name, "xb") as stream:
        stream.write(data)
    digest = content_hash(data)
    row = {
        "path": str(plan.name),
        "label": sample.label or "",
        "split": sample.split or "",
        "group": sample.group or digest,
    }
    row |= {column: cell for column, cell in plan.cells.items() if column not in (*row, "ratio")}
    original = _Written(row | ({"ratio": str(sample.ratio)} if sample.ratio else {}), sample.boxes)
    written = []
    for number, stem in enumerate(plan.copy_stems):
        assert source
        copy = changes.copy(source, digest, number)
        name = stem + (".jpg" if plan.name.suffix.lower() in _LOSSY and copy.image.shape[2] == 3 else ".png")
        write_image(folder / name, copy.image)
        written.append(_Written(row | {"path": name, "copy_of": row["path"]}, copy.boxes))
        original = replace(original, unchanged=copy is source)
    return [original, *written]
