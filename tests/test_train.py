import errno
import json
import logging
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
import yaml
from helpers import TINY, TINY_FLAGS, colour_dataset, command, imgml, picture, save
from typer.testing import CliRunner

import imgml as package
from imgml.cli.app import app
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.inference.runners import TorchRunner
from imgml.train import train


def weights(folder):
    return safetensors.numpy.load_file(Path(folder, "weights.safetensors"))


def same_weights(first, second):
    first, second = weights(first), weights(second)
    return all(np.array_equal(first[name], second[name]) for name in first)


def history(folder):
    return json.loads(Path(folder, "run/history.json").read_text())


def interrupt_at(step):
    return lambda progress: progress.step == step and signal.raise_signal(signal.SIGINT)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """A timm model folder, as the hub would give one."""
    import timm
    import torch

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("backbone")
    timm.models.save_for_hf(timm.create_model("test_efficientnet"), folder, safe_serialization=True)
    return folder


def test_saved_model_names_new_images(model):
    rows = package.load(model).predict([picture("blue", 9001), picture("red", 9002)])
    assert [row["label"] for row in rows] == ["blue", "red"]
    assert history(model)["val_accuracy"] == 1


def test_model_folder_is_whole_and_has_no_absolute_path(model):
    assert sorted(os.listdir(model)) == ["config.yaml", "model.json", "model.onnx", "run", "weights.safetensors"]
    for file in filter(Path.is_file, model.rglob("*")):
        assert os.fsencode(model.parent.parent) not in file.read_bytes()
        assert b"site-packages" not in file.read_bytes()


def test_onnx_stands_alone_and_agrees_with_pytorch(model):
    graph = onnx.load(model / "model.onnx")
    assert json.loads({p.key: p.value for p in graph.metadata_props}["labels"]) == ["blue", "green", "red"]
    assert {node.domain for node in graph.graph.node} == {""}
    predictor, pixels = package.load(model), np.stack([picture("green", seed, (16, 16)) for seed in range(3)])
    assert np.allclose(predictor.runner(pixels), TorchRunner.load(model, predictor.task, "cpu")(pixels), atol=1e-5)
    assert np.allclose(predictor.runner(pixels).sum(axis=1), 1)


def test_seed_decides_the_weights(colours, model):
    assert same_weights(train(colours, settings=TINY), model)
    assert not same_weights(train(colours, settings=TINY, seed=1), model)
    assert sorted(os.listdir("runs")) == ["classifier-1", "classifier-2"]


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_resumed_run_ends_exactly_as_an_unbroken_one(colours, caplog, optimiser):
    settings = TINY | {"network.dropout": 0.2, "train.optimiser": optimiser}
    with pytest.raises(KeyboardInterrupt):
        train(colours, out="a run", settings=settings, on_progress=interrupt_at(17))
    assert "imgml train --resume --out 'a run'" in caplog.text
    train(out="a run", resume=True)
    train(colours, out="unbroken", settings=settings)
    assert same_weights("a run", "unbroken")
    assert history("a run")["val_accuracy"] == history("unbroken")["val_accuracy"]


def test_resume_refuses_other_data_and_other_settings():
    data = colour_dataset("d", 8)
    with pytest.raises(KeyboardInterrupt):
        train(data, settings=TINY, on_progress=interrupt_at(3))
    with pytest.raises(ImgmlError, match="Add --resume"):
        train(data, settings=TINY, out="runs/classifier-1")
    with pytest.raises(ImgmlError, match="other settings"):
        train(resume=True, seed=3)
    save(picture("red", 77), "d/red/new.png")
    with pytest.raises(ImgmlError, match="data has changed"):
        train(resume=True)


def test_killed_run_resumes_with_the_same_command(colours, caplog):
    arguments = ["train", "--data", colours, "--out", "run", *TINY_FLAGS, "--set", "train.steps=400"]
    arguments += ["--set", "train.patience=null"]
    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "step" in line)
        process.kill()
    assert "is not finished" in imgml("predict", colours, "--model", "run").stderr
    caplog.set_level(logging.INFO, "imgml")
    result = CliRunner().invoke(app, [*map(str, arguments), "--resume"])
    assert (result.exit_code, result.stdout) == (0, "run\n")
    assert "resuming at step" in caplog.text
    assert "\x1b" not in result.stderr


