"""What is particular to one format."""

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.settings.source import Source
from surgeme.io.formats import read_recording


@pytest.fixture
def edited(written, tmp_path):
    def read(name, *changes, **source):
        text = written(name).read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "edited").write_text(text)
        return read_recording(tmp_path / "edited", Source(**source))

    return read


def test_a_bad_cell_is_named_with_its_line(edited, either_parser):
    with pytest.raises(InputError, match=r"line 4: in column Tx, 'x2' is not a number"):
        edited("newer track export", (",OK,1,0,0,0,2,2,", ",OK,1,0,0,0,x2,2,"))


@pytest.mark.parametrize(("cut", "rows"), [(1, 40), (30, 39)])
def test_a_last_line_counts_unless_it_is_cut_off(written, tmp_path, either_parser, cut, rows):
    (tmp_path / "log").write_bytes(written("net ft counts").read_bytes()[:-cut])
    assert len(read_recording(tmp_path / "log").streams["force"]) == rows


def test_ndi_rows_padded_to_the_header(edited, either_parser, truth):
    changes = [(",0.1,0,Port", ",0.1,0,,,,,Port"), (",2,OK,5,6,7,OK,5,6,7", ",2,OK,5,6,7")]
    assert len(edited("newer track export", *changes).streams["port_10"]) == len(truth.time)


def test_ndi_frames_tell_the_tracker_or_ask(edited, written, tmp_path):
    assert edited("aurora with angles").streams["port_1"].time[1] == 1 / 40
    header, *rows = written("aurora with angles").read_text().splitlines()
    (tmp_path / "sparse").write_text("\n".join([header, *rows[::3], ""]))
    with pytest.raises(InputError, match="fit no known tracker"):
        read_recording(tmp_path / "sparse")


def test_net_ft_errors_are_gaps_but_a_threshold_is_not(edited, either_parser):
    changes = [("0x00000000,3,", "0x80020000,3,"), ("0x00000000,5,", "0x80010000,5,")]
    recording = edited("net ft counts", *changes)
    assert np.flatnonzero(~recording.streams["force"].valid).tolist() == [2]
    assert "0x80020000" in recording.notes[0]


def test_net_ft_counts_need_their_scale(edited):
    with pytest.raises(InputError, match="raw counts"):
        edited("net ft counts", ("Counts per Unit Force: 1000000.0\n", ""))


def test_net_ft_doubts_a_rate_that_the_computer_contradicts(edited):
    assert "computer's clock" in edited("net ft counts", ("Rate: 20", "Rate: 2")).notes[0]


def test_daq_voltages_are_refused(edited):
    with pytest.raises(InputError, match="gauge voltages"):
        edited("daq", ("Force X (lbf)", "G0"), ("Torque Z (N-mm)", "G5"))


def test_a_volume_sequence_has_no_poses(tmp_path):
    (tmp_path / "ct").write_bytes(b"NRRD0005\naxis 3 index values:=0 1\n\n\x1f\x8b\0")
    with pytest.raises(InputError, match="no tracked poses"):
        read_recording(tmp_path / "ct")


def test_perk_tutors_messages_are_stages(written):
    stages = read_recording(written("perk")).segments["stage"]
    assert [s[:3] for s in stages] == [(0, 0.5, "Insert"), (0.5, 1.5, "Advance")]


def test_xml_entities_are_not_expanded(edited):
    root = "<TransformRecorderLog>"
    with pytest.raises(InputError, match="plain XML"):
        edited("perk", (root, f'<!DOCTYPE a [<!ENTITY b "c">]>{root}'))


def test_deeplabcuts_cutoff_is_a_setting(edited):
    assert edited("deeplabcut", rate=20, min_likelihood=0.05).streams["right_tip"].valid.all()


def test_kinoveas_whole_numbers_are_not_guessed(tmp_path):
    path = tmp_path / "export"
    path.write_text("#Kinovea Trajectory data export\n0 1 2\n40 2 3\n\n0 5 5\n40 6 6\n")
    with pytest.raises(InputError, match="may not be seconds"):
        read_recording(path)
    streams = read_recording(path, Source(units={"time": "ms"})).streams
    assert [stream.duration for stream in streams.values()] == [0.04, 0.04]


@pytest.mark.parametrize("name", ["ros 1", "ros 2"])
def test_a_dvrk_arm_is_one_stream(written, truth, name):
    streams = read_recording(written(name)).streams
    assert {tool: stream.role for tool, stream in streams.items()} == {
        "MTML": "master",
        "PSM1": "tool",
    }
    channels = streams["PSM1"].channels
    assert channels.keys() == {"position", "orientation", "force", "torque", "joints", "gripper"}
    assert channels["gripper"][-1] == truth.time[-1]


def test_a_workbook_is_told_by_its_content(written, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for line in written("net ft counts").read_text().splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "log.xlsx")
    saved, original = (
        read_recording(path).streams["force"].channels["force"]
        for path in (tmp_path / "log.xlsx", written("net ft counts"))
    )
    np.testing.assert_array_equal(saved, original)


@pytest.mark.parametrize("mark", [";", "\t", ", "])
def test_kinovea_split_at_its_decimal_commas_is_refused(tmp_path, mark):
    rows = "".join(f"{i / 25:.3f} 77,20 -21,05\n" for i in range(9)).replace(",", mark)
    (tmp_path / "split").write_text("#Kinovea Trajectory data export\n#T X Y\n" + rows)
    with pytest.raises(InputError, match="line 3: was split into cells"):
        read_recording(tmp_path / "split")


def test_kinovea_leaves_out_a_cut_off_line(tmp_path):
    rows = "".join(f"{i / 25:.3f} {i},20 -21,05\n" for i in range(20))
    (tmp_path / "cut").write_text("#Kinovea Trajectory data export\n" + rows[:-5])
    position = read_recording(tmp_path / "cut").streams["trajectory"].channels["position"]
    np.testing.assert_allclose(position, [[i + 0.2, -21.05] for i in range(19)])


@pytest.mark.parametrize("cell", ["2", "2000000", "2.000"])
def test_whole_newtons_are_not_taken_for_counts(tmp_path, cell):
    top = "RDT Sample Rate: 100\nForce Units: N\nCounts per Unit Force: 1000000\n"
    top += "Counts per Unit Torque: 1000000\nStatus (hex),RDTSequence,Fx,Fy,Fz,Tx,Ty,Tz\n"
    (tmp_path / "log").write_text(top + "".join(f"0,{i},0,0,{cell},0,0,0\n" for i in range(5)))
    assert read_recording(tmp_path / "log").streams["force"].channels["force"].max() == 2


def test_frames_with_thousands_points_are_refused(tmp_path):
    header = "Tools\tPort 1\tFrame\tFace\tState\tQ0\tQx\tQy\tQz\tTx\tTy\tTz\n"
    rows = (f"1\tPort 1\t114.{226 + 3 * i}\t1\tOK\t1\t0\t0\t0\t0,5\t1\t2\n" for i in range(5))
    (tmp_path / "log").write_text(header + "".join(rows))
    with pytest.raises(InputError, match="thousands"):
        read_recording(tmp_path / "log")


def test_a_studys_rate_does_not_overrule_timestamps(written, truth):
    stream = read_recording(written("mha"), Source(rate=7)).streams["ProbeToTracker"]
    assert stream.duration == pytest.approx(truth.time[-1])
