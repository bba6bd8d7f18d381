"""`augment` against a torchvision loop, and the background experiment."""

import csv
import sys
from pathlib import Path

from harness import Bench, timed

_OPS = ("crop:area=0.5", "flip", "rotate:degrees=15", "brightness:amount=0.2", "colour:saturation=0.2,hue=11")


def augment(bench: Bench) -> None:
    photos, out = bench.data / "grocery" / "train", bench.scratch / "augmented"
    ours = bench.imgml("augment", photos, "--out", out, "--copies", 3, *(f"--op={op}" for op in _OPS))
    peer = timed(sys.executable, Path(__file__).with_name("torchvision_loop.py"), photos, bench.scratch / "looped", 3)
    # Only the copies count, though imgml also finds duplicates, splits the data and writes the originals.
    rate = len(list(out.rglob("*.copy*"))) / ours.seconds
    peer_rate = len(list((bench.scratch / "looped").iterdir())) / peer.seconds
    work = "`augment`: crop, flip, turn and colour jitter, JPEG to JPEG"
    bench.report(work, f"{rate:.0f} copies a second", f"torchvision v2: {peer_rate:.0f} a second", rate / peer_rate)


def backgrounds(bench: Bench) -> None:
    """Prints the table in docs/augment.md."""
    fruits = bench.data / "fruits360"
    with (fruits / "coarse-map.csv").open() as table:
        everyday = dict(csv.reader(table))
    with (bench.data / "grocery" / "fruit-test.csv").open() as table:
        real = {str(bench.data / "grocery" / row["path"]): row["label"] for row in csv.DictReader(table)}
    ops = {
        "white": "none",
        "noise": "background:noise",
        "colours": "background:colour=random",
        "photos": f"background:photos={bench.data / 'flowers'}",
    }
    print("\n| Network | Trained on | On white | On black | Shop photos |\n|---|---|---|---|---|")
    for network in ("fruit-cnn", "fruit-classifier"):
        for name, op in ops.items():
            config = f"configs/baselines/{network}.yaml"
            model, _ = bench.train(f"{network}-{name}", "--config", config, "--data", fruits, "--set", f"ops={op}")
            white = bench.scores(fruits, model)["accuracy"]
            black = bench.scores(fruits, model, "--op", "background:colour=black")["accuracy"]
            rows = bench.imgml("predict", *real, "--model", model).stdout.splitlines()
            shops = sum(everyday[label] == real[path] for path, label, *_ in csv.reader(rows, "excel-tab")) / len(real)
            print(f"| `{network}` | {name} | {white:.0%} | {black:.0%} | {shops:.0%} |", flush=True)
