"""What the benchmarks share: real data, timers and one way to print a result."""

import atexit
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from time import perf_counter


def data_folder():
    folder = os.environ.get("SURGEME_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set SURGEME_DATA to the folder of real recordings.")
    return Path(folder).resolve()


def scratch():
    """A new folder, removed when the benchmark ends."""
    folder = tempfile.mkdtemp(prefix="surgeme-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@cache
def jigsaws(task):
    folder = scratch()
    with tarfile.open(data_folder() / "jigsaws" / f"{task}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / task


def timed(function):
    start = perf_counter()
    function()
    return perf_counter() - start


def best_of(function, repeats=3):
    """The least wall time, in seconds."""
    return min(timed(function) for _ in range(repeats))


# A child's peak memory starts at its parent's, so a bare interpreter stands between.
_WATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""


def python(*args, env=None):
    """Seconds and peak megabytes (of the largest process) of a new interpreter. Not on Windows."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _WATCH, *map(str, args)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        check=True,
    )
    status, seconds, peak = map(float, done.stdout.split())
    if status not in (0, 3):
        raise RuntimeError(f"{args} failed:\n{done.stderr}")
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def command(*args, env=None):
    """The same for `surgeme ARGS`."""
    return python("-m", "surgeme", *args, env=env)


def show(name, value, target=""):
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    print(f"{name:<68} {text:>12}  {target}", flush=True)
