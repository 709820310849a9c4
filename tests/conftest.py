import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
os.environ.pop("SURGEME_CACHE", None)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which cannot be distributed with the project."""
    folder = os.environ.get("SURGEME_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SURGEME_DATA does not name the folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def jigsaws(data, tmp_path_factory):
    """A function from a JIGSAWS task's name to its unpacked folder."""
    root = tmp_path_factory.mktemp("jigsaws")

    def unpack(task):
        if not (root / task).exists():
            with tarfile.open(data / "jigsaws" / f"{task}.tar.xz") as archive:
                archive.extractall(root, filter="data")
        return root / task

    return unpack


@pytest.fixture(scope="session")
def run():
    """Run a command in this process; the result has exit_code, stdout and stderr."""
    from surgeme.cli import app

    return lambda *args: CliRunner().invoke(app, [str(a) for a in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def reaches():
    """Simulated minimum-jerk reaches in random directions: times, positions and the true path."""

    def make(rate, count=8, seconds=1.0, pause=1.0, length=20.0, noise=0.0, seed=0, axes=3):
        rng = np.random.default_rng(seed)
        directions = rng.normal(size=(count, axes))
        directions *= length / np.linalg.norm(directions, axis=1, keepdims=True)
        time = np.arange(round((count * (seconds + pause) + pause) * rate) + 1) / rate
        share = np.clip(
            (time[:, None] - pause - np.arange(count) * (seconds + pause)) / seconds, 0, 1
        )
        position = (10 * share**3 - 15 * share**4 + 6 * share**5) @ directions
        return time, position + rng.normal(0, noise, position.shape), count * length

    return make


@pytest.fixture(scope="session")
def write_table():
    """Write columns of numbers under a header, as a plain CSV."""

    def write(path, header, *columns):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, np.column_stack(columns), "%.6f", ",", header=header, comments="")
        return path

    return write


@pytest.fixture(scope="session")
def plain_study(reaches, write_table):
    """Write a simulated study of plain tables, in which novices take longer and go farther."""

    def write(folder, surgeons=4, repetitions=2, rate=30):
        lines = ["trial,surgeon,group,order,motion"]
        for person in range(surgeons):
            group, count = ("novice", 6) if person % 2 else ("expert", 3)
            for order in range(1, repetitions + 1):
                name, seed = f"s{person}_trial{order}", 100 * person + order
                time, position, _ = reaches(rate, count, 1 + person / 20, noise=0.05, seed=seed)
                write_table(folder / f"{name}.csv", "time,x (mm),y (mm),z (mm)", time, position)
                lines.append(f"{name},s{person},{group},{order},{name}.csv")
        (folder / "trials.csv").write_text("\n".join(lines) + "\n")
        return folder

    return write
