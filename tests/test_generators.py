import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, imgml, picture, save
from PIL import Image

import imgml as package
from imgml import wcag
from imgml.augment import generate
from imgml.data.dataset import read_dataset
from imgml.data.svg import bundled_fonts
from imgml.errors import ImgmlError
from imgml.synth import GENERATORS, fonts, make_generator
from imgml.train import train


def examples(name, count, **settings):
    generator, rng = make_generator(name, settings), np.random.default_rng(0)
    return [generator.example(index, rng) for index in range(count)]


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", GENERATORS)
def test_same_seed_gives_the_same_bytes_on_any_number_of_threads(name, monkeypatch):
    for threads in ("1", "3"):
        monkeypatch.setenv("IMGML_THREADS", threads)
        generate(name, threads, 12, seed=4)
    assert contents("1") == contents("3") != contents(generate(name, "other", 12, seed=5))


def test_generated_folder_is_a_dataset_whose_names_differ_without_case():
    result = imgml("augment", "--generate", "captcha", "--style", "plain", "--count", 30, "--out", "d")
    assert result.stdout == "d\n"
    assert len({name.lower() for name in os.listdir("d")}) == 31
    assert all(Path(sample.path).name.startswith(f"{sample.label}_") for sample in read_dataset("d"))


def test_never_writes_over_files():
    save(picture(), "d/mine.png")
    with pytest.raises(ImgmlError, match="already holds files"):
        generate("digits", "d", 1)


def test_plain_captchas_are_four_or_five_characters_on_white():
    plain = examples("captcha", 50, style="plain")
    assert {len(example.label) for example in plain} == {4, 5}
    assert all(example.image.min() >= 60 and np.median(example.image) == 255 for example in plain)


def test_digits_get_tiny_and_have_leading_zeros_and_points():
    digits = examples("digits", 500)
    assert min(example.image.shape[:2] for example in digits) == (8, 6)
    assert any(example.label.startswith("00") for example in digits)
    assert any("." in example.label for example in digits)


def test_true_ratio_of_a_scene_is_that_of_its_pixels():
    errors = []
    for scene in examples("contrast", 60):
        for (left, top, right, bottom), ratio in zip(scene.boxes, scene.ratios, strict=True):
            area = np.s_[int(top) : int(bottom), int(left) : int(right)]
            solid, paper = (scene.image[area][scene.mask[area][..., 0] == level] for level in (255, 0))
            if len(solid) > 20 and len(np.unique(paper, axis=0)) == 1:
                errors.append(wcag.ratio(solid[0], paper[0]) / ratio - 1)
        assert scene.label == ("no_text" if not scene.ratios else "fail" if min(scene.ratios) < 4.5 else "pass")
    assert len(errors) > 5
    assert np.abs(errors).max() < 0.01


def test_scenes_are_written_with_boxes_masks_and_ratios():
    save(picture(), "photos/a.png")
    generate("contrast", "d", 20, photos="photos")
    rows = [json.loads(line) for line in Path("d/truth.jsonl").read_text().splitlines()]
    row = next(row for row in rows if row["lines"])
    assert np.asarray(Image.open(Path("d/.masks", row["path"])).crop(row["lines"][0]["box"])).any()
    assert {sample.label for sample in read_dataset("d")} == {"pass", "fail", "no_text"}


@pytest.mark.parametrize("file", sorted((ROOT / "configs/baselines").glob("*.yaml")), ids=lambda file: file.stem)
def test_each_baseline_trains_and_answers(file, colours):
    settings = {"train.steps": 2, "train.time": None, "train.batch_size": 4, "train.generated_validation": 6}
    scenes = {"generate": "contrast", "size": 64}
    if "contrast" in file.stem or "text" in file.stem:
        settings["data"] = [scenes]
    elif "digits" in file.stem:
        settings["data"] = [str(generate("digits", "d", 30, single=1))]
    elif "fruit" in file.stem:
        settings |= {"data": [str(colours)], "init": "random"}
    predictor = package.load(train(config=file, settings=settings))
    [row] = predictor.predict(examples("captcha", 1, style="plain")[0].image)
    assert row["label"] in predictor.labels or set(row["label"]) <= set(predictor.labels)


def test_a_face_of_symbols_is_not_legible_whatever_its_name():
    def legibility(file):
        return fonts.legibility(fonts.Face(str(bundled_fonts() / file), "Friendly", 400, True))

    assert legibility("cmex10.ttf") < 0.3 < 0.7 < legibility("DejaVuSerif-Italic.ttf")
