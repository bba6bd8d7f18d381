import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import COLOURS, colour_dataset, picture, save
from towers import tiny_tower

import imgml
from imgml.errors import ImgmlError
from imgml.inference.embeddings import Embedder
from imgml.inference.runners import OnnxRunner, TorchRunner
from imgml.models.folder import read_manifest
from imgml.models.layers import Request
from imgml.networks import hub
from imgml.train import train


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    return tiny_tower(tmp_path_factory.mktemp("tower"))


@pytest.fixture
def zero_shot(tower):
    def make(data=None, settings=(), **arguments):
        return train(data, model="zero-shot", settings={"network.backbone": str(tower), **dict(settings)}, **arguments)

    return make


def answers(model, colours=COLOURS):
    return [row["label"] for row in imgml.load(model).predict([picture(colour, seed=5000) for colour in colours])]


def steps(model):
    return json.loads((model / "run/history.json").read_text())["steps"]


def test_names_alone_give_a_folder_that_needs_nothing_else(tower, monkeypatch):
    shutil.copytree(tower, "own")
    model = train(model="zero-shot", classes=["Red", "green", "deep_blue"], settings={"network.backbone": "own"})
    shutil.rmtree("own")
    monkeypatch.setenv("IMGML_CACHE", "empty")
    assert answers(model) == ["Red", "green", "deep_blue"]
    plain = OnnxRunner(model / "model.onnx")
    [probabilities] = plain(np.asarray(picture("green", size=(32, 32)))[None])
    assert json.loads(plain.metadata["labels"])[probabilities.argmax()] == "green"


def test_prompts_stand_for_a_name_and_each_is_one_way_to_look(zero_shot):
    model = zero_shot(settings={"network.prompts": {"warm": ["red"], "cool": ["green", "blue"]}})
    assert answers(model) == ["warm", "cool", "cool"]


def test_odds_decide_between_classes_that_look_alike(zero_shot):
    model = zero_shot(settings={"network.prompts": {"a": ["red"], "b": ["red"]}, "network.odds": {"b": 3}})
    [row] = imgml.load(model).predict(picture())
    assert (row["label"], row["confidence"]) == ("b", 0.75)


def test_photos_teach_names_that_mean_nothing_and_a_class_with_none_keeps_working(zero_shot):
    data = colour_dataset("data", 10, colours=["red", "green"])
    (data / "red").rename(data / "x1")
    (data / "green").rename(data / "x2")
    assert answers(zero_shot(data, classes=["x1", "x2", "blue"])) == ["x1", "x2", "blue"]


def test_going_on_from_a_model_keeps_its_classes_and_takes_the_spelling_of_the_data(zero_shot):
    first = zero_shot(settings={"network.prompts": {"warm": ["red"], "leaf": ["green"]}, "train.head_only": True})
    data = colour_dataset("data", 10, colours=["green", "blue"])
    (data / "green").rename(data / "Leaf")
    second = train(data, model=first)
    assert answers(second) == ["warm", "Leaf", "blue"]
    assert len(imgml.load(second).labels) == 3 and (second / "model.onnx").exists()


def test_a_head_only_folder_gives_the_same_answers_without_pytorch(zero_shot, colours):
    whole, head = zero_shot(colours), zero_shot(colours, {"train.head_only": True})
    assert not (head / "model.onnx").exists()
    file = save(picture("blue", 7000), "a.png")
    script = "import imgml, json, sys; print(json.dumps(imgml.load(sys.argv[1]).predict('a.png'))); "
    script += "assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", script, head], capture_output=True, text=True, check=True)
    assert json.loads(result.stdout) == imgml.load(whole).predict(file)


def test_pytorch_agrees_with_the_export(zero_shot):
    model = zero_shot(settings={"network.prompts": {"warm": ["red"], "cool": ["green", "blue"]}, "views.size": 48})
    predictor, images = imgml.load(model), np.random.default_rng(0).integers(256, size=(2, 48, 48, 3), dtype=np.uint8)
    assert np.allclose(TorchRunner.load(model, predictor.task, "cpu")(images), predictor.runner(images), atol=1e-4)


