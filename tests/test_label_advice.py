import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import COLOURS, imgml, json_rows, picture, save
from labelling import ColourEmbedder, Tab, colour_embedder, eventually, flat_colours, labels, rows, write_rows  # noqa: F401
from PIL import Image
from towers import tiny_tower

from imgml.data.dataset import read_dataset
from imgml.data.survey import survey
from imgml.errors import ImgmlError
from imgml.inference.embeddings import Embedder
from imgml.label import advisers, audit, auto_label, label
from imgml.label.validation import how_many_to_trust


def colour_of(path):
    return Path(path).name.split("-")[0]


def between(one, other, path):
    return save(Image.blend(picture(one, 5), picture(other, 6), 0.5), path)


def add_rows(text):
    with open("d/labels.csv", "a") as file:
        file.write(text)


def test_suggestions_follow_the_labels_and_the_close_call_comes_early():
    flat_colours(12)
    between("red", "blue", "d/z-purple.png")
    with label("d", classes=list(COLOURS)) as server:
        tab = Tab(server.address)
        assert all(not card["suggestions"] for card in tab.cards())
        for image, colour in {0: "blue", 12: "green", 24: "red"}.items():
            tab.say(image, colour)
        eventually(lambda: sum(own["unchecked"] for own in tab.status()["classes"]) == 34)
        eventually(lambda: len(tab.pile("thought", "red")) >= 11)
        assert "z-purple.png" in [card["path"] for card in tab.cards()[:2]]
        assert {colour_of(path) for path in tab.pile("thought", "green")} == {"green"}


def test_skipped_images_go_last_and_two_tabs_get_different_ones():
    flat_colours(10)
    with label("d", text=True) as server:
        one, other = Tab(server.address), Tab(server.address)
        mine = [card["image"] for card in one.cards(skipped=[0])]
        assert mine[0] == 1 and not {0, *mine} & {card["image"] for card in other.cards()}


def test_image_clicked_out_of_a_grid_is_not_offered_as_that_class_again():
    flat_colours(12, labelled=8)
    with label("d") as server:
        tab = Tab(server.address)
        eventually(lambda: len(tab.pile("thought", "red")) == 4)
        card = tab.post("pile", {"kind": "thought", "label": "red"})["cards"][0]
        tab.say(card["image"], "red", "not")
        assert card["path"] not in tab.pile("thought", "red")
    auto_label("d")
    assert [path for path, name in labels().items() if not name] == [card["path"]]


def test_model_fills_in_its_answers(model):
    flat_colours(2)
    with label("d", model=model, top=2) as server:
        tab = Tab(server.address)
        cards = eventually(lambda: all(card["suggestions"] for card in tab.cards()) and tab.cards())
        assert {own["name"] for own in tab.status()["classes"]} == set(COLOURS)
    assert all(card["suggestions"][0]["label"] == colour_of(card["path"]) for card in cards)
    assert {len(card["suggestions"]) for card in cards} == {2}


def test_labelling_goes_on_when_the_backbone_cannot_be_had(monkeypatch):
    def offline(*arguments):
        raise ImgmlError("the hub is out of reach.")

    flat_colours(1)
    monkeypatch.setattr(ColourEmbedder, "backbone", offline)
    with label("d") as server:
        tab = Tab(server.address)
        assert eventually(lambda: tab.status()["problem"]) == "the hub is out of reach."
        tab.say(0, "blue")
    assert labels()["blue-0.png"] == "blue"


