import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import command, imgml, json_rows, picture, save
from PIL import Image

import imgml as package
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.models.layers import Request
from imgml.models.registry import locate
from imgml.parallel import ordered_map
from imgml.predict import predict
from imgml.tasks.views import Resize

ODD_NAMES = ["=1+1.png", "[red] é.png", "tab\there\nand\\more.png"]


@pytest.fixture
def photos():
    save(picture("red", 9000), "p/a.png")
    save(picture("blue", 9001), "p/sub/c.png")
    Path("p/b.jpg").write_text("<html>")
    return "p"


def test_rows_come_in_order_and_a_bad_file_is_one_row(photos, model):
    result = imgml("predict", photos, "--model", model, "--format", "jsonl")
    rows = json_rows(result)
    assert [(row["path"], row.get("label")) for row in rows] == [
        ("p/a.png", "red"),
        ("p/b.jpg", None),
        ("p/sub/c.png", "blue"),
    ]
    assert rows[1] == {"path": "p/b.jpg", "error": "an HTML page, not an image"}
    assert result.returncode == 3
    assert "p/b.jpg" in result.stderr


def test_odd_names_stay_text_in_each_format(model):
    for name in ODD_NAMES:
        save(picture(), name)

    def printed(*options):
        return imgml("predict", *ODD_NAMES, "--model", model, *options).stdout

    assert [json.loads(line)["path"] for line in printed("--format", "jsonl").splitlines()] == ODD_NAMES
    assert [line.split("\t")[:2] for line in printed().splitlines()][2] == ["tab\\there\\nand\\\\more.png", "red"]
    assert [row["path"] for row in csv.DictReader(io.StringIO(printed("--format", "csv")))] == [
        "'=1+1.png",
        *ODD_NAMES[1:],
    ]
    assert "[red] é.png" in printed("--format", "table")


def test_a_terminal_gets_a_table(photos, model):
    reader, writer = pty.openpty()
    subprocess.run(command("predict", "p/a.png", "--model", model), stdout=writer, check=True)
    assert b"confidence" in os.read(reader, 4096)


def test_top_and_min_confidence(photos, model):
    arguments = "predict", "p/a.png", "--model", model, "--top", 9, "--min-confidence", 1
    [row] = json_rows(imgml(*arguments, "--format", "jsonl"))
    assert row["label"] is None
    assert row["top"][0] == {"label": "red", "confidence": row["confidence"]}
    assert sum(entry["confidence"] for entry in row["top"]) == pytest.approx(1, abs=1e-3)
    assert len(imgml(*arguments).stdout.split("\t")) == 8


def test_stdin_takes_what_git_prints(model):
    save(picture(), "é.png")
    result = imgml("predict", "-", "--model", model, stdin='README.md\r\n\n"\\303\\251.png"\n')
    assert (result.returncode, result.stdout.split("\t")[:2]) == (0, ["é.png", "red"])
    assert imgml("predict", "-", "--model", model, stdin="README.md\n").returncode == 0


def test_a_row_streams_out_while_stdin_is_still_open(photos, model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command("predict", "-", "--model", model), **pipes) as process:
        process.stdin.write(b"p/a.png\n")
        assert process.stdout.readline().startswith(b"p/a.png\tred\t")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["p", "--fail-on", "red", "--min-confidence", "1"], 1, "failed: p/a.png: red"),
        (["p/a.png", "--fail-on", "blue"], 0, ""),
        (["p", "--fail-on", "Red"], 2, "Did you mean 'red'?"),
        (["p", "--level", "AAA"], 2, "--level does not apply"),
        (["p", "--top", "0"], 2, "at least 1"),
        (["p", "--baseline", "old.jsonl"], 2, "needs --fail-on"),
        (["nowhere"], 2, "no such file"),
        (["p/a.png", "gone.png"], 3, "gone.png: no such file"),
        (["empty"], 2, "no images found"),
    ],
)
def test_exit_codes(photos, model, arguments, code, message):
    Path("empty").mkdir()
    result = imgml("predict", *arguments, "--model", model)
    assert result.returncode == code
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("check", "code"), [([], 0), (["--fail-on", "blue"], 2)])
def test_closed_pipe_is_quiet_but_never_passes_a_check(photos, model, check, code):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        command("predict", "p/a.png", "--model", model, *check), stdout=writer, stderr=subprocess.PIPE
    )
    assert (result.returncode, bool(result.stderr)) == (code, bool(check))


def test_default_model(photos, model):
    assert "using the model contrast" in imgml("predict", "p/a.png").stderr
    shutil.copytree(model, "runs/mine")
    assert "runs/mine (the newest" in imgml("predict", "p/a.png").stderr
    assert imgml("predict", "p/a.png", "--fail-on", "red").returncode == 2
    assert imgml("predict", "p/a.png", "--fail-on", "red", env={"IMGML_MODEL": str(model)}).returncode == 1


