"""`contrast` and `text` against RapidOCR."""

import csv
import json
import shutil
from pathlib import Path

from harness import Bench


def contrast(bench: Bench) -> None:
    banners = bench.data / "contrast"
    peer = bench.peer("contrast", banners).json
    scores = bench.scores(banners, "contrast")
    rate = bench.rate(banners / "images", "contrast")
    bench.report(
        "`contrast`: verdicts on 300 banners and screens",
        f"{scores['accuracy']:.1%}, {rate:.1f} a second",
        f"RapidOCR: {peer['accuracy']:.1%}, {peer['per_second']} a second",
        rate / peer["per_second"],
    )
    bench.report(
        "`contrast`: failures missed; median error of the ratio",
        f"{1 - scores['recall']:.1%}; {scores['ratio_error']:.1%}",
        f"RapidOCR: {peer['missed_fails']:.1%}; {peer['median_ratio_error']:.1%}",
    )

    with (bench.data / "contrast-act" / "expected.csv").open() as table:
        expected = {row["path"]: float(row["ratio"]) for row in csv.DictReader(table)}
    rows = bench.rows(bench.data / "contrast-act", "contrast")
    close = sum(abs((row["ratio"] or 0) - expected[Path(row["path"]).name]) <= 0.1 + 1e-9 for row in rows)
    bench.report("`contrast`: W3C test cases with the ratio within 0.1", f"{close} of {len(rows)}")
    rows = bench.rows(bench.data / "text-presence" / "no_text", "contrast")
    bench.report("`contrast`: pictures with no text that fail", f"{bench.share(rows, 'fail'):.1%} of {len(rows)}")


def text(bench: Bench) -> None:
    pictures = bench.data / "text-presence"
    # The peer reads a few pictures a second, so both are timed on every fourth.
    sample = bench.scratch / "text-sample"
    for file in sorted(pictures.glob("*/*"))[::4]:
        (sample / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, sample / file.parent.name)
    peer, rate = bench.peer("text", sample).json, bench.rate(sample, "text")
    bench.report(
        "`text`: is there any, in a quarter of the pictures",
        f"{bench.scores(sample, 'text')['accuracy']:.1%}, {rate:.1f} a second",
        f"RapidOCR: {peer['accuracy']:.1%}, {peer['per_second']} a second",
        rate / peer["per_second"],
    )
    scores = bench.scores(pictures, "text")
    bench.report(f"`text`: all {scores['count']} pictures", f"{scores['accuracy']:.1%}")


def chained_baseline(bench: Bench) -> None:
    """One CNN for text or no text, and then another for pass or fail."""
    has_text, _ = bench.train("has-text", "--config", "configs/baselines/text-presence-cnn.yaml")
    passes, _ = bench.train("passes", "--config", "configs/baselines/contrast-cnn.yaml")
    banners = bench.data / "contrast"
    truth = {Path(row["path"]).name: row["label"] for row in map(json.loads, (banners / "truth.jsonl").open())}
    pairs = zip(bench.rows(banners / "images", has_text), bench.rows(banners / "images", passes), strict=True)
    right = [(a if a["label"] == "no_text" else b)["label"] == truth[Path(a["path"]).name] for a, b in pairs]
    accuracy = bench.scores(bench.data / "text-presence", has_text)["accuracy"]
    bench.report("Chained CNNs: text or none; verdicts", f"{accuracy:.1%}; {sum(right) / len(right):.1%}")
