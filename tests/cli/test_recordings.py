import json
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import surgeme
from surgeme.cli import app


@pytest.fixture
def motion(tmp_path, reaches, write_table):
    time, position, _ = reaches(30, count=3, axes=2)
    return write_table(tmp_path / "trial.csv", "time,x,y", time + 100, position)


def values(result, stage="all"):
    assert result.exit_code == 0, result.stderr
    return {row["metric"]: row for row in json.loads(result.stdout) if row["stage"] == stage}


def test_info(run, motion):
    found = json.loads(run("info", motion, "--json").stdout)
    (stream,) = found["streams"]
    assert (found["format"], stream["samples"], stream["valid"]) == ("table", 211, 211)
    assert (stream["rate"], stream["duration"]) == approx((30, 7))
    assert "position (unknown)" in run("info", motion).stdout


def test_metrics_with_the_trials_other_files(run, motion, tmp_path, write_table):
    time = np.arange(701) / 100
    force = write_table(tmp_path / "f.csv", "time,fz (lbf)", time + 100, 1.0 * (time == 5))
    (stages := tmp_path / "stages.csv").write_text("start,end,label\n0,2.5,in\n2.5,7,out\n")
    (settings := tmp_path / "study.toml").write_text("pixel_size = 0.5")
    result = run(
        "metrics", motion, "--force", force, "--stages", stages, "--settings", settings, "--json"
    )
    first, second = values(result, "in"), values(result, "out")
    assert list(first["duration"]) == [
        "tool", "kind", "stage", "metric", "value", "unit", "occurrences", "valid", "reason",
    ]  # fmt: skip
    assert (first["path_length"]["value"], first["path_length"]["unit"]) == (approx(10, 0.01), "mm")
    assert (first["max_force"]["value"], second["max_force"]["value"]) == approx((0, 4.44822))
    assert first["depth_path"]["value"] is None


def test_the_library_gives_what_the_command_does(run, motion):
    table = surgeme.measure(motion, smoothing="none").set_index("metric")
    rows = values(run("metrics", motion, "--smoothing", "None", "--json"))
    assert table.loc["dimensionless_jerk", "value"] == rows["dimensionless_jerk"]["value"]
    assert rows["path_length"]["value"] == approx(60)


def test_a_converted_file_measures_the_same(run, jigsaws, tmp_path):
    source = jigsaws("Knot_Tying") / "kinematics" / "AllGestures" / "Knot_Tying_B001.txt"
    assert run("convert", source, "--out", tmp_path).exit_code == 0
    assert len(list(tmp_path.iterdir())) == 4
    before = surgeme.measure(source).query("tool == 'left'").set_index("metric")
    after = surgeme.measure(tmp_path / "Knot_Tying_B001_left.csv").set_index("metric")
    for name in ("path_length", "angular_path", "sparc", "gripper_actuations"):
        assert after.loc[name, "value"] == approx(before.loc[name, "value"], rel=1e-4)
        assert after.loc[name, "unit"] == before.loc[name, "unit"]


def test_convert_keeps_the_files_clock(motion, tmp_path):
    (table,) = surgeme.convert(motion, tmp_path / "out")
    assert table.read_text().splitlines()[1].startswith("100.000000,")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--smoothing", "lots"], "smoothing"),
        (["--rate", "0"], "rate"),
        (["--force", "nowhere.csv"], "nowhere.csv: no such file"),
        (["--format", "tabel"], "Did you mean 'table'"),
        (["--out", "{}"], "is also an input"),
    ],
)
def test_bad_input_is_a_message_and_status_2(run, motion, args, message):
    result = run("metrics", motion, "--json", *(arg.format(motion) for arg in args))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_labels_in_frames_are_refused(run, motion, tmp_path):
    (stages := tmp_path / "stages.csv").write_text("start,end,label\n0,90,in\n90,210,out\n")
    assert "Give times in seconds" in run("metrics", motion, "--stages", stages).stderr


def commands(command, path=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))
    if not hasattr(command, "commands"):
        yield path


def test_every_command_has_an_example(run):
    from typer.main import get_command

    for path in commands(get_command(app)):
        assert (
            f"surgeme {' '.join(path)}"
            in " ".join(run(*path, "--help").stdout.split()).split("Example", 1)[1]
        )


def test_help_and_import_load_nothing_heavy():
    code = "import sys, surgeme, surgeme.cli; print({'numpy', 'pydantic', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_exported_name_exists():
    assert all(getattr(surgeme, name) for name in surgeme.__all__)
