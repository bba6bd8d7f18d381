"""Looks at a download: is it an image worth keeping, and is it the same picture as another?"""

import codecs
import io
import math
import re
from dataclasses import dataclass

import cv2
from PIL import Image

from imgml.data.decode import WHITE, Limits, content_hash, contrasting_page, decode, flatten
from imgml.data.duplicates import thumbnail
from imgml.data.types import Pixels
from imgml.errors import UnreadableImage
from imgml.scrape.finds import tidy_text
from imgml.scrape.options import ScrapeOptions
from imgml.scrape.outcomes import Outcome, Skip

_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg", "JPEG2000": "jp2", "HEIF": "heic", "TIFF": "tif"}
_COMPARED_SIDE = 1024
_MOST_THUMBNAIL_DIFFERENCE = 5
_MOST_BRIGHTNESS_DIFFERENCE = 26
_MOST_COLOUR_DIFFERENCE = 48


@dataclass(frozen=True)
class Download:
    data: bytes
    name: str
    """The hash of its bytes, and the suffix of its real format."""
    width: int
    height: int
    thumbnail: Pixels


def is_markup(data: bytes) -> bool:
    return data[:1024].lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"<")


def examine(data: bytes, options: ScrapeOptions) -> Download:
    if is_markup(data):
        # Most are logos and icons, and nothing bounds the time that a stranger's drawing takes to render.
        if re.search(rb"<svg\b", data[:4096]) and not re.search(rb"(?i)<html\b", data[:4096]):
            raise Skip(Outcome.SVG, "drawings are not kept")
        raise Skip(Outcome.NOT_AN_IMAGE, "a page, not an image")
    try:
        pixels = decode(data, side=128, limits=Limits(options.max_megapixels))
    except UnreadableImage as error:
        outcome = Outcome.TOO_LARGE if "--max-megapixels" in str(error) else Outcome.NOT_AN_IMAGE
        raise Skip(outcome, tidy_text(str(error))) from None
    header = Image.open(io.BytesIO(data))
    short, long = sorted(header.size)
    width, height = (long, short) if pixels.shape[1] >= pixels.shape[0] else (short, long)
    if short < options.min_size:
        raise Skip(Outcome.TOO_SMALL, f"{width} by {height} pixels; --min-size is {options.min_size}")
    suffix = _SUFFIXES.get(str(header.format), str(header.format).lower())
    return Download(data, f"{content_hash(data)[:20]}.{suffix}", width, height, thumbnail(pixels))


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether one size is the other scaled, give or take rounding."""
    (width, height), (other_width, other_height) = first, second
    return abs(width * other_height - height * other_width) <= 1.5 * max(*first, *second)


def thumbnail_distance(first: Pixels, second: Pixels) -> float:
    """At most 1 for copies. It is generous, since a small copy in a poor JPEG is far from its original."""
    return cv2.norm(first, second, cv2.NORM_L1) / first.size / _MOST_THUMBNAIL_DIFFERENCE


def same_picture(first: bytes, second: bytes, size: tuple[int, int], limits: Limits) -> bool:
    """Compare closely, at the `size` of the smaller. Two banners that differ in one digit have the same thumbnail."""
    scale = min(1, _COMPARED_SIDE / max(size))
    width, height = (max(1, round(side * scale)) for side in size)
    images = [decode(data, side=2 * min(width, height), limits=limits) for data in (first, second)]
    # A copy without transparency was most likely laid on white.
    page = contrasting_page(images[0]) if all(image.shape[2] == 4 for image in images) else WHITE
    one, other = (cv2.resize(flatten(image, page), (width, height), interpolation=cv2.INTER_AREA) for image in images)
    # The blurs forgive what resampling and compression do to edges, and they do more to colour than to brightness.
    brightness = _difference(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY), cv2.cvtColor(other, cv2.COLOR_RGB2GRAY), blur=1)
    # Their noise is spread evenly, whereas a changed word stands out from it.
    noise = cv2.norm(brightness) / math.sqrt(brightness.size)
    if brightness.max() > min(_MOST_BRIGHTNESS_DIFFERENCE, 10 + 20 * noise):
        return False
    return bool(_difference(one, other, blur=2).max() <= _MOST_COLOUR_DIFFERENCE)


def _difference(one: Pixels, other: Pixels, blur: float) -> Pixels:
    return cv2.absdiff(cv2.GaussianBlur(one, (0, 0), blur), cv2.GaussianBlur(other, (0, 0), blur))
