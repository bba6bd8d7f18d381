"""Images as a page shows them: what the model sees, in a format that every browser reads."""

import io

from PIL import Image

from imgml.data.decode import contrasting_page, flatten, resize
from imgml.data.types import Pixels
from imgml.wcag import Colour

_MOST_LOSSLESS_PIXELS = 200 * 200
_LONGEST_SIDE = 16_000


def for_browser(image: Pixels, side: int, page: Colour | None = None) -> tuple[bytes, str]:
    """The encoded image, of about `side` squared pixels at most, and its media type."""
    image = flatten(image, page or contrasting_page(image))
    height, width = image.shape[:2]
    if (scale := min(side / (height * width) ** 0.5, _LONGEST_SIDE / max(height, width))) < 1:
        image = resize(image, max(1, round(width * scale)), max(1, round(height * scale)))
    picture, encoded = Image.fromarray(image), io.BytesIO()
    if height * width <= _MOST_LOSSLESS_PIXELS:  # It will be enlarged, and JPEG's blocks with it.
        picture.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue(), "image/png"
    picture.save(encoded, "JPEG", quality=88, subsampling=0)
    return encoded.getvalue(), "image/jpeg"