def test_zero_shot_suggests_from_names_and_brings_up_what_matches_none(monkeypatch):
    monkeypatch.setattr(advisers, "Embedder", Embedder)
    monkeypatch.setattr(advisers, "_NO_CLASS", "blue")  # The tiny tower has no other word for "something else".
    flat_colours(3)
    settings = {"classes": ["red", "green"], "zero_shot": True, "backbone": str(tiny_tower(Path("tower")))}
    with label("d", **settings) as server:
        tab = Tab(server.address)
        eventually(lambda: tab.status()["no_class"] + sum(own["unchecked"] for own in tab.status()["classes"]) == 9)
        assert [(colour_of(card["path"]), card["no_class"]) for card in tab.cards()[:3]] == [("blue", True)] * 3
        assert sorted(tab.pile("thought", "red")) == ["red-0.png", "red-1.png", "red-2.png"]
    with pytest.raises(ImgmlError, match="--precision 0"):
        auto_label("d", **settings)
    labelled = auto_label("d", precision=0, **settings).labelled
    assert len(labelled) == 6 and all(name == colour_of(path) for path, name in labelled.items())
    add_rows("".join(f"blue-{number}.png,red,query\n" for number in range(3)))  # Junk from a search is still junk.
    with label("d", **settings) as server:
        tab = Tab(server.address)
        eventually(lambda: tab.status()["looked_at"] is None)
        assert [colour_of(path) for path in tab.pile("no_class")] == ["blue"] * 3


def test_auto_labels_the_sure_ones_as_a_model_and_leaves_the_rest():
    flat_colours(20, labelled=10)
    add_rows("red-19.png,green\n")
    between("red", "blue", "d/purple.png")
    Path("d/empty.png").touch()
    before = rows()
    result = auto_label("d", precision=0.9)
    new = {path: row for path, row in rows().items() if path not in before}
    assert len(new) == len(result.labelled) >= 25 and "purple.png" not in new
    assert all((row["label"], row["labelled_by"]) == (colour_of(path), "model") for path, row in new.items())
    assert all(
        rows()[path]["label"] == row["label"] and not rows()[path]["labelled_by"] for path, row in before.items()
    )
    assert result.left.total() == 31 - len(new) and list(result.unreadable.values()) == ["empty file"]


def test_auto_labels_nothing_when_the_labels_cannot_be_learnt():
    flat_colours(20)
    write_rows({f"{colour}-{number}.png": "ab"[number % 2] for colour in COLOURS for number in range(14)})
    result = auto_label("d")
    assert not result.labelled and result.left.total() == 18


@pytest.mark.parametrize("given", [True, False], ids=["given test part", "test part chosen by content"])
def test_auto_neither_learns_from_the_test_part_nor_labels_its_copies(given, monkeypatch):
    flat_colours(14, labelled=12)
    if given:
        cells = {
            path: f"{name or ''},{'test' * path.endswith(('-0.png', '-13.png'))}" for path, name in labels().items()
        }
        write_rows(cells, header="path,label,split")
    samples = [sample for sample in read_dataset("d") if sample.label]
    test = [s.path for s in samples if s.split == "test"] or [
        record.sample.path for record in survey([samples], by_class=True).part("test")
    ]
    shutil.copy(test[0], "d/z-exact.png")
    save(Image.open(test[-1]).resize((80, 60)), "d/z-smaller.jpg", quality=95)
    taught, guess = set(), advisers.Learner.guess

    def watched(self, indices, lessons, classes):
        taught.update(self.paths[index] for index in lessons)
        return guess(self, indices, lessons, classes)

    monkeypatch.setattr(advisers.Learner, "guess", watched)
    result = auto_label("d")
    assert taught == {sample.path for sample in samples} - set(test)
    numbers = [12] if given else [12, 13]
    assert {Path(path).name for path in result.labelled} == {f"{colour}-{n}.png" for colour in COLOURS for n in numbers}


def test_auto_spares_a_label_that_a_person_gives_while_it_runs(monkeypatch):
    flat_colours(12, labelled=10)
    look_at_all = advisers.Learner.look_at_all
    monkeypatch.setattr(
        advisers.Learner, "look_at_all", lambda *own: (add_rows("red-11.png,mine\n"), look_at_all(*own))
    )
    assert len(auto_label("d").labelled) == 5 and labels()["red-11.png"] == "mine"


def test_model_is_not_checked_on_its_own_training_images(model, colours):
    shutil.copytree(colours, "d")
    save(picture("red", 77), "d/new.png")
    assert auto_label("d", model=model, precision=0.99).labelled == {}
    assert list(auto_label("d", model=model, precision=0).labelled.values()) == ["red"]