def test_ops_add_an_altered_copy_and_a_timed_run_repeats_from_its_config(zero_shot, colours):
    plain, altered = zero_shot(colours), zero_shot(colours, {"ops": ["flip:p=1"]}, time="1h")
    assert steps(altered) == 2 * steps(plain)
    again = train(config=altered / "config.yaml")
    assert (again / "weights.safetensors").read_bytes() == (altered / "weights.safetensors").read_bytes()


def test_a_run_cut_short_has_learnt_every_class_alike(zero_shot):
    data = colour_dataset("data", 10)
    for number, colour in enumerate(COLOURS):
        (data / colour).rename(data / f"x{number}")
    assert answers(zero_shot(data, {"train.steps": 3})) == ["x0", "x1", "x2"]


def test_training_again_embeds_nothing(zero_shot, colours, monkeypatch):
    zero_shot(colours)
    monkeypatch.delattr(Embedder, "of_image")
    assert answers(zero_shot(colours, {"network.pull": 1})) == list(COLOURS)


def test_most_limits_each_label(zero_shot, colours):
    model = zero_shot(settings={"data": [{"path": str(colours), "most": 1}]})
    assert steps(model) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "--classes cat,dog"),
        ({"classes": ["red"]}, "not only 'red'"),
        ({"classes": ["a", "b"], "settings": {"network.odds": {"c": 2}}}, "names 'c'"),
        ({"classes": ["a", "b"], "settings": {"train.learning_rate": 0.1}}, "does not apply"),
        ({"classes": ["a", "b"], "settings": {"train.epochs": 3}}, "no data"),
        ({"classes": ["a", "b"], "settings": {"network.templates": ["a photo"]}}, "has no {}"),
        ({"classes": ["a", "b"], "settings": {"views.size": 30}}, "multiple of 8"),
        ({"classes": ["a", "b"], "time": 0.001}, "more --time"),
    ],
)
def test_what_cannot_work_is_refused(zero_shot, arguments, message):
    with pytest.raises(ImgmlError, match=message):
        zero_shot(**arguments)


def test_a_class_that_the_data_spells_otherwise_is_not_silently_left_without_its_photos(zero_shot, colours):
    with pytest.raises(ImgmlError, match="Did you mean 'red'"):
        zero_shot(colours, classes=["Red", "green"])


def test_a_tower_with_damaged_weights_is_named(tower):
    shutil.copytree(tower, "own")
    Path("own/model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ImgmlError, match="cannot load the model in"):
        train(model="zero-shot", classes=["a", "b"], settings={"network.backbone": "own"})


def test_with_the_hub_out_of_reach_fruit_names_fruit_small(monkeypatch):
    def unreachable(*_):
        raise ConnectionError

    monkeypatch.setenv("IMGML_CACHE", "empty")
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(hub, "get_hf_file_metadata", unreachable)
    with pytest.raises(ImgmlError, match="--model fruit-small"):
        imgml.load("fruit")


@pytest.mark.parametrize("name", ["fruit", "fruit-small"])
def test_a_shipped_fruit_model_is_what_its_entry_and_its_recipe_describe(name):
    root = Path(imgml.__file__).parent
    folder = root / "models/shipped" / name
    shipped = Request(folder / "config.yaml", {}).resolve()
    assert Request(root.parent / f"configs/{name}.yaml", {}).resolve().network == shipped.network
    entry = Request(None, {"model": name}).resolve()
    assert (entry.network.backbone, entry.views.shape) == (shipped.network.backbone, shipped.views.shape)


def test_fruit_knows_a_hundred_fruits_and_all_that_fruit_small_does():
    labels = set(read_manifest(Path(imgml.__file__).parent / "models/shipped/fruit").task.labels)
    everyday = set(imgml.load("fruit-small").labels)
    assert len(everyday) == 28 and {"no_fruit", "melon", "mandarin", "passion-fruit"} <= everyday <= labels
    assert len(labels) > 100 and all(label == label.lower() for label in labels)
    assert not labels & {"cantaloupe", "clementine", "tangerine"}
