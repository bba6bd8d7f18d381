"""Pictures that imgml draws for people to look at. They are marked, so that a rerun replaces them and nothing else."""

from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from imgml.data.whole_files import replacing
from imgml.errors import ImgmlError

_MARK = "imgml"


def is_own_picture(file: Path) -> bool:
    try:
        with Image.open(file, formats=["PNG"]) as image:
            return image.info.get("Software") == _MARK
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def write_own_picture(picture: Image.Image, target: Path, flag: str) -> None:
    if target.exists() and not is_own_picture(target):
        raise ImgmlError(f"{flag} would write over '{target}', which imgml did not draw. Choose another place.")
    info = PngInfo()
    info.add_text("Software", _MARK)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as stream:
        picture.save(stream, "PNG", pnginfo=info, compress_level=1)
