"""From a site of photos to answers, with each verb's output as the next one's input."""

import json
import shutil

from helpers import TINY, colour_dataset, imgml, json_rows, picture, save
from labelling import colour_embedder, rows  # noqa: F401
from sites import serve_folder

from imgml.augment import augment
from imgml.label import auto_label
from imgml.scrape import scrape
from imgml.tune import tune


def test_scrape_label_augment_tune_evaluate_predict(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    colour_dataset("site", 30)
    for colour in ("red", "green", "blue"):
        shutil.copytree(colour_dataset("more", 8, 500, ["red", "green", "blue"]) / colour, f"site/mixed/{colour}")
    with serve_folder("site") as site:
        labelled = [f"{colour}={site.url}/{colour}/" for colour in ("red", "green", "blue")]
        assert scrape(labelled, "data").kept == 90
        assert scrape(f"{site.url}/mixed/", "data", depth=1).kept == 24

    auto_label("data")
    guessed = [row for row in rows("data/labels.csv").values() if row["labelled_by"] == "model"]
    assert guessed
    assert all(f"/{row['label']}/" in row["url"] for row in guessed)

    augment("data", "augmented", ops=["flip", "rotate"])
    assert all(row["url"] for row in rows("augmented/labels.csv").values())
    model = tune("augmented", trials=2, settings=TINY)

    scored = imgml("evaluate", "data", "--model", model, "--require", "accuracy>=0.9", "--format", "json")
    held_out = [row for row in rows("augmented/labels.csv").values() if row["split"] == "test" and row["label"]]
    assert (scored.returncode, json.loads(scored.stdout)["count"]) == (0, len(held_out))

    save(picture("green", 9999), "new/a.jpg")
    assert [row["label"] for row in json_rows(imgml("predict", "new", "--format", "jsonl"))] == ["green"]
