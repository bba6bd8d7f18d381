import json
import logging
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import optuna
import pytest
import safetensors.numpy
import yaml
from helpers import ROOT, TINY, TINY_FLAGS, colour_dataset, picture, save
from rich.console import Console
from towers import tiny_tower
from typer.testing import CliRunner

import imgml as package
from imgml.cli.app import app
from imgml.cli.trial_table import _TrialTable
from imgml.data import survey
from imgml.data.types import Sample
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.inference.scoring import Metric
from imgml.models.layers import Request, overrides
from imgml.models.registry import ENTRIES
from imgml.tasks import TASKS, Answer, Outcome
from imgml.train import train
from imgml.tune import tune
from imgml.tune.objective import Objective
from imgml.tune.plan import Plan
from imgml.tune.space import Space, settled
from imgml.tune.storage import Storage
from imgml.tune.study import Study
from imgml.tune.trials import Trial, conclusion
from imgml.tune.variants import varied

SHORT = TINY | {"train.steps": 20}
RATES = {"train.head_learning_rate": {"low": 1e-4, "high": 0.05, "log": True}, "network.dropout": [0, 0.2]}


def space(dimensions, **search):
    return SHORT | {"search": {"space": dimensions, **search}}


def trials_of(folder):
    return [json.loads(line) for line in Path(folder, "trials.jsonl").read_text().splitlines()]


def same_weights(first, second):
    first, second = (safetensors.numpy.load_file(Path(folder, "weights.safetensors")) for folder in (first, second))
    return all(np.array_equal(first[name], second[name]) for name in first)


def plan_of(settings):
    request = Request(None, overrides(settings))
    return Plan(Space.of(settled(request.resolve(), request)))


def stop_in_trial(number, how):
    return lambda standing: standing.running and standing.running[0] == number and how()


@pytest.fixture(autouse=True)
def notes(caplog):
    caplog.set_level(logging.INFO, "imgml")


@pytest.fixture(scope="module")
def searched(colours, tmp_path_factory):
    """A search from a learning rate that is far too low, with each of its standings."""
    standings = []
    settings = space(RATES | {"views.size": [16, 24]}) | {"train.head_learning_rate": 1e-4}
    out = tmp_path_factory.mktemp("search") / "odd {name}?%"
    return tune(
        colours, settings=settings, trials=8, metric="val_loss", out=out, on_progress=standings.append
    ), standings


def test_first_trial_is_the_untuned_config_and_a_better_one_is_saved(searched):
    first, *others = trials_of(searched[0])
    assert first["params"] == {"train.head_learning_rate": 1e-4, "network.dropout": "0", "views.size": "16"}
    assert (first["state"], len(others)) == ("finished", 7)
    best = min((trial for trial in others if trial["state"] == "finished"), key=lambda trial: trial["score"])
    assert best["score"] < first["score"]
    saved = yaml.safe_load((searched[0] / "best.yaml").read_text())
    assert saved["train"]["head_learning_rate"] == best["params"]["train.head_learning_rate"]
    assert package.load(searched[0]).predict(picture("blue", 9001))[0]["label"] == "blue"


def test_poor_trials_are_pruned(searched):
    assert {trial["done"] for trial in trials_of(searched[0]) if trial["state"] == "pruned"} >= {0.15}


def test_best_yaml_repeats_the_model(searched):
    assert same_weights(train(config=searched[0] / "best.yaml"), searched[0])


def test_folder_holds_the_model_the_study_and_a_report(searched):
    assert set(os.listdir(searched[0])) == {
        *("model.json", "model.onnx", "weights.safetensors", "config.yaml", "run"),
        *("best.yaml", "report.html", "trials.jsonl", "study.db"),
    }
    mattered = (searched[0] / "report.html").read_text().partition("Which settings mattered")[2]
    assert mattered.index("train.head_learning_rate") < mattered.index("network.dropout")


