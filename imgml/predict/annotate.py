"""Writes a marked-up copy of each image, and never over a file that is not such a copy."""

import os
from collections.abc import Sequence
from pathlib import Path

from imgml.data.own_pictures import is_own_picture, write_own_picture
from imgml.data.types import PathLike
from imgml.data.walk import IMAGE_SUFFIXES
from imgml.errors import ImgmlError
from imgml.inference.inputs import STDIN
from imgml.inference.predictor import Predictor
from imgml.tasks.base import Row


class Annotator:
    def __init__(self, folder: PathLike, inputs: Sequence[str], predictor: Predictor) -> None:
        self._folder, self._predictor = Path(os.path.abspath(folder)), predictor
        places = [os.path.abspath("." if path == STDIN else path) for path in inputs]
        for name, place in zip(inputs, places, strict=True):
            if Path(place).resolve().is_relative_to(self._folder.resolve()):
                raise ImgmlError(f"--annotate '{folder}' holds the input '{name}'. Choose another folder.")
        self._base = Path(os.path.commonpath([p if os.path.isdir(p) else os.path.dirname(p) for p in places] or ["."]))

    def wrote(self, path: str) -> bool:
        """Whether this is its own output, from this run or an earlier one, and so no input."""
        return Path(os.path.abspath(path)).is_relative_to(self._folder) and is_own_picture(Path(path))

    def write(self, row: Row) -> Row:
        if row["path"] is None:
            return row
        target = self._target(Path(os.path.abspath(row["path"])))
        if "error" not in row:
            picture = self._predictor.task.draw(self._predictor.open(row["path"]), row)
            write_own_picture(picture, target, "--annotate")
        elif is_own_picture(target):  # It shows what the file used to be.
            target.unlink()
        return row

    def _target(self, source: Path) -> Path:
        relative = source.relative_to(self._base if source.is_relative_to(self._base) else source.anchor)
        # The old suffix stays, so that a.jpg and a.png do not meet.
        stays = source.suffix == ".png" and Path(source.stem).suffix.lower() not in IMAGE_SUFFIXES
        return self._folder / (relative if stays else f"{relative}.png")
