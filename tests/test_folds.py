"""Cross-validation, and thresholds for a precision."""

import json
import shutil
import statistics
from collections import Counter
from pathlib import Path

import pytest
from helpers import TINY, colour_dataset, picture, save

import imgml as package
from imgml.data.dataset import read_dataset
from imgml.data.survey import survey
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.evaluate.partition import partition
from imgml.tasks import TASKS
from imgml.tasks.thresholds import Threshold, choose_threshold
from imgml.train import train

SHORT = TINY | {"train.steps": 20}


def test_each_image_is_scored_once_and_the_spread_is_that_of_the_folds():
    colour_dataset("d/train", 6)
    save(picture("blue", 8999), "d/train/red/odd.png")
    Path("d/test/red").mkdir(parents=True)
    Path("d/test/red/never-opened.png").touch()
    Path("c.yaml").write_text(json.dumps({"network": TINY["network"], "views": {"size": 16}}))
    settings = {key: value for key, value in SHORT.items() if key.startswith("train.")}
    scores = evaluate("d", folds=3, config="c.yaml", settings=settings, require=["accuracy>0.99"], report="r.html")
    assert sorted(row["path"] for row in scores["rows"]) == sorted(map(str, Path("d/train").rglob("*.png")))
    assert (scores["accuracy"], scores["unreadable"], len(scores["failures"])) == (18 / 19, [], 1)
    accuracies = [fold["accuracy"] for fold in scores["folds"]]
    assert sorted(accuracies)[1:] == [1, 1]
    assert scores["spread"]["accuracy"]["std"] == statistics.stdev(accuracies)
    assert "fold 3" in Path("r.html").read_text()


def test_folds_are_stratified_and_no_group_or_copy_is_on_two_sides():
    colour_dataset("d", 12)
    shutil.copy("d/red/0.png", "d/red/copy.png")
    rows = [f"{c}/{n}.png,{c},{c}{n // 2}," for c in ("green", "blue") for n in range(12)] + ["red/1.png,red,,model"]
    rows += [f"red/{name}.png,red,," for name in (0, "copy", *range(2, 12))]
    Path("d/labels.csv").write_text("\n".join(["path,label,group,labelled_by", *rows]))
    found, task = survey([read_dataset("d")], by_class=True), TASKS["classify"](("blue", "green", "red"))
    folds = partition(found, task, 3, 0, lambda record: record.sample.labelled_by != "model")
    for fold in folds:
        assert Counter(record.sample.label for record in fold.held_out) == {"red": 4, "green": 4, "blue": 4}
        sides = [{r.sample.group or r.hash for r in part} for part in (fold.train, fold.val, fold.held_out)]
        assert sum(map(len, sides)) == len(set.union(*sides)) == 24
        assert "d/red/1.png" in {record.sample.path for record in fold.train}


def test_folds_never_score_what_the_starting_model_saw(colours, model):
    scores, plain = evaluate(colours, model, folds=2, settings={"train.steps": 2}), evaluate(colours, model)
    assert (scores["count"], scores["excluded"]) == (plain["count"], plain["excluded"])


def test_folds_of_a_reader():
    for number in range(8):
        save(picture("red", number), f"d/{'AB'[number % 2]}{number}.png")
    network = {"channels": [4, 4, 4], "width": 8}
    settings = {"init": "random", "network": network, "train.steps": 2, "train.batch_size": 2}
    scores = evaluate("d", "captcha", folds=2, settings=settings, labels_from_names=True, report="r.html")
    assert [fold["count"] for fold in scores["folds"]] == [4, 4]
    assert set(scores["spread"]) == {"accuracy", "char_accuracy"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 1}, "2 or more"),
        ({"folds": 61, "settings": SHORT}, "there are 60"),
        ({"config": "c"}, "need --folds"),
    ],
)
def test_impossible_folds_are_refused(colours, arguments, message):
    with pytest.raises(ImgmlError, match=message):
        evaluate(colours, **arguments)


@pytest.mark.parametrize(
    ("asked", "right", "expected"),
    [
        (0.8, "1111011000", (0.625, 6 / 7, 7)),
        (1.0, "1111100000", (0.725, 1, 5)),
        (0.5, "1111011000", (0, 0.6, 10)),
        (0.9, "1101011000", (None, 5 / 7, 7)),  # The two surest are right, but two are no evidence.
    ],
)
def test_the_lowest_threshold_that_gives_the_precision_is_chosen(asked, right, expected):
    found = choose_threshold(asked, [0.95 - 0.05 * n for n in range(10)], [digit == "1" for digit in right], 10)
    assert (found.threshold, found.precision, found.answers) == pytest.approx(expected)


def test_equal_confidences_are_not_parted():
    assert choose_threshold(1, [0.9] * 6, [True] * 5 + [False], 5) == Threshold(1, None, 5 / 6, 6)


def shades(folder, seeds):
    """`deep` is deeper red than `pale` on the whole, but the two overlap."""
    for seed in seeds:
        label = ("deep", "pale")[seed % 2]
        fade = 0.2 * (label == "pale") + 0.4 * (seed * 0.618 % 1)
        save(
            picture("red", seed, (16, 16)).point(lambda v, fade=fade: int(v + fade * (255 - v))),
            f"{folder}/{label}/{seed}.png",
        )


def test_threshold_is_stored_applied_and_its_cost_shown():
    shades("d/train", range(80))
    shades("d/val", range(100, 180))
    shades("d/test", range(200, 280))
    folder = train("d", settings=TINY | {"train.min_precision.deep": 0.95, "ops": "none"})
    threshold = json.loads((folder / "model.json").read_text())["thresholds"]["deep"]["threshold"]
    rows = package.load(folder, top=2).predict("d/val")
    answered = [row for row in rows if row["label"] == "deep"]
    assert sum("/deep/" in row["path"] for row in answered) / len(answered) >= 0.95
    assert min(row["confidence"] for row in answered) >= threshold > 0.5
    assert all(row["top"][0]["label"] == row["label"] for row in rows)
    scores = evaluate("d", folder)
    cost = scores["thresholds"]["deep"]
    assert cost["recall_cost"] == pytest.approx(
        sum("withheld" in r and r["truth"] == "deep" for r in scores["rows"]) / 40
    )
    assert cost["recall_cost"] > 0
    assert cost["precision"] > cost["precision_without"]


def test_unreachable_precision_is_said_plainly(caplog):
    colour_dataset("d/train", 4)
    colour_dataset("d/val", 3, first_seed=8000)
    Path("d/val/red").rename("d/val/green/really-red")
    folder = train("d", settings=SHORT | {"train.min_precision.red": 0.95})
    assert "a precision of 95% on 'red' is out of reach" in caplog.text
    assert evaluate(colour_dataset("new", 2, 9000), folder)["thresholds"]["red"]["threshold"] is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (SHORT | {"train.min_precision.Red": 0.9}, "Did you mean 'red'"),
        (SHORT | {"train.min_precision.red": 95}, "less than or equal to 1"),
        (SHORT | {"train.min_precision": dict.fromkeys(["red", "green", "blue"], 0.9)}, "leave one class out"),
        ({"model": "digits", "train.min_precision.1": 0.9}, "is for classifiers"),
    ],
)
def test_impossible_precision_is_refused_before_training(colours, settings, message):
    with pytest.raises(ImgmlError, match=message):
        train(colours, settings=settings)
