"""Runs a command, and writes its seconds and peak memory to a file.

A process's peak starts from its parent's size, so the parent has to be one as small as this.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
with open(report, "w") as file:
    print(time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), file=file)
sys.exit(os.waitstatus_to_exitcode(status))