def test_live_table_fits_a_small_terminal(searched):
    console = Console(width=80, height=12, record=True)
    console.print(_TrialTable(next(s for s in searched[1] if s.running and s.running[0] == 8)))
    lines = console.export_text().splitlines()
    assert len(lines) < 12
    assert lines[-1].split()[:2] == ["8", "running,"]
    assert any(line.split()[:2] == ["1", "finished"] for line in lines)


def test_images_are_decoded_once_and_the_test_part_never(monkeypatch):
    colour_dataset("d/train", 6)
    save(picture(), "d/test/red/secret.png")
    opened, read_bytes = [], survey.read_bytes
    monkeypatch.setattr(survey, "read_bytes", lambda path, limits: opened.append(path) or read_bytes(path, limits))

    def remove_training_images(standing):
        if standing.running and Path("d/train").exists():
            Path("d/train").rename("d/away")
        elif not standing.running and len(standing.trials) == 3 and Path("d/away").exists():
            Path("d/away").rename("d/train")

    folder = tune("d", settings=space({"views.size": [16, 32]}), trials=3, on_progress=remove_training_images)
    assert sorted(opened) == sorted(map(str, Path("d/train").resolve().rglob("*.png")))
    assert "crashed" not in {trial["state"] for trial in trials_of(folder)}


def test_a_crash_is_recorded_and_a_tie_has_no_winner(colours, caplog):
    settings = space({"train.learning_rate": [0.01, 1e30, 0.011]}, prune=False)
    folder = tune(colours, settings=settings, method="grid")
    by_rate = {float(trial["params"]["train.learning_rate"]): trial for trial in trials_of(folder)}
    assert [by_rate[rate]["state"] for rate in (0.01, 1e30, 0.011)] == ["finished", "crashed", "finished"]
    assert "NaN" in by_rate[1e30]["error"]
    assert "scored the same, accuracy 100.0%, so none wins" in caplog.text
    assert same_weights(folder, train(colours, settings=SHORT))


def test_no_model_is_saved_when_every_trial_crashes(colours):
    with pytest.raises(ImgmlError, match=r"no trial finished, and 2 crashed.*NaN"):
        tune(colours, settings=space(RATES) | {"train.learning_rate": 1e30}, trials=2, out="out")
    assert not Path("out/model.json").exists()


def test_interrupted_search_resumes_and_ends_as_an_unbroken_one(colours, caplog):
    given = {"settings": space(RATES), "trials": 4, "metric": "val_loss", "method": "random"}
    with pytest.raises(KeyboardInterrupt):
        tune(colours, **given, on_progress=stop_in_trial(3, lambda: signal.raise_signal(signal.SIGINT)))
    assert "imgml tune --resume --out runs/classifier-1" in caplog.text
    with pytest.raises(ImgmlError, match="imgml tune --resume"):
        package.load("runs/classifier-1")
    with pytest.raises(ImgmlError, match="unfinished run of 'tune'"):
        train(out="runs/classifier-1", resume=True)
    with pytest.raises(ImgmlError, match="other settings for 'search'"):
        tune(resume=True, metric="f1")
    resumed, unbroken = tune(resume=True), tune(colours, **given)
    counted = [trial for trial in trials_of(resumed) if trial["state"] != "interrupted"]
    assert [(t["number"], t["score"]) for t in counted] == [(t["number"], t["score"]) for t in trials_of(unbroken)]
    assert same_weights(resumed, unbroken)


def test_killed_search_resumes_and_settings_that_kill_twice_are_given_up(colours):
    def killed_in_trial_2(out, copy, **given):
        """A copy of the folder, taken in the middle of a trial, is what kill -9 leaves."""

        def kill():
            shutil.copytree(out, copy)
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            tune(out=out, **given, on_progress=stop_in_trial(2, kill))

    killed_in_trial_2("a", "b", data=colours, settings=space(RATES), trials=3, method="random")
    killed_in_trial_2("b", "c", resume=True)
    states = [(trial["number"], trial["state"]) for trial in trials_of(tune(out="c", resume=True))]
    assert states[:3] == [(1, "finished"), (2, "lost"), (2, "crashed")]
    assert [number for number, _ in states[3:]] == [3]


