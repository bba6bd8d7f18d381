"""Runs imgml and its peers as whole processes, one after another, and prints what they score and cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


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
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            began = time.perf_counter()
            process = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                sys.exit(f"{command} failed:\n{err.read()}")
            results.append(Result(out.read(), seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)))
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

    def report(self, work: str, ours: str, peer: str = "", speedup: float | None = None) -> None:
        print(f"| {work} | {ours} | {peer} | {f'{speedup:.1f}x' if speedup else ''} |", flush=True)
