"""The command line: one small file a verb, which parses, calls and prints.

Scripts start it once for each file, so these modules import nothing heavy until their verb runs.
"""

import time

STARTED = time.monotonic()


def main() -> None:
    from imgml.cli.app import run

    run()