def test_command_prints_only_the_folder_and_logs_a_line_a_trial(colours):
    result = CliRunner().invoke(app, ["tune", "--data", str(colours), "--trials", "2", *TINY_FLAGS])
    assert (result.exit_code, result.stdout) == (0, "runs/classifier-1\n")
    assert "trial 1 of 2 finished  accuracy 100.0%  untuned\ntrial 2 of 2 " in result.stderr


def test_a_zero_shot_head_is_tuned_and_cross_validated(colours, tmp_path):
    tiny_tower(tmp_path / "tower")
    given = {"model": "zero-shot", "settings": {"network.backbone": "tower"}}
    folder = tune(colours, **given, trials=3, metric="val_loss")
    assert len({trial["score"] for trial in trials_of(folder)}) == 3
    assert same_weights(train(config=folder / "best.yaml"), folder)
    assert evaluate(colours, **given, folds=2)["accuracy"] == 1
    assert evaluate(colours, **given, folds=2, ops=["contrast:factor=0"])["accuracy"] < 0.7


def test_resume_refuses_changed_data_and_a_later_format():
    with pytest.raises(KeyboardInterrupt):
        stop = stop_in_trial(1, lambda: signal.raise_signal(signal.SIGINT))
        tune(colour_dataset("d", 6), settings=space(RATES), out="out", on_progress=stop)
    with closing(sqlite3.connect("out/study.db")) as database, database:
        database.execute("update study_user_attributes set value_json = json_set(value_json, '$.format', 99)")
    with pytest.raises(ImgmlError, match=r"format 99.*Upgrade imgml"):
        tune(resume=True, out="out")
    save(picture("red", 77), "d/red/new.png")
    with pytest.raises(ImgmlError, match="data has changed"):
        tune(resume=True, out="out")


def test_a_study_of_format_1_opens_even_with_settings_added_since():
    record = {"number": 1, "state": "finished", "params": {"a": "0"}, "seed": 0, "score": 0.5, "loss": 1.0}
    record |= {"done": 1.0, "seconds": 2.0, "steps": None, "jackknife": [0.5, 0.5], "error": None}
    with Storage.embedded(Path("study.db")).opened() as database:
        stored = optuna.create_study(storage=database, study_name="old", direction="maximize")
        stored.set_user_attr("imgml", {"format": 1, "definition": {"data": "abc"}})
        stored.add_trial(optuna.trial.create_trial(value=0.5, user_attrs={"imgml": record}))
        [trial] = Study(database, "old", {"data": "abc", "train.added_later": "1"}, 1, shared=False).trials()
    assert asdict(trial).items() >= record.items()


def test_a_schedule_that_would_not_fit_the_time_is_fitted_and_best_yaml_repeats_it(colours, monkeypatch, caplog):
    monkeypatch.setattr("imgml.tune.runner._MARGIN", 1e12)  # Every trial then looks too slow.
    folder = tune(colours, settings=space(RATES) | {"train.steps": 200}, time="1h", trials=1)
    saved = yaml.safe_load((folder / "best.yaml").read_text())["train"]
    assert (saved["time"], saved["steps"][:2]) == (None, [4, 10])
    assert "shortened to fit --time" in caplog.text
    assert same_weights(train(config=folder / "best.yaml"), folder)


@pytest.mark.parametrize("name", ENTRIES)
def test_each_entry_has_a_space_that_holds_its_untuned_config(name):
    plan = plan_of({"model": name, "data": "relative/path"})
    assert plan.space.untuned_params.keys() == Request(None, {"model": name}).resolve().search.space.keys()


def test_the_guides_example_is_a_valid_search():
    Path("guide.yaml").write_text((ROOT / "docs/tune.md").read_text().split("```yaml")[1].split("```")[0])
    request = Request(Path("guide.yaml"), {})
    assert len(Space.of(settled(request.resolve(), request)).dimensions) == 7


