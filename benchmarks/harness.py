"""Timing, memory and one way to print a comparison."""

import os
import secrets
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

OVARISK = [sys.executable, "-m", "ovarisk"]


def new_seed():
    """A seed that nothing was tuned to."""
    seed = secrets.randbelow(2**31)
    print(f"seed {seed}")
    return seed


def best_seconds(function, repeats=5):
    """The shortest of several runs, which is the one least disturbed by other work."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def run_measured(command, statuses=(0,)):
    """A command's seconds from start to exit, and its peak resident memory in MB (Linux)."""
    # A child's peak starts from its parent's size, so a small process stands in between.
    launcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode;"
        "print(status, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", launcher, *map(os.fspath, command)], capture_output=True, text=True
    )
    status, seconds, kibibytes = done.stdout.split()
    if int(status) not in statuses:
        raise RuntimeError(done.stderr)
    return float(seconds), int(kibibytes) * 1024 / 1e6


def best_runs(commands, repeats):
    """Each command's shortest run and largest memory, with the commands taking turns."""

    def run(command):
        # A path at the end is the output. Replacing the last run's file is no part of the job.
        if isinstance(command[-1], Path):
            command[-1].unlink(missing_ok=True)
        return run_measured(command)

    runs = np.array([list(map(run, commands)) for _ in range(repeats)])
    return list(zip(runs[..., 0].min(axis=0), runs[..., 1].max(axis=0), strict=True))


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"
    raise AssertionError


@cache
def heading(*cells):
    """Start a table, unless it has been started."""
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def report(path, ours, peer="", ratio="", target="", met=None):
    """Print one row of a table in docs/speed.md. A missed target is for whoever runs it, on standard error."""
    heading("path", "ovarisk", "peer", "ratio")
    print(f"| {path} | {ours} | {peer} | {ratio} |", flush=True)
    if met is not None and not met:
        print(f"Missed: {path}: {ratio or ours}, where the target is {target}", file=sys.stderr)


def report_speedup(path, seconds, peer, peer_seconds, target=2):
    """A row for a path that should be at least `target` times as fast as its peer."""
    ratio = peer_seconds / seconds
    report(
        path, duration(seconds), f"{peer}: {duration(peer_seconds)}", f"{ratio:,.1f}×", f"{target}×", ratio >= target
    )
