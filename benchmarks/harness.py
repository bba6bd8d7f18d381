"""Runs imgml and its peers as whole processes, one after another, and prints what they score and cost."""

import csv
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Result:
    stdout: str
    seconds: float
    peak_megabytes: float

    @property
    def json(self) -> dict:
        return json.loads(self.stdout.splitlines()[-1])


def timed(*command: object, repeat: int = 1) -> Result:
    """The median of `repeat` runs."""
    results = []
    for _ in range(repeat):
        with tempfile.NamedTemporaryFile("r") as report:
            measured = [sys.executable, "-S", Path(__file__).with_name("measured.py"), report.name, *command]
            process = subprocess.run([str(part) for part in measured], capture_output=True, text=True)
            if process.returncode:
                sys.exit(f"{command} failed:\n{process.stderr}")
            results.append(Result(process.stdout, *map(float, report.read().split())))
    return sorted(results, key=lambda result: result.seconds)[repeat // 2]


@dataclass(frozen=True)
class Bench:
    data: Path
    peers_script: Path
    peers_python: Path
    scratch: Path

    def imgml(self, *arguments: object, repeat: int = 1) -> Result:
        return timed(Path(sys.executable).with_name("imgml"), *arguments, repeat=repeat)

    def peer(self, *arguments: object, repeat: int = 1) -> Result:
        return timed(self.peers_python, self.peers_script, *arguments, repeat=repeat)

    def train(self, name: str, *arguments: object) -> tuple[Path, float]:
        return self.scratch / name, self.imgml("train", "--out", self.scratch / name, *arguments).seconds

    def scores(self, data: Path, model: object, *arguments: object) -> dict:
        return self.imgml("evaluate", data, "--model", model, "--format", "json", *arguments).json

    def rows(self, data: Path, model: object) -> list[dict]:
        output = self.imgml("predict", data, "--model", model, "--format", "jsonl").stdout
        return [json.loads(line) for line in output.splitlines()]

    def rate(self, data: Path, model: object) -> float:
        """Images a second through `predict`, start-up included."""
        result = self.imgml("predict", data, "--model", model, repeat=3)
        return len(result.stdout.splitlines()) / result.seconds

    @staticmethod
    def share(rows: list[dict], label: str) -> float:
        return sum(row["label"] == label for row in rows) / len(rows)

    def report(self, work: str, ours: str, peer: str = "", speedup: float | None = None) -> None:
        print(f"| {work} | {ours} | {peer} | {f'{speedup:.1f}x' if speedup else ''} |", flush=True)


def write_labels(folder: Path, labels: dict[str, str]) -> None:
    with open(folder / "labels.csv", "w", newline="") as file:
        csv.writer(file).writerows([("path", "label"), *labels.items()])


def phone_photos(bench: Bench, sources: list[Path]) -> Path:
    """Enlarged, with grain, so that they have a phone photo's size on disk."""
    (folder := bench.scratch / f"phone-{len(sources)}").mkdir()
    grain = Image.fromarray(np.random.default_rng(0).integers(256, size=(3024, 4032, 3), dtype=np.uint8))
    for number, source in enumerate(sources):
        photo = Image.open(source).convert("RGB").resize(grain.size)
        Image.blend(photo, grain, 0.08).save(folder / f"{number}.jpg", quality=92)
    return folder
