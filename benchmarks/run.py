"""Measure imgml beside its peers. Prints the rows of the table in docs/benchmarks.md."""

import argparse
import tempfile
from pathlib import Path

import photos
from harness import Bench

SUITES = {suite.__name__: suite for suite in (photos.classifier, photos.classifier_10m, photos.predict)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of datasets")
    parser.add_argument("--peers", type=Path, required=True, help="the script that runs the peers")
    parser.add_argument("--peers-python", type=Path, required=True, help="a Python that has the peers installed")
    arguments = parser.parse_args()
    print("| Work | imgml | Peer | Speed |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.peers, arguments.peers_python, Path(scratch))
        for name in arguments.suites or SUITES:
            SUITES[name](bench)
