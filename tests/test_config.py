from pathlib import Path

import pytest
from helpers import ROOT

from imgml.errors import ImgmlError
from imgml.models.layers import Request, overrides
from imgml.models.registry import ENTRIES
from imgml.settings import seconds


def resolve(text=None, *settings):
    if text is not None:
        Path("configs").mkdir(exist_ok=True)
        Path("configs/a.yaml").write_bytes(text.encode())
    return Request(text and Path("configs/a.yaml"), overrides(settings)).resolve()


def test_flags_win_over_the_file_and_the_file_over_defaults():
    config = resolve("train: {batch_size: 4, seed: 5}", "train.seed=6")
    assert (config.train.batch_size, config.train.seed, config.train.class_weights) == (4, 6, "sqrt")


def test_paths_are_relative_to_the_file(tmp_path):
    assert resolve("data: ../photos").data[0].path == tmp_path / "photos"


def test_labels_that_look_like_other_things_stay_text():
    config = resolve("classes: [no, null, NA, 007, 1e3]\ndata: {path: d, rename: {no: null, 007: yes}}")
    assert config.classes == ("no", "null", "NA", "007", "1e3")
    assert config.data[0].rename == {"no": "null", "007": "yes"}


def test_file_as_a_windows_editor_saves_it():
    config = resolve("\ufeff---\r\ntrain:\r\n  learning_rate: 1e-3  # low\r\n  patience:\r\n")
    assert (config.train.learning_rate, config.train.patience) == (0.001, None)


def test_ops_in_each_spelling():
    config = resolve("ops: ['rotate:degrees=20', {kind: rotate, degrees: 20}, {rotate: {degrees: 20}}]")
    assert [op.degrees for op in config.ops] == [20, 20, 20]


def test_another_kind_of_network_drops_the_backbone():
    config = resolve(None, "network.kind=perceptron", "network.hidden=60,30")
    assert (config.init, config.network.hidden) == ("random", (60, 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: {epocs: 3}", r"a.yaml: unknown key 'train.epocs'. Did you mean 'train.epochs'\?"),
        ("trian: {}", "Did you mean 'train'"),
        ("train: {batch_size: 0}", "'train.batch_size' cannot be '0'"),
        ("train: {learning_rate: nan}", "'train.learning_rate' cannot be"),
        ("train: {time: soon}", "not a length of time"),
        ("train: 3", "must hold keys and values"),
        ("network: {kind: conv, activation: rleu}", "'relu'"),
        ("network: 3", "must hold keys and values"),
        ("views: {kind: line}", "needs views of kind"),
        ("ops: [rotat]", "Did you mean 'rotate'"),
        ("ops: ['rotate:degree=3']", "Did you mean 'rotate.degrees'"),
        ("model: clasifier", "Did you mean 'classifier'"),
        ("train:\n  seed: 1\n  seed: 2", "line 3: 'seed' is given twice"),
        ("train:\n\tseed: 1", "line 2"),
    ],
)
def test_error_names_the_key_and_the_way_out(text, message):
    with pytest.raises(ImgmlError, match=message):
        resolve(text)


def test_wrong_flag_is_not_blamed_on_the_file():
    with pytest.raises(ImgmlError, match=r"^unknown key"):
        resolve("train: {seed: 1}", "train.sede=2")


@pytest.mark.parametrize(("text", "expected"), [("90", 90), ("60s", 60), ("10m", 600), ("1h30m", 5400), (1.5, 1.5)])
def test_lengths_of_time(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize("name", ENTRIES)
def test_no_entry_flips_by_default_and_each_does_its_task(name):
    for ample in (False, True):
        config = Request(None, {"model": name}).resolve(ample)
        assert config.task == ENTRIES[name].task
        assert "flip" not in [op.kind for op in config.ops]


@pytest.mark.parametrize("file", sorted((ROOT / "configs").rglob("*.yaml")), ids=lambda file: file.stem)
def test_each_config_in_the_repository_is_valid(file):
    assert Request(file, {}).resolve().model in ENTRIES


def test_empty_file_is_not_taken_for_the_defaults():
    with pytest.raises(ImgmlError, match="is empty"):
        resolve("\n")
