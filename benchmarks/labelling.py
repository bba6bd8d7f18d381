"""`label`: how much --auto can label, what --audit finds, and how quick the page is with 100,000 images."""

import csv
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from harness import Bench, write_labels

DRAWS = 5

# From the key's own timestamp to the frame that draws the next image, and to the word "Saved".
STOPWATCH = """() => {
  window.times = [];
  const frame = () => new Promise(requestAnimationFrame);
  addEventListener("keydown", async ({ timeStamp }) => {
    const before = document.getElementById("path").textContent;
    do await frame();
    while (document.getElementById("path").textContent === before || !document.querySelector("#stage img")?.complete);
    const shown = performance.now() - timeStamp;
    while (document.getElementById("saved").textContent !== "Saved") await frame();
    times.push([shown, performance.now() - timeStamp]);
  }, true);
}"""


def label_auto(bench: Bench) -> None:
    shares, precisions = [], []
    for seed in range(DRAWS):
        folder, truth = _flat_flowers(bench, f"auto-{seed}", seed)
        by_class = {label: [name for name in truth if truth[name] == label] for label in set(truth.values())}
        write_labels(folder, {name: label for label, names in by_class.items() for name in names[:10]})
        bench.imgml("label", folder, "--auto")
        with open(folder / "labels.csv", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["labelled_by"] == "model"]
        shares.append(len(rows) / (len(truth) - 10 * len(by_class)))
        precisions.append(statistics.mean(row["label"] == truth[row["path"]] for row in rows))
    bench.report(
        f"`label --auto` on flowers, from 10 labels a class; {DRAWS} draws",
        f"{_spread(shares)} labelled, {_spread(precisions)} of them right",
    )


def label_audit(bench: Bench) -> None:
    found, lengths = [], []
    for seed in range(DRAWS):
        (folder, truth), rng = _flat_flowers(bench, f"audit-{seed}", seed), random.Random(seed)
        spoilt = rng.sample(sorted(truth), round(0.05 * len(truth)))
        wrong = {name: rng.choice(sorted(set(truth.values()) - {truth[name]})) for name in spoilt}
        write_labels(folder, truth | wrong)
        output = subprocess.run(_imgml("label", folder, "--audit", "--format", "jsonl"), stdout=subprocess.PIPE).stdout
        listed = [Path(json.loads(line)["path"]).name for line in output.splitlines()]
        found.append(len(wrong.keys() & listed[: 2 * len(wrong)]) / len(wrong))
        lengths.append(len(listed))
    bench.report(
        f"`label --audit` on flowers, with {len(wrong)} labels made wrong; {DRAWS} draws",
        f"{_spread(found)} found in the first {2 * len(wrong)} rows; {statistics.mean(lengths):.0f} rows in all",
    )


def label_page(bench: Bench, images: int = 100_000, presses: int = 60) -> None:
    from playwright.sync_api import sync_playwright

    originals, truth = _flat_flowers(bench, "originals", 0)
    (folder := bench.scratch / "many").mkdir()
    names, labels = list(truth), {}
    for number in range(images):
        os.link(originals / (name := names[number % len(names)]), folder / f"{number}.jpg")
        labels[f"{number}.jpg"] = truth[name] if number % 2 else ""
    write_labels(folder, labels)

    server = subprocess.Popen(_imgml("label", folder, "--no-open"), stdout=subprocess.PIPE, text=True)
    try:
        with sync_playwright() as playwright:
            flags = ["--disable-background-networking", "--disable-component-update"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
            page.goto(server.stdout.readline())
            page.wait_for_selector("#suggestions button", timeout=300_000)
            page.evaluate(STOPWATCH)
            for press in range(presses):
                page.keyboard.press(str(1 + press % 5))
                page.wait_for_timeout(250)
            page.wait_for_function(f"() => times.length == {presses}")
            shown, saved = zip(*page.evaluate("() => times"), strict=True)
    finally:
        server.kill()
        server.wait()
    bench.report(
        f"`label`, key press to next image, with {images:,} images and rows, as the model works behind",
        f"{statistics.median(shown):.0f} ms, and {statistics.quantiles(shown, n=20)[-1]:.0f} ms at the 95th "
        f"percentile; on disk after {statistics.median(saved):.0f} ms",
    )


def _flat_flowers(bench: Bench, name: str, seed: int) -> tuple[Path, dict[str, str]]:
    """A copy whose names and order say nothing, and the true label of each name."""
    photos = sorted((bench.data / "flowers").glob("*/*.jpg"))
    random.Random(seed).shuffle(photos)
    (folder := bench.scratch / name).mkdir()
    for number, photo in enumerate(photos):
        shutil.copy(photo, folder / f"{number}.jpg")
    return folder, {f"{number}.jpg": photo.parent.name for number, photo in enumerate(photos)}


def _imgml(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "imgml", *map(str, arguments)]


def _spread(shares: list[float]) -> str:
    return f"{statistics.mean(shares):.1%} ({min(shares):.0%} to {max(shares):.0%})"
