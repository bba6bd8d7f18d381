"""Baselines, JUnit, Markdown, shards and the HTML report."""

import json
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import TINY, colour_dataset, imgml, picture, save
from markdown_it import MarkdownIt

import imgml as package
from imgml.cli import markdown
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.evaluate.heat import heat_map
from imgml.predict import predict
from imgml.train import train

HOSTILE = "<script>a|b*c*_d_`e`[f](g)&amp;\x01.png"


@pytest.fixture
def fresh():
    return colour_dataset("d", 4, first_seed=8000)


def spoil(count):
    """Add blue images to the red folder."""
    for number in range(count):
        save(picture("blue", 8900 + number), f"d/red/odd{number}.png")


def write_baseline(rows):
    Path("old.json").write_text(json.dumps({"rows": rows}))
    return "old.json"


def all_right(rows):
    return [row | {"label": row["truth"], "right": True} for row in rows]


def cases(file):
    root = ElementTree.parse(file).getroot()
    found = {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}
    assert int(root.get("tests")) == len(found)
    assert int(root.get("failures")) == sum("failure" in tags for tags in found.values())
    return found


def test_five_lost_images_and_none_gained_fail_the_baseline(fresh, model):
    spoil(5)
    write_baseline(all_right(evaluate(fresh, model)["rows"]))
    result = imgml("evaluate", fresh, "--model", model, "--baseline", "old.json", "--junit", "out/j.xml")
    assert result.returncode == 1
    assert "5 became wrong and 0 became right (p = 0.031)" in result.stderr
    assert "odd4.png: was 'red', is now 'blue'" in result.stderr
    assert re.search(r"wrong +red +red +blue +d/red/odd0.png", result.stdout)
    assert "failure" in cases("out/j.xml")["no worse than old.json"]


def test_changes_that_chance_explains_are_listed_and_pass(fresh, model):
    spoil(5)
    rows = all_right(evaluate(fresh, model)["rows"])
    rows[0] |= {"label": "red", "right": False}
    scores = evaluate(fresh, model, baseline=write_baseline(rows))
    assert (len(scores["baseline"]["broken"]), len(scores["baseline"]["fixed"]), scores["failures"]) == (5, 1, [])
    assert scores["baseline"]["p_value"] == pytest.approx(7 / 64)


def test_baseline_pairs_by_content_and_counts_the_rest(fresh, model):
    write_baseline(evaluate(fresh, model)["rows"])
    Path("d/red/0.png").rename("d/red/renamed.png")
    shutil.rmtree("d/green")
    spoil(6)
    comparison = evaluate(fresh, model, baseline="old.json")["baseline"]
    assert [comparison[key] for key in ("shared", "only_in_baseline", "only_now", "worse")] == [8, 4, 6, False]
    shutil.rmtree("d/blue")
    with pytest.raises(ImgmlError, match=r"only 4 of the 12 .* under half"):
        evaluate(fresh, model, baseline="old.json")


def test_corrected_labels_are_not_blamed_on_the_new_model(fresh, model):
    write_baseline(evaluate(fresh, model)["rows"])
    for colour in ("red", "green"):
        for file in list(Path("d", colour).iterdir()):
            file.rename(f"d/blue/{colour}{file.name}")
    assert evaluate(fresh, model, baseline="old.json")["baseline"]["broken"] == []


def test_model_retrained_on_more_data_is_compared_on_what_neither_saw(model):
    grown = colour_dataset("grown", 30, first_seed=4000)
    write_baseline(evaluate(grown, model)["rows"])
    scores = evaluate(grown, train(grown, settings=TINY), baseline="old.json")
    assert 5 <= scores["baseline"]["shared"] == scores["count"] < 20
    assert scores["failures"] == []


def test_baseline_whose_paths_match_no_file_says_so(fresh, model, caplog):
    Path("known.jsonl").write_text('{"path": "elsewhere/a.png", "label": "red"}')
    predict(fresh, model, fail_on=["red"], baseline="known.jsonl")
    assert "elsewhere/a.png" in caplog.text


def test_baseline_too_small_ever_to_fail_is_refused(fresh, model):
    with pytest.raises(ImgmlError, match="no model could fail"):
        evaluate(fresh, model, baseline=write_baseline(evaluate(fresh, model)["rows"][:4]))


@pytest.mark.parametrize("content", ["", "[]", '{"accuracy": 1}', '{"rows": []}', '{"rows": [{"hash": "a"}]}'])
def test_what_is_no_baseline_is_refused(fresh, model, content):
    Path("old.json").write_text(content)
    with pytest.raises(ImgmlError, match=r"old\.json is not"):
        evaluate(fresh, model, baseline="old.json")


def test_baseline_needs_the_model_named_and_an_unset_variable_does_not_skip_it(fresh, model):
    with pytest.raises(ImgmlError, match="--baseline needs the model"):
        evaluate(fresh, baseline="old.json")
    with pytest.raises(ImgmlError, match="cannot read"):
        evaluate(fresh, model, baseline="")
    with pytest.raises(ImgmlError, match="cannot read"):
        predict(fresh, model, fail_on=["red"], baseline="")


