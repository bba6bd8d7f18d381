import json
import socket
from pathlib import Path

import numpy as np
import pytest
from helpers import banner, imgml, json_rows, picture, save, write
from PIL import Image, ImageDraw

import imgml as package
from imgml import wcag
from imgml.augment import generate
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.predict import predict
from imgml.tasks.tiles import Tiles
from imgml.train import train


def audit(image, **options):
    [row] = package.load("contrast", **options).predict(image)
    return row


def failures(*inputs, **options):
    return predict(inputs, "contrast", fail_on="fail", **options).failures


def svg(body):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 90">{body}</svg>'.encode()


def test_777777_on_white_fails_aa():
    row = audit(banner("#777777"))
    [region] = row["regions"]
    assert (row["label"], row["ratio"]) == ("fail", 4.47)
    assert [region[key] for key in ("foreground", "background", "required", "passes", "suggestion")] == [
        "#777777",
        "#ffffff",
        4.5,
        False,
        "#767676",
    ]


def test_767676_on_white_passes_aa_and_fails_aaa():
    assert [audit(banner("#767676"), level=level)["label"] for level in ("AA", "AAA")] == ["pass", "fail"]


@pytest.mark.parametrize("size", [11, 14, 40, 150])
def test_text_of_any_size_gives_its_own_colour_not_its_blurred_edge(size):
    row = audit(banner("#595959", text="Summer sale", size=size, extent=(8 * size + 40, 2 * size + 40)))
    assert row["ratio"] == pytest.approx(7.0, rel=0.04)


def test_very_faint_text_is_found():
    assert audit(banner("#f0f0f0"))["ratio"] == 1.13


def test_outline_and_icon_are_neither_text_nor_background():
    image = Image.new("RGB", (400, 90), "white")
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((10, 20, 260, 64), 8, "#0b57d0", "#dddddd", 2)
    draw.ellipse((22, 33, 40, 51), "#4477dd")
    write(image, "Start your free trial", "white", (52, 31))
    [region] = audit(image)["regions"]
    assert (region["foreground"], region["background"]) == ("#ffffff", "#0b57d0")


def test_faint_word_fails_inside_a_line_that_passes():
    image = Image.new("RGB", (520, 90), "white")
    _, _, right, _ = write(image, "Please read the ")
    _, _, right, _ = write(image, "privacy notice ", "#88aaee", (right, 20))
    write(image, "before you start", position=(right, 20))
    row = audit(image)
    assert [region["foreground"] for region in row["regions"] if not region["passes"]] == ["#88aaee"]


def test_text_on_a_gradient_is_judged_by_its_weak_end():
    image = Image.fromarray(np.tile(np.linspace(0, 220, 400).astype(np.uint8), (90, 1))).convert("RGB")
    left, _, right, _ = write(image, "Summer sale ends this Friday night", "white", size=20)
    behind = image.getpixel((round(left + 0.9 * (right - left)), 80))
    assert audit(image)["ratio"] == pytest.approx(wcag.ratio((255, 255, 255), behind), rel=0.08)


