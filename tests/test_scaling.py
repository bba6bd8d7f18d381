"""Several processes on one job: torchrun, and workers that share a study in PostgreSQL."""

import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import TINY

from imgml.errors import ImgmlError
from imgml.fitting.batches import Batch
from imgml.train import train
from imgml.tune import study, tune
from imgml.tune.storage import Storage

PASSWORD, IN_A_URL = "s3cr3t@{pw}", "s3cr3t%40%7Bpw%7D"
SEARCH = TINY | {"train.steps": 20, "search.space": {"train.label_smoothing": {"low": 0, "high": 0.3}}}
WORKER_THAT_HANGS_IN_ITS_SECOND_TRIAL = """
import json, sys, threading
from imgml.tune import study, tune

def hang(standing):
    if standing.running and standing.running[0] == 2:
        print("hanging", flush=True)
        threading.Event().wait()

study.BEAT_SECONDS = 0.1
tune(**json.loads(sys.argv[1]), on_progress=hang)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def postgres():
    """The URL of a server of our own, on loopback, that asks for a password."""
    if not (initdb := shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            subprocess.run(
                [Path(initdb).with_name(program), "-D", "data", *arguments], cwd=folder, user=user, check=True
            )

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        run(
            "initdb",
            "-U",
            "me",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        yield f"postgresql://me:{IN_A_URL}@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


def test_two_processes_on_gloo_train_the_model_that_one_does(colours):
    # Batch norm is the one thing that sees only its process's slice. Batches of 7 cut into unequal slices.
    network = TINY["network"] | {"batch_norm": False}
    steps = {"steps": 30, "batch_size": 7, "learning_rate": 0.003, "precision": "float32"}
    Path("c.yaml").write_text(
        json.dumps({"data": str(colours), "network": network, "views": {"size": 16}, "train": steps})
    )
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    result = subprocess.run(
        [sys.executable, *launcher, "-m", "imgml", "train", "--config", "c.yaml", "--device", "cpu"],
        capture_output=True,
        text=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
    )
    assert (result.returncode, result.stdout, os.listdir("runs")) == (0, "runs/classifier-1\n", ["classifier-1"]), (
        result.stderr
    )
    assert result.stderr.count("in 2 processes") == result.stderr.count("to train on") == 1
    folders = Path("runs/classifier-1"), train(config="c.yaml", device="cpu")
    two, one = (safetensors.numpy.load_file(folder / "weights.safetensors") for folder in folders)
    assert np.abs(one["head.weight"]).max() > 0.01
    for name in one:
        np.testing.assert_allclose(two[name], one[name], atol=1e-4)


@pytest.mark.parametrize("parts", [1, 2, 3, 8])
def test_weighted_parts_of_a_batch_average_to_the_whole(parts):
    batch = Batch(np.zeros(5), np.array([1.0, 2, 4, 8, 16]))
    shares = [batch.part(rank, parts) for rank in range(parts)]
    assert np.mean([share.weight * share.targets.mean() for share in shares]) == pytest.approx(31 / 5)


def test_tune_is_refused_under_torchrun(colours, monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ImgmlError, match="--storage"):
        tune(colours)


def test_workers_that_start_together_all_open_an_empty_database(postgres):
    def tables(_):
        with Storage.at(postgres).opened() as database:
            return database.get_current_version()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(tables, range(3)))) == 1


def test_a_killed_workers_trial_is_run_by_another(postgres, colours, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(study, "LOST_AFTER_SECONDS", 1)
    given = {"data": str(colours), "settings": SEARCH, "trials": 4, "storage": postgres}
    arguments = [sys.executable, "-c", WORKER_THAT_HANGS_IN_ITS_SECOND_TRIAL, json.dumps(given | {"out": "first"})]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "hanging\n"
            second = tune(
                **given, out="second", on_progress=lambda standing: len(standing.trials) == 4 and first.kill()
            )
        finally:
            first.kill()
    trials = [json.loads(line) for line in (second / "trials.jsonl").read_text().splitlines()]
    assert [trial["number"] for trial in trials] == [1, 2, 2, 3, 4]
    assert [trial["state"] in ("finished", "pruned") for trial in trials] == [True, False, True, True, True]
    assert "training trial 1 again" in caplog.text

    with pytest.raises(ImgmlError, match="same --storage"):
        tune(out="first", resume=True)
    assert (tune(out="first", resume=True, storage=postgres) / "trials.jsonl").read_text() == (
        second / "trials.jsonl"
    ).read_text()
    with pytest.raises(ImgmlError, match=r"other settings for 'search\.metric'.*--study"):
        tune(**given, metric="f1")
    assert "s3cr3t" not in caplog.text
    assert not [file for file in Path().rglob("*") if file.is_file() and b"s3cr3t" in file.read_bytes()]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://me:wr0ng@{server}", "authentication failed"),
        ("postgresql://me@{server}?password=wr0ng", "authentication failed"),
        ("postgresql://me:a@wr0ng@{server}", "write @ as %40"),
        ("postgresql://me:wr0ng/postgres", "takes a URL"),
        ("postgress://me:wr0ng@{server}", "Can't load"),
        ("me:wr0ng@{server}", "takes a URL"),
    ],
)
def test_no_error_shows_the_password(postgres, url, message):
    with (
        pytest.raises(ImgmlError, match=message) as caught,
        Storage.at(url.format(server=postgres.partition("@")[2])).opened(),
    ):
        pass
    assert "wr0ng" not in str(caught.value)
