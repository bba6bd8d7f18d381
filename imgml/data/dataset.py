"""Reads every dataset form into a list of samples. No image is decoded."""

import errno
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from imgml.data.labels import FLAGS, LABELS_FILE, Row, file_key, labels_file, read_labels
from imgml.data.own_pictures import is_own_picture
from imgml.data.text_files import composed, read_json_lines, read_text
from imgml.data.types import Box, PathLike, Sample, Split
from imgml.data.walk import find_images, is_lost_folder
from imgml.errors import ImgmlError, listed

BOXES_FILE, TRUTH_FILE = "boxes.jsonl", "truth.jsonl"

_SPLITS: dict[str, Split] = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_LIKE_A_SPLIT = re.compile(rf"(?:.*[ _-])?({'|'.join(_SPLITS)})(?:ing)?(?:[ _-]?(?:set|data|images))?", re.IGNORECASE)


def read_dataset(data: PathLike, labels_from_names: bool = False) -> list[Sample]:
    """All of a dataset's images but the discarded ones. An unlabelled image has the label None."""
    path = Path(data)
    if not path.exists():
        raise ImgmlError(f"the data '{path}' does not exist.")
    samples = _read_folder(path, labels_from_names) if path.is_dir() else _read_listing(path)
    if not samples:
        raise ImgmlError(f"no images found in '{path}'.")
    return samples


def no_labels_error(data: PathLike) -> ImgmlError:
    return ImgmlError(
        f"the images in '{data}' have no labels. Put them in a folder for each class, list them in {LABELS_FILE}, "
        "or pass --labels-from-names if each file is named for its label."
    )


def lost_files_advice(problems: Iterable[str]) -> str:
    """What to say if all that is wrong with some unreadable images is that they are not there."""
    all_lost = set(problems) == {os.strerror(errno.ENOENT).lower()}
    return "Each path in a file of labels must lead to its image from that file's own folder." if all_lost else ""


def _read_listing(file: Path) -> list[Sample]:
    samples: dict[str, Sample] = {}
    if file.suffix.lower() == ".jsonl":
        _lay_boxes(samples, file)
    elif file.suffix.lower() == ".json":
        _lay_rows(samples, _json_rows(file), file)
    elif file.suffix.lower() in (".csv", ".tsv", ".txt"):
        _lay_rows(samples, read_labels(file).rows.values(), file)
    else:
        raise ImgmlError(f"'{file}' is not a dataset. Give a folder, or a CSV or JSON file of labels.")
    return list(samples.values())


def _json_rows(file: Path) -> list[Row]:
    try:
        labels = json.loads(read_text(file), parse_int=str, parse_float=str)
    except ValueError as error:
        raise ImgmlError(f"{file} is not JSON: {error}.") from None
    if not isinstance(labels, dict) or not all(isinstance(label, str | None) for label in labels.values()):
        raise ImgmlError(f'{file} must be one object of file names to labels, like {{"a.jpg": "cat"}}.')
    return [{"path": name.replace("\\", "/"), "label": label or ""} for name, label in labels.items()]


def _read_folder(root: Path, labels_from_names: bool) -> list[Sample]:
    start = len(os.path.join(root, ""))
    parts = {path: path[start:].split(os.sep) for path in _without_own_pictures(find_images(str(root)))}
    folders = sorted({names[0] for names in parts.values() if len(names) > 1})
    split_folders = _split_folders(folders)
    others = [folder for folder in folders if folder not in split_folders]
    if split_folders and others and not labels_file(root).exists():
        raise ImgmlError(
            f"'{root}' has split folders ({listed(split_folders)}) beside other folders ({listed(others)}), so it is "
            f"unclear which are classes. Move the others into a split or away, or name the labels in {LABELS_FILE}."
        )

    samples = {}
    for path, names in parts.items():
        split = split_folders.get(names[0]) if len(names) > 1 else None
        below = names[1:] if split else names
        label = _label_in_name(below[-1]) if labels_from_names else below[0] if len(below) > 1 else None
        samples[file_key(path)] = Sample(path, label and composed(label), split)

    for folder in [*(root / name for name in split_folders), root]:
        _refuse_lost_folders(folder)
        if (file := labels_file(folder)).exists():
            rows = read_labels(file).rows.values()
            if not labels_from_names:
                _unlabel_strays(samples, rows, folder)
            _lay_rows(samples, rows, file)
        for file in (folder / TRUTH_FILE, folder / BOXES_FILE):
            if file.exists():
                _lay_boxes(samples, file)
    return list(samples.values())


def _without_own_pictures(paths: Iterable[str]) -> Iterator[str]:
    """What --annotate drew is no class. Only a folder that starts with such a picture is looked through."""
    for _, siblings in groupby(paths, os.path.dirname):
        files = list(siblings)
        starts_with_one = files[0].endswith(".png") and is_own_picture(Path(files[0]))
        yield from (file for file in files if not (starts_with_one and is_own_picture(Path(file))))


