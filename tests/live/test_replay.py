import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue
from threading import Event, Thread

import numpy as np
import pyigtl
import pytest

import surgeme
from surgeme import Recording, Segment, Segments, Stream
from surgeme.api.recordings import measurements
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.recogniser import make_recogniser
from surgeme.io.labels import read_labels
from surgeme.live import follow, replay
from surgeme.signals.rotations import from_rotation_vector


@contextmanager
def replaying(source, speed=np.inf, **options):
    ready, stop = Queue(), Event()
    with ThreadPoolExecutor() as pool:
        done = pool.submit(replay, source, 0, speed=speed, on_ready=ready.put, stop=stop, **options)
        try:
            yield ready.get(timeout=30), done
        finally:
            stop.set()
            done.result()


def robot(seed=0):
    """A simulated arm that circles with its gripper open, and then presses with it shut."""
    rng, time = np.random.default_rng(seed), np.arange(600) / 30
    pressing = time // 2.5 % 2
    angle = np.cumsum(1 - pressing) / 10
    circle = 20 * np.column_stack([np.cos(angle), np.sin(angle), angle / 9])
    channels = {
        "position": circle + rng.normal(0, 0.02, circle.shape),
        "orientation": from_rotation_vector(circle / 50),
        "force": np.outer(pressing, [0, 1, 3]) + rng.normal(0, 0.05, circle.shape),
        "gripper": 1 - pressing + rng.normal(0, 0.01, len(time)),
    }
    stream = Stream(time, channels, {"position": "mm", "force": "N", "gripper": "rad"})
    labels = Segments(Segment(2.5 * i, 2.5 * i + 2.5, ("circle", "press")[i % 2]) for i in range(8))
    return Recording({"the_right_hand_of_the_robot": stream}, {"gesture": labels})


@pytest.fixture(scope="module")
def model():
    return make_recogniser(GestureSettings(causal=True, effort="quick")).fit([robot(1), robot(2)])


def assert_alike(session, source, rel):
    ours, theirs = (
        {
            (row.tool, row.metric, row.unit): row.value
            for row in rows
            if row.kind == "all" and row.value is not None
        }
        for rows in (session.rows, measurements(source)[0])
    )
    assert ours == pytest.approx(theirs, rel=rel)


def test_a_replay_gives_the_files_own_figures_and_gestures(model, tmp_path):
    events = []
    with replaying(robot()) as (address, done):
        session = follow(address, model=model, record=tmp_path, on_event=events.append)
        assert (session.reason, done.result(10)) == ("the replay ended", 600)
    assert_alike(session, robot(), 1e-3)
    expected = model.predict(robot())
    for found in (session.gestures, read_labels(session.labels)):
        assert [s.label for s in found] == [s.label for s in expected]
        assert [s.start for s in found] == pytest.approx([s.start for s in expected], abs=1e-4)
    told = [event["gesture"] for event in events if event["event"] == "gesture"]
    assert told == [s.label for s in expected]
    assert told.count("press") >= 4


def test_a_robot_at_rest_is_not_frozen(model):
    source, events = robot(), []
    (stream,) = source.streams.values()
    for values in stream.channels.values():
        values[450:] = values[450]
    with replaying(source) as (address, _):
        session = follow(address, model=model, on_event=events.append)
    statuses = {own["status"] for event in events for own in event.get("tools", {}).values()}
    assert "frozen" not in statuses
    assert [s.label for s in session.gestures] == [s.label for s in model.predict(source)]


def test_a_model_that_does_not_fit_costs_no_recording(model, igtl, followed):
    session, events = followed(igtl.line(count=400), model=model)
    assert "the model needs" in events("error")[0]["text"]
    assert session.messages == 400


def test_jigsaws_keeps_its_hands_and_masters(jigsaws):
    path = jigsaws("Knot_Tying") / "kinematics" / "AllGestures" / "Knot_Tying_E003.txt"
    with replaying(path) as (address, _):
        assert_alike(follow(address), path, 0.02)


@pytest.mark.parametrize("unit", ["px", "unknown"])
def test_flat_tracks_keep_their_unit_and_gaps(reaches, unit, tmp_path):
    time, position, _ = reaches(25, count=2, axes=2)
    position[60:75] = np.nan
    source = Recording({"tip": Stream(time, {"position": position}, {"position": unit})})
    with replaying(source) as (address, _):
        stream = surgeme.read(follow(address, record=tmp_path).recording).streams["tip"]
    assert (stream.unit("position"), list(stream.channels)) == (unit, ["position"])
    np.testing.assert_allclose(stream.channels["position"], position, atol=1e-5)


def test_a_look_at_the_port_does_not_use_up_the_replay():
    with replaying(robot()) as (address, _):
        socket.create_connection(("127.0.0.1", int(address.split(":")[1]))).close()
        assert follow(address, wait=2).messages == 1800


def test_it_can_play_again_for_the_next_client():
    with replaying(robot(), keep_open=True) as (address, _):
        assert follow(address).rows == follow(address).rows


def test_it_keeps_the_pace_and_ends_when_the_client_leaves():
    with replaying(robot(), speed=1) as (address, done):
        assert follow(address, duration=1).reason == "the time was up"
        assert 0 < done.result(10) < 600


def test_pyigtl_reads_a_replay():
    turn = from_rotation_vector(np.array([[0, 0, np.pi / 2]] * 2))
    channels = {"position": np.array([[1.0, 2, 3]] * 2), "orientation": turn}
    source = Recording({"Stylus": Stream(np.array([0.25, 0.5]), channels, {"position": "mm"})})
    with replaying(source) as (address, done):
        client = pyigtl.OpenIGTLinkClient("127.0.0.1", int(address.split(":")[1]))
        done.result(20)
        message = client.wait_for_message("Stylus", timeout=10)
        client.stop()
    expected = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
    np.testing.assert_allclose(message.matrix, expected, atol=1e-6)
    assert message.timestamp % 1 == pytest.approx(0.25, abs=1e-5)
    assert abs(message.timestamp - time.time()) < 600


def test_every_message_of_a_pyigtl_server_is_kept(monkeypatch, value):
    monkeypatch.setattr("signal.signal", lambda *_: None)  # pyigtl takes over Ctrl-C
    server, stop = pyigtl.OpenIGTLinkServer(port=0, local_server=True), Event()

    def send():
        for i in range(1000):
            pose = np.eye(4)
            pose[0, 3] = i / 10
            message = pyigtl.TransformMessage(pose, 1e9 + i / 100, "tool")
            server.send_message(message, wait=i % 50 == 49)  # its queue holds 100

    Thread(target=send, daemon=True).start()
    try:
        session = follow(
            f"127.0.0.1:{server.server_address[1]}", duration=30, stop=stop,
            on_event=lambda event: event.get("messages") == 1000 and stop.set(),
        )  # fmt: skip
    finally:
        server.stop()
    assert session.messages == 1000
    assert value(session, "path_length") == pytest.approx(99.9, rel=1e-3)
