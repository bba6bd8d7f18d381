"""Measure imgml beside its peers. Prints the rows of the tables in docs/."""

import argparse
import inspect
import os
import tempfile
from pathlib import Path

import augmenting
import fruit
import labelling
import photos
import reading
import scale
import scraping
import text
import tuning
from harness import Bench

SUITES = {
    name: suite
    for module in (photos, text, reading, fruit, augmenting, scraping, labelling, tuning, scale)
    for name, suite in vars(module).items()
    if inspect.isfunction(suite) and suite.__module__ == module.__name__ and not name.startswith("_")
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of datasets")
    parser.add_argument("--peers", type=Path, required=True, help="the script that runs the peers")
    parser.add_argument("--peers-python", type=Path, required=True, help="a Python that has the peers installed")
    arguments = parser.parse_args()
    # A peer that must compile PyTorch at each start is not at its best.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | imgml | Peer | Speed |\n|---|---|---|---|")
    for name in arguments.suites or SUITES:
        with tempfile.TemporaryDirectory() as scratch:
            SUITES[name](Bench(arguments.data, arguments.peers, arguments.peers_python, Path(scratch)))