def test_white_text_on_a_darkened_photo_passes():
    image = Image.eval(picture("green", size=(400, 90)), lambda level: level // 3)
    write(image, "Summer sale ends Friday", "white")
    row = audit(image)
    assert (row["label"], row["regions"][0]["foreground"]) == ("pass", "#ffffff")


def test_white_text_on_transparency_is_judged_on_the_page():
    on_white, on_black = audit(banner("white", None)), audit(banner("white", None), page_colour="black")
    assert (on_white["label"], on_white["ratio"], on_white["page_colour"]) == ("fail", 1, "#ffffff")
    assert (on_black["label"], on_black["ratio"], on_black["page_colour"]) == ("pass", 21, "#000000")


def test_white_text_on_transparency_is_found_beside_a_dark_logo():
    image = banner("white", None)
    ImageDraw.Draw(image).rectangle((300, 5, 395, 85), "black")
    assert audit(image)["label"] == "fail"


@pytest.mark.parametrize(
    ("size", "bold", "scale", "required"),
    [(32, False, None, 4.5), (32, False, 1, 3), (32, False, 2, 4.5), (21, False, 1, 4.5), (21, True, 1, 3)],
)
def test_large_text_rule_needs_a_scale(size, bold, scale, required):
    [region] = audit(banner("#888888", text="Big Holiday Sale", size=size, bold=bold), scale=scale)["regions"]
    assert region["required"] == required


def test_small_text_is_found_once_all_down_a_tall_screenshot():
    image = Image.new("RGB", (1300, 4000), "white")
    boxes = [write(image, "Terms and conditions apply", "#999999", (650, top), size=11) for top in range(20, 3980, 61)]
    regions = audit(image)["regions"]
    assert len(regions) == len(boxes)
    assert np.abs(np.array([region["box"] for region in regions]) - boxes).max() <= 4


@pytest.mark.parametrize("extent", [(1, 1), (3, 2000), (1025, 1024), (2049, 130)])
def test_tiles_cover_the_image_and_a_blank_one_has_no_text(extent):
    image = np.full((*extent, 3), 200, np.uint8)
    covered = np.zeros(extent, bool)
    for view in Tiles()(image):
        left, top = map(int, view.origin)
        covered[top : top + view.pixels.shape[0], left : left + view.pixels.shape[1]] |= view.scale == 1
    assert covered.all()
    assert audit(image)["label"] == "no_text"


def test_boxes_of_an_exif_rotated_photo_are_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    save(banner().transpose(Image.Transpose.ROTATE_90), "turned.png", exif=exif)
    assert audit("turned.png")["regions"] == audit(banner())["regions"]


def test_text_model_says_only_whether_and_where():
    rows = package.load("text").predict([banner("#eeeeee"), picture()])
    assert [(row["label"], len(row["regions"])) for row in rows] == [("text", 1), ("no_text", 0)]


def test_failure_names_file_box_colours_and_ratio_and_is_drawn():
    save(banner("#aaaaaa"), "assets/sub/a.png")
    save(banner(), "assets/b.jpg")
    result = imgml(
        "predict", "assets", "--model", "contrast", "--fail-on", "fail", "--annotate", "out", "--format", "jsonl"
    )
    box = json_rows(result)[1]["regions"][0]["box"]
    assert result.returncode == 1
    assert f"assets/sub/a.png: text at {box} is #aaaaaa on #ffffff, 2.32:1" in result.stderr
    assert "b.jpg" not in result.stderr
    assert (179, 38, 30) in [colour for _, colour in Image.open("out/sub/a.png").getcolors(10**6)]
    assert Path("out/b.jpg.png").exists()


def test_annotations_never_replace_or_become_inputs():
    save(banner(), "a.png")
    save(banner(), "mine/a.png")
    with pytest.raises(ImgmlError, match="holds the input"):
        predict("a.png", "contrast", annotate=".")
    with pytest.raises(ImgmlError, match="would write over"):
        list(predict("a.png", "contrast", annotate="mine"))
    for _ in range(2):
        assert [row["path"] for row in predict(".", "contrast", annotate="out")] == ["./a.png", "./mine/a.png"]


def test_imgmlignore_skips_files_and_exempts_regions():
    image = banner("#cccccc", text="Acme Limited")
    write(image, "Summer sale ends Friday", "black", (20, 55))
    for name in ("logos/a.png", "logos/keep.png", "hero.png"):
        save(image, f"site/{name}")
    Path(".imgmlignore").write_text("\ufeff# Brand marks\r\n**/logos/*\r\nhero.png @ 0,0,200,50\r\n")
    Path("site/logos/.imgmlignore").write_text("!keep.png\n")
    rows = list(predict("site", "contrast"))
    assert [(row["path"], row["label"]) for row in rows] == [("site/hero.png", "pass"), ("site/logos/keep.png", "fail")]
    assert (rows[0]["ratio"], len(rows[0]["exempt"])) == (21, 1)
    assert failures("site/logos/a.png") == []


def test_malformed_region_is_an_error_not_a_pattern():
    save(banner(), "a.png")
    Path(".imgmlignore").write_text("a.png @ 10,10\n")
    with pytest.raises(ImgmlError, match="line 1"):
        failures("a.png")


def test_baseline_forgives_only_what_is_no_worse():
    save(banner("#999999"), "a.png")
    Path("old.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in predict(".", "contrast")))

    def new_failures(image, name="a.png"):
        return len(failures(save(image, name), baseline="old.jsonl"))

    second_line = banner("#999999")
    write(second_line, "Summer sale ends Friday", "#999999", (20, 55))
    assert new_failures(banner("#999999")) == 0
    assert new_failures(banner("#888888")) == 0
    assert new_failures(banner("#999999", position=(60, 55))) == 0
    assert new_failures(banner("#aaaaaa")) == 1
    assert new_failures(second_line) == 1
    assert new_failures(banner("#999999"), "b.png") == 1
    assert imgml("predict", "b.png", "--model", "contrast", "--baseline", "old.jsonl").returncode == 1


def test_svg_is_rendered_even_in_a_font_that_is_not_installed():
    row = audit(svg('<text x="20" y="50" font-size="24" font-family="No Such Font" fill="#aaa">Summer sale</text>'))
    assert (row["label"], row["ratio"]) == ("fail", 2.32)


def test_svg_links_are_never_followed():
    save(banner(), "local.png")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for link in (f"http://127.0.0.1:{server.getsockname()[1]}/a.png", Path("local.png").absolute()):
            assert "never fetched" in audit(svg(f'<image href="{link}" width="400" height="90"/>'))["error"]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_what_cannot_be_judged_is_never_passed_over():
    Path("a.psd").write_bytes(b"8BPS")
    Path("b.svg").write_bytes(svg("<foreignObject><p>Hidden words</p></foreignObject>"))
    Path("c.svg").write_bytes(svg("").replace(b"400 90", b"400000 90000"))
    result = imgml("predict", ".", "--model", "contrast", "--fail-on", "fail")
    assert result.returncode == 3
    assert all(name in result.stderr for name in ("a.psd", "b.svg", "200 megapixels"))


def test_evaluate_scores_fail_and_the_ratio():
    for name, colour in {"a": "#aaaaaa", "b": "#999999", "c": "black"}.items():
        save(banner(colour), f"d/{name}.png")
    Path("d/labels.csv").write_text("path,label,ratio\na.png,fail,2.32\nb.png,pass,5.68\nc.png,pass,21\n")
    scores = evaluate("d", "contrast")
    assert [scores[name] for name in ("accuracy", "precision", "recall", "ratio_error")] == [2 / 3, 0.5, 1, 0]


def test_fine_tuning_on_boxes_keeps_the_measurement():
    generate("contrast", "d", 12)
    folder = train("d/boxes.jsonl", model="contrast", settings={"train.steps": 4, "train.batch_size": 4})
    assert package.load(folder).predict(banner("#777777"))[0]["ratio"] == 4.47


@pytest.mark.parametrize(
    ("text", "size", "pitch"), [("Terms and conditions", 11, 30), ("Help", 13, 22), ("$19.99", 14, 45)]
)
def test_a_column_of_small_lines_is_not_taken_for_one_large_line(text, size, pitch):
    image = Image.new("RGB", (500, 900), "white")
    boxes = [write(image, text, "#555555", (200, top), size=size) for top in range(20, 870, pitch)]
    row = audit(image)
    assert (row["label"], len(row["regions"])) == ("pass", len(boxes))
