from dataclasses import replace

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.io.formats import read_recording
from surgeme.io.track import track_columns, write_track
from surgeme.simulate.guidewire import SimulatedWire

HEADER = "frame,time,x,y,confidence,status\n"


def saved(tmp_path, track):
    write_track(tmp_path / "t.csv", track_columns(track, {}))
    return tmp_path / "t.csv"


def test_the_columns_are_the_contracts_and_a_lost_row_is_empty(tmp_path):
    track = SimulatedWire(seconds=1).truth
    track.tip[1], track.confidence[1], track.manual[2] = np.nan, 0, True
    lines = saved(tmp_path, track).read_text("utf-8-sig").splitlines()
    assert lines[0] == HEADER.strip()
    assert lines[2].split(",")[:4] == ["1", "0.05", "", ""]
    assert [line.split(",")[5] for line in lines[1:4]] == ["tracked", "lost", "manual"]


@pytest.mark.parametrize(("screen", "column"), [(False, "scene_x"), (True, "screen_x")])
def test_a_track_is_a_motion_file_without_the_cameras_shake(tmp_path, screen, column):
    track = replace(SimulatedWire(seconds=2, shake=3).truth, screen=screen)
    track.tip[5] = np.nan
    file = saved(tmp_path, track)
    recording = read_recording(file)
    stream = recording.streams["tip"]
    assert column in file.read_text()
    assert (recording.format, stream.unit("position")) == ("track", "px")
    np.testing.assert_allclose(stream.channels["position"], track.scene_tip, atol=1e-3)


def test_a_row_marked_lost_by_hand_is_missing(tmp_path):
    (tmp_path / "t.csv").write_text(f"{HEADER}0,0,1,2,1,tracked\n1,0.1,90,90,1,Lost\n")
    assert read_recording(tmp_path / "t.csv").streams["tip"].valid.tolist() == [True, False]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("0,0,,,0,lost\n1,1,,,0,lost\n", "lost in every frame"), ("0,0,1,2,1,manul\n", "'manual'")],
)
def test_a_useless_track_is_refused(tmp_path, rows, cause):
    (tmp_path / "t.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=cause):
        read_recording(tmp_path / "t.csv")
