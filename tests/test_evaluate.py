import json
import shutil
from pathlib import Path

import pytest
from helpers import colour_dataset, imgml, picture, save
from PIL import Image

from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.inference.scoring import wilson_interval


@pytest.fixture
def mislabelled():
    """Four new images of each colour, and one blue one in the red folder."""
    save(picture("blue", 8999), "d/red/odd.png")
    return colour_dataset("d", 4, first_seed=8000)


def test_scores_match_a_count_by_hand(mislabelled, model):
    scores = json.loads(imgml("evaluate", mislabelled, "--model", model, "--format", "json").stdout)
    assert (scores["count"], scores["excluded"], scores["accuracy"]) == (13, 0, 12 / 13)
    assert scores["per_class"]["red"] == {"precision": 1, "recall": 0.8, "f1": pytest.approx(8 / 9), "count": 5}
    assert scores["precision"] == scores["recall"] == pytest.approx(2.8 / 3)
    assert scores["confusion"] == {"labels": ["blue", "green", "red"], "matrix": [[4, 0, 0], [0, 4, 0], [1, 0, 4]]}
    assert scores["confused"] == [{"truth": "red", "answer": "blue", "count": 1}]
    assert 0.85 < scores["roc_auc"] <= 1
    assert [Path(row["path"]).name for row in scores["rows"] if not row["right"]] == ["odd.png"]


def test_wilson_interval_of_81_in_263():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_training_and_validation_images_are_left_out(colours, model):
    seen = json.loads((model / "run/images.json").read_text())
    scores = evaluate(colours, model)
    assert scores["excluded"] == len(seen["train"]) + len(seen["val"]) == 60 - scores["count"]


def test_resized_copies_of_training_images_are_left_out(colours, model):
    for file in colours.rglob("*.png"):
        save(Image.open(file).resize((64, 48)), Path("d", file.parent.name, f"{file.stem}.jpg"), quality=90)
    assert evaluate("d", model)["excluded"] == evaluate(colours, model)["excluded"]


def test_nothing_left_to_score_is_an_error(colours, model):
    shutil.copytree(colours, "d")
    for row in evaluate("d", model)["rows"]:
        Path(row["path"]).unlink()
    with pytest.raises(ImgmlError, match="never seen"):
        evaluate("d", model)


def test_only_the_test_part_is_scored_and_classes_match_by_name(model, caplog):
    colour_dataset("d/train", 2, first_seed=8000)
    colour_dataset("d/test", 2, first_seed=8500, colours=["red", "green"])
    Path("d/test/green").rename("d/test/Green")
    scores = evaluate("d", model)
    assert (scores["count"], scores["accuracy"]) == (4, 0.5)
    assert "'Green' (2 images)" in caplog.text
    assert "Did you mean 'green'?" in caplog.text


@pytest.mark.parametrize(
    ("requirement", "failures"),
    [
        ("accuracy>=0.9", []),
        ("accuracy >= 95%", ["accuracy is 0.923077, and must be >= 0.95"]),
        ("recall[red]>=0.8", []),
        ("recall[red]>0.8", ["recall[red] is 0.8, and must be > 0.8"]),
        ("count>=20", ["count is 13, and must be >= 20"]),
    ],
)
def test_requirements(mislabelled, model, requirement, failures):
    assert evaluate(mislabelled, model, require=[requirement])["failures"] == failures


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("acuracy>=0.9", "Did you mean 'accuracy'"),
        ("char_accuracy>=0.9", "unknown metric"),
        ("roc_auc[red]>=0.9", "for one class"),
        ("recall.red>=0.9", r"like 'recall\[cat\]'"),
        ("recall[pink]>0", "never answers 'pink'"),
        ("recall[green]>=0", "cannot be measured"),
        ("accuracy<=90", "runs from 0 to 1"),
        ("accuracy", "in quotes"),
    ],
)
def test_requirement_that_could_pass_by_accident_is_refused(mislabelled, model, requirement, message):
    shutil.rmtree("d/green")
    with pytest.raises(ImgmlError, match=message):
        evaluate(mislabelled, model, require=[requirement])


def test_requirement_needs_the_model_named(mislabelled):
    with pytest.raises(ImgmlError, match="--require needs the model"):
        evaluate(mislabelled, require=["accuracy>0"])


def test_unreadable_file_is_exit_3_with_the_scores(mislabelled, model):
    Path("d/red/broken.png").touch()
    result = imgml("evaluate", mislabelled, "--model", model)
    assert result.returncode == 3
    assert "broken.png: empty file" in result.stderr
    assert "92.3%" in result.stdout


def test_op_changes_the_images_first(mislabelled, model):
    assert evaluate(mislabelled, model, ops=["contrast:factor=0"])["accuracy"] < 0.7
