"""Peak memory, from what Linux keeps for each process."""

import re
import subprocess
import sys
from pathlib import Path

_OF_A_CHILD = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def cold_run(*arguments, env=None):
    """The seconds and the peak MB of Python with these arguments."""
    command = [sys.executable, "-c", _OF_A_CHILD, sys.executable, *map(str, arguments)]
    time, peak = subprocess.check_output(command, env=env).split()
    return float(time), int(peak) / (1024**2 if sys.platform == "darwin" else 1024)


def peak_during(pid, work):
    """What ``work`` returns, and the most MB that a running process held meanwhile."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    result = work()
    return result, int(
        re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    ) / 1024
