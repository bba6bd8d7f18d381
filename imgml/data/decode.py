"""The one image decoder: any supported file to upright sRGB bytes."""

import codecs
import functools
import hashlib
import io
import math
import os
import stat
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from imgml.data.types import PathLike, Pixels
from imgml.errors import UnreadableImage
from imgml.wcag import Colour

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

ImageLike = PathLike | bytes | Image.Image | Pixels
WHITE: Colour = (255, 255, 255)

# Pillow knows more, but some of those (EPS) run other programs on the file.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "ICO", "JPEG2000")


@dataclass(frozen=True)
class Limits:
    megapixels: float = 200
    megabytes: float = 256


DEFAULT_LIMITS = Limits()


def read_bytes(path: PathLike, limits: Limits = DEFAULT_LIMITS) -> bytes:
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise UnreadableImage("a folder that cannot be listed")
        if status.st_size <= (most := int(limits.megabytes * 1e6)):
            with open(path, "rb") as file:
                # A pipe has no size to check beforehand.
                if len(data := file.read(status.st_size or most + 1)) <= most:
                    return data
    except OSError as error:
        raise UnreadableImage((error.strerror or str(error)).lower()) from None
    raise UnreadableImage(f"over the limit of {limits.megabytes:g} MB; --max-megabytes raises it")


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def decode(source: ImageLike, side: int | None = None, limits: Limits = DEFAULT_LIMITS) -> Pixels:
    """Decode the first frame. With `side`, a large image may come back smaller, though no side under `side`."""
    if isinstance(source, str | os.PathLike):
        source = read_bytes(source, limits)
    kind = "image"
    try:
        if isinstance(source, bytes):
            image = _open(source, limits)
            kind = image.format or kind
            if side:
                image.draft(None, (side, side))
        else:
            image = _from_array(source) if isinstance(source, np.ndarray) else source
        return _pixels(image, side)
    except UnreadableImage:
        raise
    except Exception as error:  # Each of Pillow's codecs has its own idea of what to raise.
        problem = f"truncated {kind}" if "truncated" in str(error).lower() else f"damaged {kind}: {error}"
        raise UnreadableImage(problem.strip()) from None


def flatten(image: Pixels, page: Colour = WHITE) -> Pixels:
    """Composite onto a page of one colour."""
    if image.shape[2] == 3:
        return image
    layer = Image.fromarray(image)
    backdrop = Image.new("RGB", layer.size, page)
    backdrop.paste(layer, mask=layer)
    return np.asarray(backdrop)


def contrasting_page(image: Pixels) -> Colour:
    """White, black or grey: the page on which the least of what is drawn on a transparent image is lost."""
    if image.shape[2] == 3:
        return WHITE
    drawn = cv2.calcHist(
        [cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY)], [0], np.ascontiguousarray(image[..., 3]), [256], [0, 256]
    )
    level = min((255, 0, 128), key=lambda page: drawn.ravel() @ np.exp(-np.abs(np.arange(256) - page) / 16))
    return level, level, level


def resize(image: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing. Halving is OpenCV's fast case, and leaves the last step under a factor of two."""
    while True:
        rows, columns = image.shape[:2]
        across, down = (2 if columns >= 2 * width else 1), (2 if rows >= 2 * height else 1)
        if across == down == 1:
            break
        image = cv2.resize(image, (columns // across, rows // down), interpolation=cv2.INTER_AREA)
    if (columns, rows) == (width, height):
        return image
    enlarging = width > 1.5 * columns
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR)


def _from_array(array: Pixels) -> Image.Image:
    if array.dtype != np.uint8 or not array.size or array.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableImage(f"an array must be grey, RGB or RGBA uint8, not {array.dtype} of shape {array.shape}")
    return Image.fromarray(array)


def _open(data: bytes, limits: Limits) -> Image.Image:
    if not data:
        raise UnreadableImage("empty file")
    formats: tuple[str, ...] = _FORMATS
    if data[4:8] == b"ftyp":
        _register_heif()
        formats = ("AVIF", "HEIF")
    most_pixels = int(limits.megapixels * 1e6)
    if Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, most_pixels)
    too_large = UnreadableImage(f"over the limit of {limits.megapixels:g} megapixels; --max-megapixels raises it")
    if data[:64].lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith((b"<svg", b"<?xml", b"<!--", b"<!DOCTYPE svg")):
        from imgml.data.svg import Drawing

        drawing = Drawing(data)
        if math.prod(drawing.size) > most_pixels:
            raise too_large
        data = drawing.png()
    try:
        image = Image.open(io.BytesIO(data), formats=formats)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise UnreadableImage(_what_it_is(data)) from None
    if image.width * image.height > most_pixels:
        raise too_large
    if image.format == "PNG":
        image.verify()  # Decoding alone does not look at the checksums of the pixel data.
        image = Image.open(io.BytesIO(data), formats=("PNG",))
        _scale_transparent_grey(image, bit_depth=data[24])
    return image


def _what_it_is(data: bytes) -> str:
    if data.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not an image; run 'git lfs pull'"
    if data[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "an HTML page, not an image"
    return "not an image in a supported format"


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _scale_transparent_grey(image: Image.Image, bit_depth: int) -> None:
    # Pillow scales 2- and 4-bit greys to 8 bits, but not the grey that marks transparency.
    if image.mode == "L" and image.info.get("transparency", 256) < 2**bit_depth:
        image.info["transparency"] *= 255 // (2**bit_depth - 1)


def _pixels(image: Image.Image, side: int | None) -> Pixels:
    image.load()
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    image = _eight_bit(image)
    if side and (factor := min(image.size) // side) > 1:
        image = image.reduce(factor)
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    colours = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return np.dstack([colours, np.asarray(alpha)]) if alpha and alpha.getextrema()[0] != 255 else colours


def _eight_bit(image: Image.Image) -> Image.Image:
    """The image as L, LA, RGB, RGBA or CMYK."""
    if image.mode[0] in "IF":  # `convert` would clip these to white.
        values = np.asarray(image)
        white = 1 if image.mode == "F" and values.max() <= 1 else 255 if image.mode == "F" else 65535
        grey = Image.fromarray((values * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8))
        if "transparency" in image.info:
            grey.putalpha(Image.fromarray(values != image.info["transparency"]))
        return grey
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return image if image.mode == mode else image.convert(mode)


@functools.lru_cache(maxsize=32)
def _to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None  # Browsers, too, ignore a profile that is damaged or meant for other channels.
