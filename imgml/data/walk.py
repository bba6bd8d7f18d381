"""Finds the image files in a folder."""

import logging
import os
from collections.abc import Iterator

log = logging.getLogger(__name__)

_READABLE = "jpg jpeg jpe jfif mpo png apng gif bmp webp tif tiff avif avifs heic heif hif ico jp2 pbm pgm ppm pnm svg"
# These give an error row, because an image that is silently passed over could let a check pass.
_UNREADABLE = "jxl psd eps svgz tga emf wmf"
IMAGE_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_READABLE} {_UNREADABLE}".split())
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8")
_CLUTTER = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})


def looks_like_image(path: str) -> bool:
    name = os.path.basename(path)
    if name.startswith("._"):
        return False
    if suffix := os.path.splitext(name)[1]:
        return suffix.lower() in IMAGE_SUFFIXES
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        start = file.read(12)
    return start.startswith(_SIGNATURES) or start[8:] == b"WEBP"


def is_lost_folder(entry: os.DirEntry[str]) -> bool:
    """A broken link that is named as a folder would be."""
    return entry.is_symlink() and "." not in entry.name and not os.path.exists(entry)


def find_images(folder: str, _above: frozenset[str] = frozenset()) -> Iterator[str]:
    """Images under `folder` in sorted order, following links but not loops, and leaving out hidden files."""
    if (real := os.path.realpath(folder)) in _above:
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, os.path.isdir(entry), is_lost_folder(entry)) for entry in entries)
    except OSError:
        yield folder  # Reading it fails in turn, and is reported like any other input.
        return
    for name, is_folder, is_lost in names:
        if name.startswith(".") or name in _CLUTTER:
            continue
        path = os.path.join(folder, name)
        if is_folder:
            yield from find_images(path, _above | {real})
        elif is_lost:
            log.warning("passed over %s: it is a link to something that is not there", path)
        elif looks_like_image(path):
            yield path
