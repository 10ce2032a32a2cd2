"""How the benchmarks time a process or a call. Linux and macOS only."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

HYBRID = [sys.executable, "-m", "hybrid"]
MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the units of ru_maxrss
# A child starts with its parent's peak memory, so a small process of its own measures each one.
WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str = ""


def cost(*command: object, **options: Any) -> Cost:
    """Of a whole process, which must succeed. `options` are those of `subprocess.run`."""
    line = [sys.executable, "-c", WATCHER, *map(str, command)]
    done = subprocess.run(line, capture_output=True, text=True, **options)
    if done.returncode:
        raise ChildProcessError(f"{done.stdout[-500:]}\n{done.stderr}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    wall, cpu, peak = map(float, figures.split())
    return Cost(wall, cpu, peak / MEGABYTE, output)


def seconds(
    job: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return statistics.median(times)