def test_default_space_leaves_out_what_is_pinned_or_absent():
    assert set(plan_of(TINY | {"ops": "none"}).space.dimensions) == {"train.label_smoothing", "network.dropout"}


def test_space_reaches_depth_width_ops_and_sources():
    config = Request(None, overrides(TINY | {"network.channels": [8, 16], "data": "d"})).resolve()
    settings = {"network.channels.depth": 3, "network.channels.width": 4, "ops.flip.p": 0.25, "data.0.weight": 2}
    other = varied(config, settings | {"ops.rotate.degrees": 3})
    assert (other.network.channels, other.data[0].weight) == ((4, 8, 8), 2)
    assert [(op.kind, op.p) for op in other.ops] == [("rotate", 1), ("crop", 1), ("flip", 0.25)]
    assert other.ops[0].degrees == 3
    assert varied(config, {"ops": []}).ops == ()


@pytest.mark.parametrize(("sizes", "trials"), [("[8, 16]", 6), ("[4, 16]", 7)])
def test_grid_has_each_point_once_after_the_untuned_config(sizes, trials):
    flags = [f"search.space.train.batch_size={sizes}", "search.space.network.hidden.depth={low: 1, high: 3}"]
    plan = plan_of(overrides(TINY | {"search.method": "grid"}, flags))
    points = [plan.sampler(number)._fixed_params for number in range(1, plan.trials + 1)]
    assert plan.trials == len({tuple(point.items()) for point in points}) == trials


@pytest.mark.parametrize(
    ("dimensions", "message"),
    [
        ({"train.learning_rat": [1]}, "Did you mean 'train.learning_rate'"),
        ({"train.batch_size": [8, 0]}, "cannot be 0"),
        ({"train.warmup": {"low": 0.5, "high": 0.1}}, "greater 'high'"),
        ({"train.warmup": {"low": 0, "high": 0.5, "log": True}}, "above 0"),
        ({"train.warmup": {"low": 0, "hihg": 0.5}}, "Did you mean 'train.warmup.high'"),
        ({"train.optimiser": []}, "is empty"),
        ({"ops.rotat.degrees": [1]}, "Did you mean 'rotate'"),
        ({"classes": [["a", "b"]]}, "all trials share it"),
        ({"init": ["random", "digits"]}, "would start from both"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(dimensions, message):
    with pytest.raises(ImgmlError, match=message):
        plan_of(space(dimensions))


def test_unknown_metric_is_refused_and_leaves_no_folder(colours):
    with pytest.raises(ImgmlError, match="Did you mean 'val_loss'"):
        tune(colours, settings=SHORT, metric="val_los")
    assert os.listdir("runs") == []


@pytest.mark.parametrize(
    ("mended", "rivals", "is_noise"), [(3, 1, True), (6, 1, False), (6, 99, True), (30, 99, False)]
)
def test_a_gain_is_called_noise_unless_a_paired_test_says_otherwise(mended, rivals, is_noise):
    task, objective = TASKS["classify"](("a", "b")), Objective(Metric("accuracy"), 100)

    def trial(number, right):
        outcomes = [Outcome(Sample("", "a"), Answer("ab"[image >= right], 1)) for image in range(100)]
        return Trial(number, "finished", score=right / 100, loss=0, jackknife=objective.jackknife(task, outcomes))

    trials = [trial(1, 60), trial(2, 60 + mended), *(Trial(n, "pruned") for n in range(3, rivals + 2))]
    assert ("within noise" in conclusion(trials, objective)) == is_noise


def test_a_reader_that_is_wrong_and_unsure_does_not_have_the_lowest_loss():
    def loss(answer, confidence):
        return TASKS["read"](("1",)).validation_loss([Outcome(Sample("", "1"), Answer(answer, confidence))])

    assert loss("1", 0.9) < loss("1", 0.6) < loss("11", 0.01)