def test_timed_run_saves_steps_that_repeat_it(colours):
    timed = train(colours, settings=TINY | {"train.steps": None, "train.patience": None}, time="5s", out="timed")
    saved = yaml.safe_load((timed / "config.yaml").read_text())["train"]
    assert saved["time"] is None
    assert sum(saved["steps"]) == history(timed)["steps"]
    assert same_weights(train(config=timed / "config.yaml"), timed)


def test_early_stopping(colours):
    assert history(train(colours, settings=TINY | {"train.steps": 2000, "train.patience": 1}))["steps"] < 2000


def test_class_weights_tip_images_that_could_be_either():
    for number in range(40):
        save(picture("red", number), f"d/{'ab'[number % 2]}/{number}.png")
    for heavy in "ab":
        folder = train("d", settings=TINY | {"train.class_weights": {heavy: 100}, "train.patience": None})
        labels = [row["label"] for row in package.load(folder).predict([picture("red", n) for n in range(100, 120)])]
        assert labels.count(heavy) >= 16


def test_going_on_with_other_classes_remembers_what_was_seen(colours, model):
    data = colour_dataset("d", 10, first_seed=5000, colours=["red", "blue"])
    (data / "blue").rename(data / "navy")
    child = train(data, model=model, settings={"train.steps": 30, "train.head_learning_rate": 0.02})
    assert package.load(child).labels == ("navy", "red")
    assert package.load(child).predict(picture("blue", 9000))[0]["label"] == "navy"
    assert evaluate(colours, child)["excluded"] == evaluate(colours, model)["excluded"]


def test_backbone_from_a_folder_is_not_needed_afterwards(colours, backbone):
    shutil.copytree(backbone, "mine")
    folder = train(colours, settings={"network.backbone": "mine", "views.size": 32, "train.steps": 6})
    start, end = safetensors.numpy.load_file("mine/model.safetensors"), weights(folder)
    assert np.array_equal(start["conv_stem.weight"], end["features.conv_stem.weight"])
    assert np.array_equal(start["bn2.running_var"], end["features.bn2.running_var"])
    assert not np.array_equal(start["conv_head.weight"], end["features.conv_head.weight"])
    shutil.rmtree("mine")
    assert package.load(train(colours, model=folder, settings={"train.steps": 2})).labels == ("blue", "green", "red")


