"""`fruit` and `fruit-small` on photos that neither has seen, and `fruit` against SigLIP in PyTorch."""

import csv
import shutil
from pathlib import Path

from harness import Bench


def fruit(bench: Bench) -> None:
    """The peer's rate leaves out its start-up, and ours includes it."""
    checkout = bench.data / "checkout-fruit"
    bench.imgml("predict", next(checkout.rglob("*.jpg")), "--model", "fruit")  # The first use exports the tower.
    peer = bench.peer("fruit", checkout).json
    for model in ("fruit", "fruit-small"):
        run = bench.imgml("predict", checkout, "--model", model, "--format", "csv")
        rows = list(csv.DictReader(run.stdout.splitlines()))
        right = sum(row["label"] == Path(row["path"]).parent.name for row in rows) / len(rows)
        bench.report(
            f"`{model}` on checkout-fruit",
            f"{right:.1%}, {len(rows) / run.seconds:.1f} a second, {run.peak_megabytes:.0f} MB",
            f"SigLIP among 27 names: {peer['accuracy']:.1%}, {peer['per_second']} a second",
            len(rows) / run.seconds / peer["per_second"],
        )


def fruit_accuracy(bench: Bench) -> None:
    (scenes := bench.scratch / "bsds500").mkdir()
    for photo in (bench.data / "text-presence" / "no_text").glob("bsds500*"):
        shutil.copy(photo, scenes)
    for model in ("fruit", "fruit-small"):
        scores = bench.scores(bench.data / "grocery" / "fruit-test.csv", model)
        bench.report(f"`{model}` on grocery/fruit-test.csv", f"{scores['accuracy']:.1%} of {scores['count']}")
        empty = [row["label"] == "no_fruit" for row in bench.rows(scenes, model)]
        bench.report(f"`{model}`: BSDS500 photos given `no_fruit`", f"{sum(empty) / len(empty):.1%} of {len(empty)}")
