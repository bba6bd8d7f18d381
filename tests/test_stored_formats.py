"""What a release wrote must always open. Add to tests/stored/ when a format changes, and never rewrite it."""

import json
import re
import shutil
from pathlib import Path

import optuna
import pytest
from helpers import ROOT, TINY, banner, colour_dataset, picture, save

import imgml
from imgml.data.dataset import read_dataset
from imgml.evaluate import evaluate
from imgml.models.folder import read_manifest
from imgml.tasks.text_views import Line
from imgml.train import train
from imgml.tune import tune

STORED = ROOT / "tests" / "stored"


def test_model_of_format_1_predicts_is_scored_and_trains_on():
    model, data = STORED / "model-1", colour_dataset("colours", 8)
    rows = imgml.load(model).predict([picture(colour, 77) for colour in ("red", "green", "blue")])
    assert [row["label"] for row in rows] == ["red", "green", "blue"]
    assert evaluate(data, model)["excluded"] > 12
    assert imgml.load(train(data, model=model, settings={"train.steps": 1})).labels == ("blue", "green", "red")


def test_reader_of_format_1_keeps_its_own_views(tmp_path):
    views = {"kind": "line", "height": 40, "stretch": 1.0}
    manifest = {"format": 1, "task": "read", "views": views, "labels": ["a"], "calibration": {}}
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    assert read_manifest(tmp_path).views == Line(40, 1.0, close_up=False)


def test_reader_of_format_2_reads_and_trains_on():
    model, data = STORED / "model-2", Path("letters")
    for number, letter in enumerate("OX" * 6):
        save(banner("black", "white", letter, 20 + number, (44, 44), position=(10, 4)), data / letter / f"{number}.png")
    assert [row["label"] for row in imgml.load(model).predict(data)] == [*"O" * 6, *"X" * 6]
    assert read_manifest(train(data, model=model, settings={"train.steps": 1})).views.close_up


def test_study_of_format_1_goes_on():
    shutil.copy(STORED / "study-1.db", "study.db")
    settings = TINY | {"network": {"kind": "conv", "channels": [4], "hidden": [8]}, "views.size": 8}
    folder = tune(colour_dataset("colours", 8), settings=settings, trials=3, storage="sqlite:///study.db")
    assert len((folder / "trials.jsonl").read_text().splitlines()) == 3
    assert len(optuna.get_all_study_names("sqlite:///study.db")) == 1


def test_labels_read_back_as_they_were_written():
    samples = read_dataset(STORED / "labels.csv")
    assert [(s.path[len(str(STORED)) + 1 :], s.label, s.split, s.group, s.labelled_by) for s in samples] == [
        ("a.png", "007", "train", "one", "person"),
        ("b, c.png", "=1+1", "test", None, "query"),
        ("é.png", "no", None, None, "model"),
        ("e.png", None, None, None, "person"),
    ]


@pytest.mark.parametrize("file", sorted((ROOT / "imgml/models/shipped").rglob("*.yaml")), ids=lambda f: f.parent.name)
def test_shipped_recipe_holds_no_absolute_path(file):
    assert not re.search(r"[\s\[]/\w", file.read_text(encoding="utf-8"))
