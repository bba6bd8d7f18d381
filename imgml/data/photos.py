"""Folders of photos that serve as backgrounds."""

import functools
from pathlib import Path

from imgml.data.decode import decode, flatten
from imgml.data.types import Pixels
from imgml.data.walk import find_images
from imgml.errors import ImgmlError, UnreadableImage


@functools.cache
def photo_files(folder: Path) -> list[str]:
    if not folder.is_dir() or not (files := list(find_images(str(folder)))):
        raise ImgmlError(f"there are no photos in '{folder}' to use as backgrounds.")
    return files


@functools.lru_cache(maxsize=1024)
def read_photo(file: str) -> Pixels:
    try:
        return flatten(decode(file, side=320))
    except UnreadableImage as error:
        raise ImgmlError(f"cannot read the background photo {file}: {error}.") from None