def _split_folders(folders: list[str]) -> dict[str, Split]:
    """Names like `Testing` or `seg_train` might be classes, so they count only where every folder is another split."""
    loosely = {name: _SPLITS[match[1].lower()] for name in folders if (match := _LIKE_A_SPLIT.fullmatch(name))}
    if 1 < len(folders) == len(set(loosely.values())):
        return loosely
    return {name: _SPLITS[name.lower()] for name in folders if name.lower() in _SPLITS}


def _refuse_lost_folders(folder: Path) -> None:
    """A class on a disk that is not mounted must not drop out of the model."""
    with os.scandir(folder) as entries:
        if lost := sorted(entry.path for entry in entries if is_lost_folder(entry)):
            raise ImgmlError(
                f"the link '{lost[0]}' leads to '{os.readlink(lost[0])}', which is not there. Mend or remove it."
            )


def _label_in_name(name: str) -> str:
    stem = os.path.splitext(name)[0]
    return stem.rpartition("_")[0] or stem


def _unlabel_strays(samples: dict[str, Sample], rows: Iterable[Row], folder: Path) -> None:
    """Take the folder's name away from files that have no row, where that folder is no class (`images/`)."""
    within = os.path.join(file_key(folder), "")
    if not (inside := {key: sample for key, sample in samples.items() if sample.label and key.startswith(within)}):
        return
    labels = {row.get("label") for row in rows} - {"", None}
    with_rows = {file_key(os.path.join(within, row["path"])) for row in rows}
    in_class_folders = [key in with_rows for key, sample in inside.items() if sample.label in labels]
    # A few rows over well-filled class folders are corrections, and then every folder is a class.
    if not labels or sum(in_class_folders) < len(in_class_folders) / 2:
        return
    # Several folders that no row mentions are classes that were there before the file.
    mentioned = {sample.label for key, sample in inside.items() if key in with_rows}
    unmentioned = {sample.label for sample in inside.values()} - mentioned
    classes = labels | (unmentioned if len(unmentioned) > 1 else set())
    for key, sample in inside.items():
        if key not in with_rows and sample.label not in classes:
            samples[key] = replace(sample, label=None)


def _lay_rows(samples: dict[str, Sample], rows: Iterable[Row], file: Path) -> None:
    name, folder = str(file), os.path.dirname(file)
    for row in rows:
        where = f"{name}, the row of {row['path']}"
        key, sample = _find(samples, folder, row["path"])
        if _choice(row, "discarded", FLAGS, where):
            samples.pop(key, None)
            continue
        samples[key] = Sample(
            sample.path,
            label=composed(row.get("label", "")) or None,
            split=_choice(row, "split", _SPLITS, where) if row.get("split") else sample.split,
            group=row.get("group") or None,
            labelled_by=row.get("labelled_by", "").lower() or "person",
            boxes=sample.boxes,
            ratio=_number(row["ratio"].replace(",", "."), where) if row.get("ratio") else None,
        )


def _lay_boxes(samples: dict[str, Sample], file: Path) -> None:
    overlay = bool(samples)
    for where, row in read_json_lines(file):
        key, sample = _find(samples, os.path.dirname(file), row["path"].replace("\\", "/"))
        if overlay and key not in samples and os.path.exists(sample.path):
            continue  # It was discarded.
        try:
            lines = row["lines"] if "lines" in row else [{"box": box} for box in row["boxes"]]
            boxes = tuple(_box(line["box"], where) for line in lines)
            ratio = min((_number(line["ratio"], where) for line in lines if "ratio" in line), default=sample.ratio)
        except (KeyError, TypeError, ValueError):
            raise ImgmlError(f'{where}: expected "boxes": [[x0, y0, x1, y1], ...].') from None
        samples[key] = replace(sample, boxes=boxes, ratio=ratio)


def _find(samples: dict[str, Sample], folder: str, relative: str) -> tuple[str, Sample]:
    path = os.path.join(folder, relative)
    key = file_key(path)
    return key, samples.get(key) or Sample(path)


def _box(corners: Any, where: str) -> Box:
    left, top, right, bottom = (_number(corner, where) for corner in corners)
    if right < left or bottom < top:
        raise ImgmlError(f"{where}: the box {corners} is inside out. Write [x0, y0, x1, y1], not a width and height.")
    if max(right, bottom) <= 1 and (right % 1 or bottom % 1):
        raise ImgmlError(f"{where}: the box {corners} is in shares of the image. Write it in pixels.")
    # Where corners are pixels, inclusive, those of a dash or a dot coincide.
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _number(value: Any, where: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except ValueError:
        pass
    raise ImgmlError(f"{where}: {value!r} is not a number.")


def _choice(row: Row, column: str, meanings: dict[str, Any], where: str) -> Any:
    if (cell := row.get(column, "").lower()) not in meanings:
        raise ImgmlError(f"{where}: {column} is '{row[column]}'. Write one of {listed(filter(None, meanings))}.")
    return meanings[cell]
