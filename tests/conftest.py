import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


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