def test_a_folder_wins_over_a_name_only_as_a_path(model):
    shutil.copytree(model, "digits")
    assert locate("digits").parts[-2:] == ("shipped", "digits")
    assert package.load("./digits").task.kind == "classify"


@pytest.mark.parametrize("verb", [["predict", "p/a.png"], ["evaluate", "d"], ["predict", "--help"]], ids=" ".join)
def test_torch_is_not_imported_and_nothing_is_left_at_home(photos, model, verb, tmp_path):
    save(picture("red", 9000), "d/red/a.png")
    (home := tmp_path / "home").mkdir()
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    arguments = [sys.executable, "-X", "importtime", "-m", "imgml", *verb, "--model", model]
    result = subprocess.run(
        arguments, capture_output=True, text=True, check=True, env=environment | {"HOME": str(home)}
    )
    assert "torch" not in {line.split()[-1] for line in result.stderr.splitlines()}
    assert list(home.iterdir()) == []


def test_python_takes_paths_bytes_images_and_arrays(photos, model):
    predictor, image = package.load(model), Image.open("p/a.png")
    rows = predictor.predict([Path("p/a.png"), Path("p/a.png").read_bytes(), image, np.asarray(image)])
    assert len({(row["label"], row["confidence"]) for row in rows}) == 1
    assert predictor.predict("p/a.png") == rows[:1]


def test_the_ends_of_a_very_wide_image_are_seen():
    image = np.full((20, 2000, 3), 255, np.uint8)
    image[:, :125] = 0
    [view] = Resize(16)(image)
    assert view.pixels[:, 0].max() < 40


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [("model.onnx", "x", "damaged"), ("model.json", "{}", "damaged"), ("model.json", '{"format": 99}', "Upgrade")],
)
def test_damaged_or_newer_model_is_named(model, file, content, message):
    shutil.copytree(model, "m")
    Path("m", file).write_text(content)
    with pytest.raises(ImgmlError, match=message):
        package.load("m")


def test_ordered_map_reads_only_a_little_ahead():
    taken = []
    results = ordered_map(str, (taken.append(number) or number for number in range(10**9)), workers=2, ahead=4)
    assert [next(results) for _ in range(50)] == [str(number) for number in range(50)]
    assert len(taken) <= 60


def test_version_help_and_models(model):
    assert imgml("--version").stdout == f"imgml {package.__version__}\n"
    assert "--install-completion" in imgml("--help").stdout
    assert "contrast" in imgml("models").stdout
    assert "blue, green, red" in imgml("models", model).stdout
    assert "backbone:" in imgml("models", "classifier", "--config").stdout


def test_python_takes_an_open_file(photos, model):
    with open("p/a.png", "rb") as file:
        assert [row["label"] for row in package.load(model).predict(file)] == ["red"]


def test_a_check_in_python_runs_even_if_no_row_is_asked_for(photos, model):
    predictions = predict("p", model, fail_on="red")
    assert [reason.split(":")[0] for reason in predictions.failures] == ["p/a.png"]
    assert (len(list(predictions)), len(predictions.failures), len(predictions.unreadable)) == (3, 1, 1)


def test_a_lone_string_serves_where_a_flag_can_be_repeated(colours, model):
    assert evaluate(colours, model, require="accuracy>=0", ops="flip")["checks"][0]["passed"]
    assert Request.of(None, None, None, "train.steps=2", {}).resolve().train.steps == 2


def test_stdin_that_names_no_image_says_so_and_a_trailing_space_hides_none(photos, model):
    assert "names an image" in imgml("predict", "-", "--model", model, stdin="p\n").stderr
    assert imgml("predict", "-", "--model", model, "--fail-on", "red", stdin="p/a.png \r\n").returncode == 1


def test_accents_match_however_they_are_spelt_and_the_ignore_file_is_named(model, caplog):
    caplog.set_level("INFO", "imgml")
    save(picture(), "p/cafe\u0301.png")
    Path("old.jsonl").write_text(json.dumps({"path": "p/café.png", "label": "red"}))
    assert not predict("p", model, fail_on="red", baseline="old.jsonl").failures
    Path(".imgmlignore").write_text("café.png", "utf-8")
    assert not list(predict("p", model))
    assert os.path.abspath(".imgmlignore") in caplog.text


def test_each_image_has_its_own_marked_copy_until_it_cannot_be_read(model):
    for name in ("p/a.jpg", "p/a.jpg.png"):
        save(picture(), name)
    list(predict("p", model, annotate="out"))
    assert sorted(os.listdir("out")) == ["a.jpg.png", "a.jpg.png.png"]
    Path("p/a.jpg").write_text("damaged")
    list(predict("p", model, annotate="out"))
    assert os.listdir("out") == ["a.jpg.png.png"]
