import errno
import struct
import tracemalloc

import numpy as np
import pytest

import surgeme
from surgeme.api.recordings import measurements
from surgeme.core.settings import Settings
from surgeme.live import follow, recorder
from surgeme.live.events import Reporter
from surgeme.live.igtl.contents import Reading
from surgeme.live.monitor import Monitor


def running(time, position, **settings):
    """The figures after every few samples, with no socket between."""
    monitor = Monitor(Settings(**settings), Reporter(None))
    for t, own in zip(time.tolist(), position, strict=True):
        monitor.add(
            [Reading("a", "pose", {"position": own.tolist()}, {"position": "mm"}, time=t)], {}
        )
        monitor.refresh()
        yield monitor.figures(t)["a"]


def test_closing_figures_are_those_of_the_recording(igtl, followed, reaches, value, tmp_path):
    time, position, path = reaches(60, count=3, noise=0.1)
    script = igtl.track("tool", time, position + 100)
    script[200:200] = [igtl.sensor("ati", 3.3 + i / 100, [3, 4, 0]) for i in range(20)]
    session, events = followed(script)
    assert session.rows == measurements(session.recording)[0]
    assert value(session, "path_length") == pytest.approx(path, rel=0.03)
    assert value(session, "mean_force", "ati") == pytest.approx(5)
    assert session.messages == len(script) == events("update")[-1]["messages"]
    assert not events("disconnected")
    before = session.recording.read_bytes()
    again, _ = followed(script)
    assert again.recording != session.recording
    assert session.recording.read_bytes() == before
    unrecorded, _ = followed(script, record=None)
    assert (unrecorded.recording, unrecorded.rows) == (None, session.rows)
    sheet = f"trial,surgeon,motion\nt1,s1,{session.recording.name}\n"
    (tmp_path / "trials" / "trials.csv").write_text(sheet)
    (trial,) = surgeme.load_study(tmp_path / "trials").trials
    assert measurements(trial)[0] == session.rows


def test_late_and_split_channels_join_their_rows(igtl, followed):
    script = igtl.line(count=50)
    for i, pose in enumerate(igtl.line(count=4, start=0.5)):
        script += [pose, 0.03, igtl.sensor("tool.gripper", 0.5 + i / 100, [i], unit=0x0204 << 48)]
    stream = surgeme.read(followed(script)[0].recording).streams["tool"]
    assert (len(stream), stream.valid.sum(), stream.unit("gripper")) == (54, 54, "rad")
    assert stream.channels["gripper"][50:].tolist() == [0, 1, 2, 3]


def test_the_reference_marker_is_no_instrument(igtl, followed):
    session, _ = followed([*igtl.line("StylusToTracker"), *igtl.line("ReferenceToTracker")])
    assert {row.tool for row in session.rows} == {"StylusToTracker"}


@pytest.mark.parametrize("restart", [False, True])
def test_an_outage_is_a_gap(igtl, followed, value, restart):
    time = np.arange(300) / 100
    far = np.outer(10 * time, [1, 0, 0]) + 500
    second = igtl.track("tool", time + (0 if restart else 3.5), far)
    session, events = followed(igtl.line(count=300), second, settings={"min_valid": 0.1})
    assert (session.reconnections, session.messages, len(events("disconnected"))) == (1, 600, 1)
    assert value(session, "path_length") == pytest.approx(59.8, rel=0.01)
    assert events("update")[-1]["tools"]["tool"]["samples"] == 600


def test_tdata_is_asked_for(igtl, followed):
    asked = []
    element = struct.pack(">20sBB", b"tool", 2, 0)
    poses = [igtl.raw("TDATA", "", i / 9, element + igtl.matrix([i, 9, 9])) for i in range(9)]
    session, _ = followed([lambda client: asked.append(client.recv(4096)), *poses])
    assert asked[0].startswith(igtl.raw("STT_TDATA", "Surgeme", None, struct.pack(">I32s", 0, b"")))
    assert session.messages == 9


@pytest.mark.parametrize(("rate", "noise"), [(20, 0.25), (60, 0.25), (500, 0.1)])
def test_the_running_path_is_not_inflated_by_noise(reaches, rate, noise):
    time, position, path = reaches(rate, noise=noise)
    *_, last = running(time, position)
    assert last["path_length"] == pytest.approx(path, rel=0.04)
    still = np.random.default_rng(0).normal(0, noise, position.shape)
    assert max(figures["path_length"] or 0 for figures in running(time, still)) < 8 * noise


