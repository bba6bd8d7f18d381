"""`tune` against training each of its trials in full, one `train` after another."""

import json
from pathlib import Path

from harness import Bench

from imgml.models.layers import Request
from imgml.tune.variants import varied

# A small network, so that twenty full runs of it take minutes. The space is the default one.
CONFIG = {
    "views": {"size": 16},
    "network": {"kind": "conv", "channels": [16, 32], "hidden": [64]},
    "train": {"epochs": 6, "precision": "float32"},
}
TRIALS = 20


def tuning(bench: Bench) -> None:
    data, file, tuned = bench.data / "digits-usps", bench.scratch / "untuned.yaml", bench.scratch / "tuned"
    file.write_text(json.dumps(CONFIG | {"data": str(data.resolve())}))
    search = bench.imgml("tune", "--config", file, "--trials", TRIALS, "--out", tuned)
    trials = [json.loads(line) for line in (tuned / "trials.jsonl").read_text().splitlines()]

    untuned, runs = Request(file, {}).resolve(), []
    for trial in trials:
        (own := bench.scratch / f"trial-{trial['number']}.yaml").write_text(
            varied(untuned, trial["params"]).recipe(bench.scratch)
        )
        runs.append(bench.train(own.stem, "--config", own))
    best_in_full = max((folder for folder, _ in runs), key=_validation_accuracy)
    ours, first, theirs = (bench.scores(data, folder)["accuracy"] for folder in (tuned, runs[0][0], best_in_full))
    seconds, steps = sum(seconds for _, seconds in runs), sum(trial["done"] for trial in trials) / len(trials)
    bench.report(
        f"`tune`, {TRIALS} trials on digits-usps (untuned: {first:.1%})",
        f"{ours:.1%} in {search.seconds:.0f} s, with {steps:.0%} of the steps",
        f"{TRIALS} full runs: {theirs:.1%} in {seconds:.0f} s",
        seconds / search.seconds,
    )


def _validation_accuracy(folder: Path) -> float:
    return json.loads((folder / "run" / "history.json").read_text())["val_accuracy"]
