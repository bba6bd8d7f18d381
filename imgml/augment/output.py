"""The folder that `augment` writes. It appears whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2

from imgml.data.dataset import BOXES_FILE
from imgml.data.labels import LABELS_FILE, Row, editing_labels
from imgml.data.text_files import write_json_lines
from imgml.data.types import Box, Pixels
from imgml.data.whole_files import blamed_on, claimed
from imgml.errors import ImgmlError

_DRAFT = ".imgml-draft"


@contextmanager
def new_dataset(out: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields a hidden folder to fill, which then takes the name `out`."""
    refuse_inside(out, inputs)
    _require_empty(out)
    # An empty folder that is already there may be a mount or a shell's working folder, so it is filled, not replaced.
    in_place = out.exists()
    draft = out / _DRAFT if in_place else out.with_name(f".{out.name}{_DRAFT}")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with claimed(Path(f"{draft}.lock"), out), blamed_on(out, draft):
        _require_empty(out)  # Another run may just have ended.
        shutil.rmtree(draft, ignore_errors=True)  # That of a run which was killed.
        draft.mkdir()
        try:
            yield draft
            if in_place:
                for path in sorted(draft.iterdir(), key=lambda path: path.name == LABELS_FILE):
                    path.rename(out / path.name)
            else:
                draft.rename(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or set(os.listdir(out)) - {".DS_Store", _DRAFT, f"{_DRAFT}.lock"}):
        raise ImgmlError(f"'{out}' already holds files. Choose another --out.")


def refuse_inside(out: Path, inputs: Iterable[Path]) -> None:
    for data in inputs:
        if data.is_dir() and out.resolve().is_relative_to(data.resolve()):
            raise ImgmlError(f"'{out}' is inside the data '{data}', which is never written to. Choose another place.")


def write_image(file: Path, image: Pixels) -> None:
    ordered = cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    _, data = cv2.imencode(file.suffix, ordered, [cv2.IMWRITE_JPEG_QUALITY, 92] if file.suffix == ".jpg" else [])
    with open(file, "xb") as stream:
        stream.write(data)


def write_labels(folder: Path, rows: Sequence[Row], boxes: Mapping[str, Sequence[Box]]) -> None:
    if boxes:
        rounded = {path: [[round(corner, 1) for corner in box] for box in own] for path, own in boxes.items()}
        write_json_lines(folder / BOXES_FILE, ({"path": path, "boxes": own} for path, own in rounded.items()))
    with editing_labels(folder / LABELS_FILE) as table:
        for row in rows:
            table.update(**row)
    for lock in folder.glob(".*.lock"):
        os.unlink(lock)