def test_hub_out_of_reach_is_an_error_with_a_way_out(colours, tmp_path):
    result = imgml("train", "--data", colours, env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")})
    assert result.returncode == 2
    assert "--set network.backbone=FOLDER" in result.stderr
    assert os.listdir("runs") == []


def test_class_of_one_and_fewer_images_than_a_batch():
    colour_dataset("d", 1)
    folder = train("d", settings=TINY | {"train.batch_size": 64})
    assert [row["label"] for row in package.load(folder).predict("d")] == ["blue", "green", "red"]


def test_dataset_larger_than_the_cache_gives_the_same_model(colours, model):
    assert same_weights(train(colours, settings=TINY | {"train.cache_gigabytes": 0.00001}), model)


def test_test_part_is_never_opened(caplog):
    colour_dataset("d/train", 6)
    Path("d/test/red").mkdir(parents=True)
    Path("d/test/red/broken.png").write_text("not an image")
    with caplog.at_level(logging.INFO):
        train("d", settings=TINY | {"train.steps": 2})
    assert "1 kept for testing" in caplog.text
    assert "broken" not in caplog.text


def test_unreadable_files_are_named_and_limited(caplog):
    colour_dataset("d", 4)
    Path("d/red/broken.png").write_text("not an image")
    with pytest.raises(ImgmlError, match="--max-unreadable"):
        train("d", settings=TINY)
    assert (train("d", settings=TINY | {"train.steps": 2}, max_unreadable="10%") / "model.json").exists()
    assert "broken.png" in caplog.text


def test_several_sources_with_renamed_and_chosen_classes(colours):
    other = colour_dataset("other", 4, first_seed=7000)
    data = [{"path": colours, "rename": {"red": "warm"}}, {"path": other, "weight": 2, "rename": {"red": "warm"}}]
    folder = train(settings=TINY | {"data": data, "train.steps": 2}, classes=["warm", "blue"])
    assert package.load(folder).labels == ("blue", "warm")


def test_nan_is_said_plainly(colours):
    with pytest.raises(ImgmlError, match="NaN"):
        train(colours, settings=TINY | {"train.learning_rate": 1e30, "train.head_learning_rate": 1e30})


def test_out_that_holds_anything_is_refused(colours, model):
    with pytest.raises(ImgmlError, match="finished model"):
        train(colours, out=model)
    with pytest.raises(ImgmlError, match="other files"):
        train(colours, out=colours)


def test_flat_folder_error_names_the_flag():
    save(picture(), "d/2b827.png")
    with pytest.raises(ImgmlError, match="--labels-from-names"):
        train("d")


def test_few_right_validation_images_do_not_make_a_model_certain(model):
    assert 0.6 < package.load(model).predict(picture("red", 9003))[0]["confidence"] < 0.99


def test_run_that_the_clock_cuts_inside_a_leg_still_repeats(colours, monkeypatch):
    steps = []
    with monkeypatch.context() as patch:
        patch.setattr("imgml.fitting.loop.Clock.left", property(lambda clock: 1e3 if len(steps) < 12 else -1))
        timed = train(colours, settings=TINY | {"train.steps": 100}, time="60s", out="timed", on_progress=steps.append)
    assert yaml.safe_load((timed / "config.yaml").read_text())["train"]["steps_cut"] == 2
    assert same_weights(train(config=timed / "config.yaml"), timed)


def test_a_star_renames_every_label_that_is_not_named(colours):
    for rest, labels in (("cool", ("cool", "warm")), ("", ("blue", "warm"))):
        rename = {"red": "warm", "*": rest} | ({} if rest else {"blue": "blue"})
        folder = train(settings=TINY | {"data": {"path": colours, "rename": rename}, "train.steps": 1})
        assert package.load(folder).labels == labels


def test_fine_tuning_that_only_does_harm_keeps_the_starting_weights(colours, model, caplog):
    harmful = {"train.steps": 2, "train.learning_rate": 30, "train.head_learning_rate": 30}
    assert same_weights(train(colour_dataset("d", 40, first_seed=5000), model=model, settings=harmful), model)
    assert "kept as they were" in caplog.text


@pytest.mark.parametrize("file", ["config.yaml", "weights.safetensors", "run/images.json"])
def test_going_on_from_a_damaged_model_names_the_file(colours, model, file):
    os.truncate(shutil.copytree(model, "copy") / Path(file), 40)
    with pytest.raises(ImgmlError, match=f"{Path(file).name}"):
        train(colours, model="./copy", settings={"train.steps": 1})


def test_damaged_backbone_is_named(colours, backbone):
    os.truncate(shutil.copytree(backbone, "mine") / Path("model.safetensors"), 500)
    with pytest.raises(ImgmlError, match=r"model\.safetensors is damaged"):
        train(colours, settings={"network.backbone": "mine", "views.size": 32, "train.steps": 1})


def test_full_disk_while_saving_names_the_folder_and_can_be_resumed(colours, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left on device: 'out'"):
        patch.setattr("imgml.networks.build.write_weights", full)
        train(colours, settings=TINY, out="out")
    assert "--resume --out out" in caplog.text
    assert package.load(train(out="out", resume=True)).labels == ("blue", "green", "red")


def test_rows_whose_images_are_elsewhere_say_where_paths_start(colours, model):
    Path("list.csv").write_text("path,label\n0.png,red\n1.png,blue\n")
    for verb in (lambda: train("list.csv", settings=TINY), lambda: evaluate("list.csv", model)):
        with pytest.raises(ImgmlError, match="from that file's own folder"):
            verb()


def test_a_config_written_on_windows_finds_its_data():
    colour_dataset("data/colours", 2)
    Path("c.yaml").write_text("data: .\\data\\colours")
    assert package.load(train(config="c.yaml", settings=TINY | {"train.steps": 1})).labels == ("blue", "green", "red")
