import csv
import json
import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, banner, colour_dataset, imgml, picture, save
from PIL import Image, ImageDraw

from imgml.augment import augment, preview, preview_generated
from imgml.data.dataset import read_dataset
from imgml.data.types import Example
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.ops import apply, parse_op
from imgml.train import train


def rows_of(folder):
    with Path(folder, "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def apple():
    """A red disc with a white highlight, anti-aliased against white."""
    image = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(image).ellipse((60, 60, 340, 340), (160, 0, 0))
    ImageDraw.Draw(image).ellipse((160, 160, 240, 240), "white")
    return np.asarray(image.resize((100, 100), Image.Resampling.LANCZOS))


def test_only_the_training_part_is_copied_and_a_copy_stays_with_its_source(colours):
    before = contents(colours)
    result = augment(colours, "out", copies=2)
    rows = {row["path"]: row for row in rows_of("out")}
    copies = [row for row in rows.values() if row["copy_of"]]
    originals = Counter(row["split"] for row in rows.values() if not row["copy_of"])
    assert set(originals) == {"train", "val", "test"}
    assert (result.originals, result.copies, len(copies)) == (60, 2 * originals["train"], result.copies)
    for copy in copies:
        source = rows[copy["copy_of"]]
        assert (copy["split"], copy["group"], copy["label"]) == ("train", source["group"], source["label"])
    assert contents(colours) == before
    assert before.items() <= contents("out").items()


def test_output_trains_and_scores_on_the_same_test_images_as_its_input(colours, model):
    augment(colours, "out")
    expected = {row["hash"] for row in evaluate(colours, model)["rows"]}
    assert {row["hash"] for row in evaluate("out", train("out", settings=TINY))["rows"]} == expected


def test_same_seed_gives_the_same_bytes_on_any_number_of_threads(colours, monkeypatch):
    for name, threads, seed in (("a", "1", 3), ("b", "4", 3), ("c", "4", 4)):
        monkeypatch.setenv("IMGML_THREADS", threads)
        augment(colours, name, ops=["crop", "noise"], seed=seed)
    assert contents("a") == contents("b") != contents("c")


def test_balance_evens_out_the_training_part():
    colour_dataset("d", 30, colours=["red"])
    colour_dataset("d", 7, colours=["blue"])
    augment("d", "out", copies=0, balance=True)
    sizes = Counter(row["label"] for row in rows_of("out") if row["split"] == "train")
    assert sizes["red"] == sizes["blue"]


def test_strings_are_not_classes_so_some_are_held_out():
    for number in range(40):
        save(picture(seed=number), f"d/{number:04}.png")
    augment("d", "out", labels_from_names=True)
    assert {row["split"] for row in rows_of("out")} == {"train", "val", "test"}
    assert {sample.label for sample in read_dataset("out")} == {f"{number:04}" for number in range(40)}


def test_credit_and_who_labelled_it_pass_to_the_copies():
    save(picture(), "d/a.jpg")
    Path("d/labels.csv").write_text("path,label,labelled_by,author\na.jpg,'=red,model,Flickr member\n")
    augment("d", "out")
    assert [(row["path"], row["author"]) for row in rows_of("out")] == [
        ("a.jpg", "Flickr member"),
        ("a.copy1.jpg", "Flickr member"),
    ]
    assert {(sample.label, sample.labelled_by) for sample in read_dataset("out")} == {("=red", "model")}


def test_names_never_collide_even_on_a_disk_blind_to_case():
    names = ["a.png", "A.png", "a.copy1.png", "a.jpg", "../elsewhere/a.png"]
    for seed, name in enumerate(names):
        save(picture(seed=seed), Path("d").absolute().joinpath(name).resolve())
    Path("d/list.csv").write_text("path,label,group\n" + "".join(f"{name},red,one\n" for name in names))
    augment("d/list.csv", "out", copies=2)
    assert len({row["path"].casefold() for row in rows_of("out")}) == len(read_dataset("out")) == 15


def test_boxes_move_with_the_copy():
    save(banner(), "d/a.png")
    Path("d/boxes.jsonl").write_text('{"path": "a.png", "boxes": [[20, 20, 100, 40]]}\n')
    augment("d", "out", ops=["flip"])
    assert json.loads(Path("out/boxes.jsonl").read_text().splitlines()[1])["boxes"] == [[300, 20, 380, 40]]


def test_it_never_writes_into_its_input_or_over_other_files(colours):
    mine = save(picture(), "full/mine.png")
    for call, message in (
        (lambda: augment(colours, colours / "more"), "inside the data"),
        (lambda: augment(colours, "full"), "already holds files"),
        (lambda: preview(colours, colours / "sheet.png"), "inside the data"),
        (lambda: preview(colours, mine), "would write over"),
    ):
        with pytest.raises(ImgmlError, match=message):
            call()


def test_preview_replaces_only_its_own_sheet(colours):
    first = preview(colours, "sheet.png").read_bytes()
    assert preview(colours, "sheet.png", ops=["blur"]).read_bytes() != first
    assert preview_generated("digits", "sheet.png").read_bytes() != first


def test_background_leaves_no_fringe_and_keeps_highlights():
    image = apply([parse_op("background:colour=black")], Example(apple()), np.random.default_rng(0)).image
    assert image[50, 50].tolist() == [255, 255, 255]
    outside_the_highlight = np.hypot(*np.ogrid[-49.5:50, -49.5:50]) > 16
    assert image[outside_the_highlight][:, 1].max() < 12


def test_unreadable_file_is_named_and_the_rest_is_written():
    colour_dataset("d", 3)
    Path("d/red/bad.jpg").write_text("<html>")
    result = imgml("augment", "d", "--out", "out")
    assert (result.returncode, result.stdout, "bad.jpg" in result.stderr) == (3, "out\n", True)
    assert sum(not row["copy_of"] for row in rows_of("out")) == 9


def test_help_lists_ops_and_a_wrong_one_names_the_nearest(colours):
    assert "rotate:degrees=15" in imgml("augment", "--help").stdout
    assert "Did you mean 'rotate.degrees'" in imgml("augment", colours, "--out", "o", "--op", "rotate:degree=3").stderr


def test_other_columns_follow_a_name_whose_accent_is_spelt_apart():
    colour_dataset("d", 3)
    Path("d/red/0.png").rename("d/red/cafe\u0301.png")
    Path("d/labels.csv").write_text("path,label,author\nred/caf\u00e9.png,red,Ann\n", encoding="utf-8")
    augment("d", "out")
    assert {row["author"] for row in rows_of("out") if "caf" in row["path"]} == {"Ann"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_gets_one_that_its_row_can_hold():
    save(picture(), os.fsdecode(b"d/red/caf\xe9.png"))
    augment("d", "out")
    assert sorted(Path(sample.path).name for sample in read_dataset("out")) == ["caf_.copy1.png", "caf_.png"]
