import numpy as np
import pytest

from surgeme.core.stream import Stream
from surgeme.io.export import write_motion
from surgeme.io.formats import read_recording
from surgeme.signals.dropouts import drop_frozen

TIME = np.arange(600) / 60


def circle(time, noise=0.05):
    points = 30 * np.column_stack([np.cos(time), np.sin(time), time / 10])
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


def gaps(position):
    return np.flatnonzero(~drop_frozen(Stream(TIME, {"position": position})).valid).tolist()


@pytest.mark.parametrize("held", [6, 30, 200])
def test_a_freeze_and_a_jump_are_a_gap(held):
    position = circle(TIME)
    position[100 : 100 + held] = position[100]
    assert gaps(position) == list(range(101, 100 + held))


def test_a_tool_that_rests_and_moves_on_is_not():
    assert gaps(circle(np.minimum(TIME, 2) + np.maximum(TIME - 4, 0), noise=0)) == []


def test_a_logger_that_repeats_every_frame_is_not():
    assert gaps(np.repeat(circle(TIME[::5]), 5, axis=0)) == []


def test_a_freeze_among_repeated_frames_is():
    position = np.repeat(circle(TIME[::3]), 3, axis=0)
    position[99:150] = position[99]
    assert gaps(position) == list(range(100, 150))


@pytest.mark.parametrize(("unit", "width", "valid"), [("mm", 3, 571), ("px", 2, 600)])
def test_a_plain_table_has_such_gaps_unless_it_is_from_video(tmp_path, unit, width, valid):
    position = circle(TIME)[:, :width]
    position[100:130] = position[100]
    write_motion(
        tmp_path / "a.csv", {"a": Stream(TIME, {"position": position}, {"position": unit})}
    )
    assert read_recording(tmp_path / "a.csv").streams["tool"].valid.sum() == valid


def test_a_real_robot_has_none(data):
    for name in ("peeling1", "peeling2"):
        recording = read_recording(data / f"pose-force/peeling/{name}.csv")
        assert recording.streams["tool"].valid.all()