@pytest.mark.parametrize("precision", [0.8, 0.95])
def test_trusted_guesses_reach_the_precision_even_from_an_overconfident_model(precision):
    rng = np.random.default_rng(0)
    odds = np.sort(rng.normal(4, 4, (2, 2000)))[:, ::-1]
    confidences, right = 1 / (1 + np.exp(-odds)), rng.random(odds.shape) < 1 / (1 + np.exp(0.5 - odds / 2))
    count = how_many_to_trust(confidences[0], confidences[1], right[1], precision)
    assert precision - 0.01 <= right[0, :count].mean() <= precision + 0.04


def test_a_handful_of_right_answers_is_not_enough_evidence():
    sure = np.full(5, 0.9999)
    assert how_many_to_trust(sure, sure, np.ones(5, bool), 0.95) == 0
    assert how_many_to_trust(sure, np.full(30, 0.99), np.ones(30, bool), 0.95) == 5


def test_audit_lists_wrong_labels_then_conflicts_then_outliers():
    flat_colours(12, labelled=12)
    assert audit("d").rows == []
    shutil.copy("d/green-3.png", "d/twin.png")
    save(picture("red", 99), "d/wrong.png")
    save(Image.new("RGB", (9, 9), (30, 30, 30)), "d/black.png")
    add_rows("twin.png,blue\nwrong.png,green\nblack.png,red\n")
    found = [(Path(row["path"]).name, row["given"], row["issue"]) for row in audit("d").rows]
    assert {("twin.png", "blue", "wrong_label"), ("wrong.png", "green", "wrong_label")} == set(found[:2])
    assert found[2:] == [("green-3.png", "green", "conflicting_duplicate"), ("black.png", "red", "outlier")]


def test_label_that_a_person_keeps_in_the_audit_is_not_listed_again():
    flat_colours(8, labelled=8)
    save(picture("red", 99), "d/odd.png")
    add_rows("odd.png,green\n")
    with label("d") as server:
        tab = Tab(server.address)
        [card] = eventually(lambda: tab.http.get("/api/audit").json()["cards"])
        assert [choice["label"] for choice in card["suggestions"]] == ["red", "green"]
        tab.say(card["image"], "green", "audited")
    assert audit("d").rows == []


def test_audit_command_prints_predicts_rows_writes_nothing_and_exits_1(model):
    save(picture("red", 70), "d/red/a.png")
    save(picture("green", 71), "d/green/b.png")
    assert imgml("label", "d", "--audit", "--model", model).returncode == 0
    save(picture("red", 72), "d/green/[c].png")
    result = imgml("label", "d", "--audit", "--model", model, "--format", "jsonl")
    [row] = json_rows(result)
    assert (Path(row["path"]).name, row["label"], row["given"]) == ("[c].png", "red", "green")
    assert result.returncode == 1 and result.stderr.endswith("failed: 1 likely wrong label\n")
    assert sorted(path.name for path in Path("d").iterdir()) == ["green", "red"]


@pytest.mark.parametrize(
    ("verb", "settings", "message"),
    [
        (label, {"text": True, "classes": ["a"]}, "--text and --classes"),
        (label, {"zero_shot": True}, "--classes cat,dog"),
        (label, {"zero_shot": True, "model": "digits"}, "--model and --zero-shot"),
        (label, {"alphabet": "0-9"}, "--alphabet applies only with --text"),
        (label, {"text": True, "level": "AA"}, "--level applies only"),
        (label, {"text": True, "length": "few"}, "--length takes a number"),
        (label, {"classes": ["a", ""]}, "cannot be ''"),
        (label, {"device": "cuda"}, "--device applies only"),
        (auto_label, {}, "two classes or more"),
        (auto_label, {"precision": 95}, "from 0 to 1"),
        (auto_label, {"text": True}, "needs a --model"),
        (audit, {}, "have no labels"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_way_out(verb, settings, message):
    flat_colours(1)
    with pytest.raises(ImgmlError, match=message):
        verb("d", **settings)