def test_junit_of_evaluate_has_a_test_for_each_check(fresh, model):
    spoil(1)
    Path("d/red/empty.png").touch()
    evaluate(fresh, model, require=["accuracy>=0.5", "recall[red]>=90%"], junit="j.xml")
    expected = {"accuracy>=0.5": ["system-out"], "recall[red]>=0.9": ["failure", "system-out"]}
    assert cases("j.xml") == expected | {"d/red/empty.png": ["error"]}


def test_junit_of_predict_has_a_test_for_each_image(model):
    files = [save(picture("red"), HOSTILE), save(picture("blue"), "b.png"), "gone.png"]
    list(predict(files, model, fail_on=["red"], junit="j.xml"))
    expected = {HOSTILE.replace("\x01", "\\x01"): ["failure", "system-out"], "b.png": ["system-out"]}
    assert cases("j.xml") == expected | {"gone.png": ["error"]}


def test_a_run_that_does_not_finish_leaves_no_passing_junit(fresh, model):
    evaluate(fresh, model, junit="j.xml")
    with pytest.raises(ImgmlError):
        evaluate("nowhere", model, junit="j.xml")
    assert cases("j.xml") == {"finished": ["error"]}
    rows = iter(predict(fresh, model, junit="k.xml"))
    next(rows)
    rows.close()
    assert cases("k.xml") == {"finished": ["error"]}


def test_a_report_never_replaces_an_image(fresh, model):
    for write in (predict, evaluate):
        with pytest.raises(ImgmlError, match="would write over"):
            write(fresh, model, junit="d/red/0.png")
    with pytest.raises(ImgmlError, match="would write over"):
        evaluate(fresh, model, report="d/red/0.png")


def rendered_cells(text):
    page = ElementTree.fromstring(f"<p>{MarkdownIt('commonmark').enable(['table', 'strikethrough']).render(text)}</p>")
    assert not any(len(cell) for cell in page.iter("td"))
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("name", ["<img src=x>", "a|b", r"a\|b", "*a* __b__ ~~c~~", "![a](b)", "`a`", "&lt;", "a_b\\"])
def test_markdown_keeps_text_as_text(name):
    assert rendered_cells(markdown.header(["a", "b"]) + "\n" + markdown.row([name, "x"]))[1] == [name, "x"]


def test_markdown_summaries(fresh, model):
    result = imgml("evaluate", fresh, "--model", model, "--require", "count>100", "--format", "markdown")
    assert result.returncode == 1
    assert ["count>100", "FAILED", "12"] in rendered_cells(result.stdout)
    assert ["red", "100.0%", "100.0%", "100.0%", "4"] in rendered_cells(result.stdout)
    result = imgml("predict", save(picture(), "a|b.png"), "--model", model, "--fail-on", "red", "--format", "markdown")
    assert rendered_cells(result.stdout)[1][:2] == ["a|b.png", "red"]
    assert "The check failed" in result.stdout


@pytest.mark.parametrize("count", [1, 3, 20])
def test_shards_add_up_to_the_whole(fresh, model, count):
    Path("d/red/empty.png").touch()
    parts = [list(predict(fresh, model, shard=f"{number}/{count}")) for number in range(1, count + 1)]
    assert sorted((row for part in parts for row in part), key=lambda row: row["path"]) == list(predict(fresh, model))
    assert count == 1 or max(map(len, parts)) < 10


def test_shards_agree_whatever_the_order_and_the_mount_point(fresh, model):
    shutil.copytree(fresh, "elsewhere")
    files = list(Path("elsewhere").resolve().rglob("*.png"))
    random.Random(0).shuffle(files)
    rows = [*predict(fresh, model, shard="1/2"), *predict(files, model, shard="2/2")]
    assert sorted(Path(row["path"]).parts[-2:] for row in rows) == sorted(file.parts[-2:] for file in files)


@pytest.mark.parametrize("shard", ["0/4", "5/4", "1/0", "2", "", "/4", "-1/4"])
def test_impossible_shard_is_refused(fresh, model, shard):
    with pytest.raises(ImgmlError, match="from 1 to N"):
        predict(fresh, model, shard=shard)


def test_report_is_one_page_with_every_section_and_names_as_text(fresh, model):
    save(picture("blue", 8999), Path("d/<b>red", HOSTILE))
    evaluate(fresh, model, report="r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    for title in ("Confusion matrix", "ROC", "Precision and recall", "Calibration", "Validation loss", "mistakes"):
        assert title in page
    assert "&lt;b&gt;red, taken for" in page
    assert "<script" not in page
    sources = re.findall(r'(?:src|href)="(.{0,11})', page)
    assert sources == ["data:image/"] * 8  # One mistake and three right answers, each with its heat map.


def test_heat_map_glows_on_the_part_that_decides(model):
    def red_if_the_top_right_is(views):
        redness = (views[:, :4, -4:, 0].mean(axis=(1, 2)) / 256).astype(np.float32)
        return np.stack([1 - redness, 0 * redness, redness], axis=1)

    red_if_the_top_right_is.batch = 1
    predictor = replace(package.load(model), runner=red_if_the_top_right_is)
    heat = heat_map(predictor, np.asarray(picture("red")), "red")
    assert heat[0, -1] == 1
    assert heat[5:, :3].max() < 1e-6
