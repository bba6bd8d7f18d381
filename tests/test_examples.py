"""Runs what examples/ offers for CI."""

import csv
import functools
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, TINY, colour_dataset, picture, save

from imgml.models.layers import overrides

GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull, "EMAIL": "test@example.org"}
GIT |= {"GIT_AUTHOR_NAME": "Test", "GIT_COMMITTER_NAME": "Test"}


def run(*command, cwd=None, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | GIT | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"} | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def script(name, *arguments, **options):
    return run("bash", ROOT / "examples" / name, *arguments, **options)


def commit():
    assert run("git", "add", "--all").returncode == run("git", "commit", "--message", "Images").returncode == 0


@pytest.fixture
def judge(model, tmp_path_factory):
    """Stands in for the contrast model: blue passes, and red fails."""
    folder = shutil.copytree(model, tmp_path_factory.mktemp("judge") / "model")
    manifest = json.loads((folder / "model.json").read_text()) | {"labels": ["pass", "no_text", "fail"]}
    (folder / "model.json").write_text(json.dumps(manifest))
    return str(folder)


def test_audit_sees_only_images_that_the_branch_added_or_changed(judge):
    run("git", "init", "--initial-branch", "main")
    save(picture("red", 1), "old/failing.png")
    save(picture("red", 2), "deleted.png")
    commit()
    run("git", "switch", "--create", "change")
    Path("deleted.png").unlink()
    Path("README.md").write_text("Not an image")
    save(picture("blue"), "good.png")
    commit()
    result = script("audit-changed-images.sh", "main", "--model", judge, cwd="old")
    assert (result.returncode, [line.split("\t")[0] for line in result.stdout.splitlines()]) == (0, ["good.png"])

    save(picture("red", 3), "new bannér.png")
    commit()
    result = script("audit-changed-images.sh", "main", "--model", judge)
    assert result.returncode == 1
    assert "failed: new bannér.png" in result.stderr
    result = script("audit-changed-images.sh", "no-such-branch", "--model", judge, "--format", "markdown")
    assert result.returncode > 1 and not result.stdout
    result = script("audit-changed-images.sh", "HEAD", "--model", judge, "--format", "markdown")
    assert result.returncode == 0 and "no image to check" in result.stdout


def test_pre_commit_hook_stops_a_failing_image(judge, tmp_path):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "args": ["--model", judge]}  # The imgml under test, and not a fresh install.
    Path(".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    save(picture("red"), "banner.png")
    run("git", "init")
    run("git", "add", "--all")
    result = run("pre-commit", "run", PRE_COMMIT_HOME=str(tmp_path / ".git/pre-commit"))
    assert result.returncode == 1
    assert "failed: banner.png" in result.stdout
    assert "cannot read" not in result.stdout


def test_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("actionlint is not installed")
    result = run("actionlint", ROOT / "examples/github-workflow.yml")
    assert (result.returncode, result.stdout) == (0, "")


def test_gate_stops_a_model_that_has_forgotten_a_class(model):
    colour_dataset("d/train", 6, first_seed=6000)
    colour_dataset("d/test", 6, first_seed=7000)
    Path("tiny.yaml").write_text(json.dumps(overrides(TINY)))
    options = "--config", "tiny.yaml", "--classes", "red,green"
    result = script("gate-retrained-model.sh", "d", model, *options, REQUIRE="accuracy>=0.5")
    assert (result.returncode, result.stdout) == (1, "")
    assert "6 became wrong" in result.stderr
    assert "| no worse than baseline.json | FAILED |" in Path("summary.md").read_text()
    assert Path("gate.html").exists()


def test_scrape_to_predict():
    colour_dataset("site", 12, colours=["red", "blue"])
    save(picture("blue", 9000), "new/a.png")
    Path("tiny.yaml").write_text(json.dumps(overrides(TINY)))
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory="site")) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for colour in ("red", "blue"):
            Path(f"site/{colour}.html").write_text("".join(f'<img src="{colour}/{n}.png">' for n in range(12)))
        sources = [f"{colour}=http://127.0.0.1:{site.server_port}/{colour}.html" for colour in ("red", "blue")]
        result = script("scrape-to-predict.sh", "new", *sources, CONFIG="tiny.yaml")
        site.shutdown()
    assert result.returncode == 0, result.stderr
    assert [(row["path"], row["label"]) for row in csv.DictReader(result.stdout.splitlines())] == [
        ("new/a.png", "blue")
    ]