@pytest.mark.parametrize("seconds", [0.5, 1.6, 20])
@pytest.mark.parametrize("fault", ["frozen", "lost"])
def test_the_running_path_skips_a_freeze_and_its_jump(seconds, fault):
    time = np.arange(0, 10 + seconds, 1 / 60)
    hidden = (time > 5) & (time < 5 + seconds)
    position = np.outer(10 * time + 300 * (time > 5), [1, 0, 0])
    position[hidden] = position[hidden.argmax() - 1] if fault == "frozen" else np.nan
    figures = list(running(time, position))
    assert max(own["path_length"] or 0 for own in figures) == pytest.approx(99, abs=2)
    assert figures[-1]["mean_speed"] == pytest.approx(10, rel=0.02)
    assert fault in {own["status"] for own in figures} or seconds < 1


def test_running_figures_are_of_the_tip_on_the_anatomy(igtl, followed):
    time = np.arange(400) / 100
    anatomy = np.outer(50 * time, [0, 1, 0]) + 100
    tool = igtl.track("drill", time, anatomy + np.outer(10 * time, [1, 0, 0]))
    script = [m for pair in zip(tool, igtl.track("bone", time, anatomy), strict=True) for m in pair]
    script = [step for i, m in enumerate(script) for step in ([m] if i % 50 else [0.01, m])]
    _, events = followed(script, settings={"pose": {"reference": "bone", "tip": [0, 0, 100]}})
    assert events("update")[-1]["tools"]["drill"]["mean_speed"] == pytest.approx(10, rel=0.01)


def test_memory_is_flat():
    time = np.arange(12_000) / 100
    sizes = []
    tracemalloc.start()
    for i, _ in enumerate(running(time, np.outer(np.sin(time), [9, 9, 9]))):
        if i in (3000, 11_000):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 100_000  # keeping the poses would take 256,000 bytes or more


def test_one_alert_for_each_excursion_above_the_bias(igtl, followed, value):
    force = np.full(600, 20.0)
    force[100:140:2], force[400] = 26, 29
    script = [igtl.sensor("ati", i / 100, [0, 0, f]) for i, f in enumerate(force)]
    session, events = followed(script, settings={"force_threshold": 5, "force_bias": 0.5})
    assert [(round(e["time"], 2), e["force"]) for e in events("alert")] == [(1, 6), (4, 9)]
    assert [e["peak"] for e in events("alert_end")] == [6, 9]
    figures = events("update")[-1]["tools"]["ati"]
    for metric in ("mean_force", "max_force"):
        assert figures[metric] == pytest.approx(value(session, metric, "ati"))


def test_no_alert_without_a_unit(igtl, followed):
    script = [igtl.sensor("ati", i / 100, [0, 0, 99], unit=0) for i in range(30)]
    session, events = followed(script, settings={"force_threshold": 5})
    assert not events("alert")
    assert "No force alerts" in events("error")[0]["text"]
    assert {row.unit for row in session.rows if row.metric == "max_force"} == {"unknown"}


def test_a_full_disk_keeps_what_came_before(igtl, followed, monkeypatch):
    widen = recorder.Recorder._widen

    class Filling:
        def __init__(self, file):
            self.file = file

        def __getattr__(self, name):
            return getattr(self.file, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def write(self, data):
            if self.file.tell() >= 9000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return self.file.write(data[: 9000 - self.file.tell()])

    def filling(self, channels):
        widen(self, channels)
        self._file = Filling(self._file)

    monkeypatch.setattr(recorder.Recorder, "_widen", filling)
    session, events = followed([b"".join(igtl.line(count=100)), 0.5, *igtl.line(start=1)])
    assert "No space left" in events("error")[0]["text"]
    assert session.recording.read_bytes().endswith(b"\n")
    assert 100 <= len(surgeme.read(session.recording).streams["tool"]) < 300


def test_it_ends_before_the_recording_is_too_large_to_read(igtl, followed, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_TEXT_BYTES", 5000)
    assert followed([*igtl.line(), 0.5])[0].reason == "the recording was full"


def test_a_server_that_sends_no_pose_is_explained(serve, tmp_path):
    with pytest.raises(surgeme.InputError, match="do not start an OpenIGTLink message"):
        follow(serve([b"Welcome to some other service\n" * 5]), wait=0, record=tmp_path)
    assert not list(tmp_path.iterdir())
