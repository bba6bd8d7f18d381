import csv
import io
import struct

import numpy as np
import pillow_heif
import pytest
from helpers import ROOT, picture
from PIL import Image, ImageCms, ImageOps

from imgml.data.decode import Limits, decode, flatten, resize
from imgml.errors import UnreadableImage

FORMATS = ROOT / "data" / "formats"
needs_corpus = pytest.mark.skipif(not FORMATS.is_dir(), reason="data/formats is not there")


def encoded(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotated_photo_is_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(picture(), "JPEG", exif=exif)
    assert np.array_equal(decode(data), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    assert decode(data).shape == ((96, 72, 3) if orientation > 4 else (72, 96, 3))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("P", "PNG"), ("1", "PNG"), ("LA", "PNG"), ("CMYK", "TIFF"), ("CMYK", "JPEG"), ("P", "GIF"), ("RGB", "AVIF")],
)
def test_other_modes_match_their_rgb_copy(mode, kind):
    image = picture().convert(mode)
    assert difference(decode(encoded(image, kind)), image.convert("RGB")).mean() < 3


def test_heic_matches_its_rgb_copy():
    pillow_heif.from_pillow(picture()).save(buffer := io.BytesIO(), quality=95)
    assert difference(decode(buffer.getvalue()), picture()).mean() < 3


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "MPO"])
def test_animation_gives_its_first_frame(kind):
    data = encoded(picture("red"), kind, save_all=True, append_images=[picture("blue")])
    assert difference(decode(data), picture("red")).mean() < 4


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_16_bit_grey_is_scaled_not_clipped(kind):
    image = Image.fromarray(np.array([[0, 100 * 257, 65535]], np.uint16))
    assert decode(encoded(image, kind))[0, :, 0].tolist() == [0, 100, 255]


def test_colour_profile_is_converted_to_srgb():
    # sRGB with its red and blue primaries exchanged, so the right answer is known without another converter.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    data = encoded(Image.new("RGB", (4, 4), (200, 100, 20)), icc_profile=profile)
    assert difference(decode(data)[0, 0], (20, 100, 200)).max() <= 1


def test_transparency_is_composited():
    image = decode(encoded(Image.new("RGBA", (4, 4), (0, 0, 0, 51))))
    assert flatten(image)[0, 0].tolist() == [204, 204, 204]


def test_file_is_read_by_content_not_by_name(tmp_path):
    (tmp_path / "ünï [red] a.JPG").write_bytes(encoded(picture(), "WEBP", lossless=True))
    assert np.array_equal(decode(tmp_path / "ünï [red] a.JPG"), picture())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty file"),
        (encoded(picture(size=(400, 400)), "JPEG")[:2000], "truncated JPEG"),
        (encoded(picture())[:-200], "truncated"),
        (b"<!DOCTYPE html><html>404</html>", "HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (np.zeros((4, 4, 3), np.float32), "uint8"),
    ],
    ids=["empty", "cut jpeg", "cut png", "html", "lfs", "eps", "floats"],
)
def test_bad_input_names_the_cause(data, message):
    with pytest.raises(UnreadableImage, match=message):
        decode(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_too_many_pixels_is_refused_from_the_header(side):
    data = bytearray(encoded(picture(), "JPEG"))
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = struct.pack(">HH", side, side)
    with pytest.raises(UnreadableImage, match=r"200 megapixels.*--max-megapixels"):
        decode(bytes(data))


def test_too_large_a_file_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(picture()))
    with pytest.raises(UnreadableImage, match="--max-megabytes"):
        decode(tmp_path / "a.png", limits=Limits(megabytes=0.0001))


def test_large_jpeg_is_decoded_smaller_but_not_too_small():
    assert decode(encoded(picture(size=(4000, 3000)), "JPEG"), side=256).shape == (375, 500, 3)


def test_resizing_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (700, 350))
    assert difference(resize(np.dstack([stripes] * 3), 99, 99), 127.5).max() < 2


def corpus_rows():
    files = sorted(FORMATS.glob("*/expected.csv"))
    return [(file.parent, row) for file in files for row in csv.DictReader(file.read_text("utf-8").splitlines())]


@needs_corpus
def test_every_file_of_the_format_corpus_gives_its_expected_result():
    for folder, row in corpus_rows():
        file = folder / row["file"]
        if row.get("expected") == "reject":
            with pytest.raises(UnreadableImage):
                decode(file)
            continue
        image = decode(file)
        size = [int(row.get(f"upright_{side}") or row[side]) for side in ("height", "width")]
        assert list(image.shape[:2]) == size, file
        if row.get("reference"):
            reference = np.asarray(Image.open(folder / row["reference"]).convert("RGBA"))
            assert difference(flatten(image, (9, 99, 199)), flatten(reference, (9, 99, 199))).max() <= 1, file
        if row.get("upright_looks_like"):
            assert difference(image, decode(folder / row["upright_looks_like"])).mean() < 4, file


def square(style="", attributes=""):
    body = f'<style>{style}</style><rect class="a" width="4" height="4" {attributes}/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4">{body}</svg>'.encode()


@pytest.mark.parametrize(
    ("drawing", "colour"),
    [
        (square(attributes='fill="rebeccapurple"'), (0x66, 0x33, 0x99)),
        (square(attributes='fill="oklch(0.628 0.2577 29.23)"'), (255, 0, 0)),
        (square(attributes='style="stroke:none; fill: hsl(120deg 100% 25%) !important"'), (0, 128, 0)),
        (square(attributes='fill="rgb(10 20 30 / 100%)"'), (10, 20, 30)),
        (square(attributes='fill="currentcolor" color="#ccc"'), (204, 204, 204)),
        (square(attributes='fill="var(--unset, rgb(1, 2, 3))"'), (1, 2, 3)),
        (square(":root { --grey: #ccc; --ink: var(--grey) } /* :not( */ .a { fill: var(--ink) }"), (204, 204, 204)),
        (square("svg{--c:#ccc} @media (prefers-color-scheme: dark){svg{--c:#111}} .a{fill:var(--c)}"), (204, 204, 204)),
    ],
)
def test_svg_colours_are_those_that_css_defines(drawing, colour):
    assert tuple(decode(drawing)[1, 1]) == colour


@pytest.mark.parametrize(
    ("style", "named"),
    [
        ("svg { --c: red } .a { --c: blue; fill: var(--c) }", "var"),
        ("@media screen { .a { fill: #ccc } }", "@media"),
        ("rect:not(.b) { fill: #ccc }", ":not"),
        (".a { fill: color-mix(in srgb, red, white) }", "color-mix"),
    ],
)
def test_svg_that_would_be_drawn_in_the_wrong_colours_is_refused(style, named):
    with pytest.raises(UnreadableImage, match=named):
        decode(square(style))


def test_svg_with_no_size_of_its_own_is_as_wide_as_in_a_browser():
    assert decode(b'<svg width="100%" viewBox="0 0 60 15"><rect width="60" height="15"/></svg>').shape == (75, 300, 3)
