import random
import struct
from itertools import pairwise

import numpy as np
import pyigtl
import pytest

from surgeme.live.events import Reporter
from surgeme.live.igtl.framing import TICKS, Fault, Framer, Message, pack
from surgeme.live.igtl.units import field_of, unit_of
from surgeme.live.intake import Intake

QUARTER_TURN = [0.5**0.5, 0, 0, 0.5**0.5]
IDENTITY = struct.pack(">12f", 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)


def framed(*chunks):
    framer = Framer()
    return [*(m for chunk in chunks for m in framer.feed(chunk)), *framer.close()]


def read(*messages, **units):
    report = Reporter(None)
    intake = Intake(report, units, {})
    batch = intake.take((0.0, message) for message in framed(*messages))
    return [*batch, *intake.rest()], " ".join(report.said)


@pytest.mark.parametrize("version", [1, 2])
def test_a_transform_of_pyigtl_is_read(version):
    turn = np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    theirs = pyigtl.TransformMessage(turn, timestamp=1000.25, device_name="Stylus")
    theirs.header_version, theirs.metadata = version, {"a": "b"} if version == 2 else {}
    (message,) = framed(theirs.pack())
    assert message.stamp / TICKS == pytest.approx(1000.25, abs=1e-8)
    assert message.metadata == theirs.metadata
    (reading,), _ = read(theirs.pack())
    assert reading.channels == {"position": [1, 2, 3], "orientation": pytest.approx(QUARTER_TURN)}


def test_our_bytes_are_those_of_pyigtl(igtl):
    ours = Message("TRANSFORM", "a", 1_700_000_000 * TICKS + TICKS // 2, igtl.matrix([1, 2, 3]), {})
    assert pack(ours) == igtl.transform("a", 0.5, [1, 2, 3])
    assert pack(ours._replace(metadata={"k": "v"})) == igtl.transform(
        "a", 0.5, [1, 2, 3], {"k": "v"}
    )


@pytest.mark.parametrize("count", [3, 6, 7])
def test_a_position_has_its_scalar_last_or_not_at_all(igtl, count):
    values = [1, 2, 3, 0, 0, 0.5**0.5, 0.5**0.5][:count]
    (reading,), _ = read(igtl.raw("POSITION", "a", 0, struct.pack(f">{count}f", *values)))
    assert list(reading.channels["position"]) == [1, 2, 3]
    assert reading.channels.get("orientation") == (
        pytest.approx(QUARTER_TURN) if count > 3 else None
    )


def test_tdata_as_plus_sends_it(igtl):
    names = ["NeedleHolderTipToReference", "NeedleHolderTipToRefinery", "Tip"]
    content = b"".join(
        struct.pack(">20sBB", name.encode(), kind, 0) + igtl.matrix([1, 2, 3])
        for name, kind in zip(names, (2, 2, 3), strict=True)
    )
    metadata = {f"{name}Index": str(i) for i, name in enumerate(names)}
    metadata |= {f"{names[0]}Status": "OK", f"{names[1]}Status": "OUT_OF_VIEW"}
    (seen, hidden, tip), _ = read(igtl.raw("TDATA", "TDATA_3Elem", 0, content, metadata))
    assert [seen.tool, hidden.tool, tip.tool] == names
    assert seen.channels["position"] == [1, 2, 3]
    assert np.isnan(hidden.channels["position"]).all()
    assert list(tip.channels) == ["position"]


@pytest.mark.parametrize("status", [{"TransformStatus": "MISSING"}, {"TransformValid": "0"}])
def test_a_status_makes_a_gap_and_a_long_name_is_whole(igtl, status):
    name = "NeedleHolderTipToReference"
    (reading,), _ = read(igtl.transform(name, 0, [1, 2, 3], {"IGTL_DEVICE_NAME": name, **status}))
    assert reading.tool == name
    assert np.isnan(reading.channels["position"]).all()


@pytest.mark.parametrize(("x", "lost"), [(300, True), (0.5, False)])
def test_the_identity_is_a_pose_only_beside_the_origin(igtl, x, lost):
    blanks = [igtl.raw("TRANSFORM", "a", t, IDENTITY) for t in (0, 0.2)]
    batch, _ = read(blanks[0], igtl.transform("a", 0.1, [x, 0, 0]), blanks[1])
    assert [np.isnan(r.channels["position"][0]) for r in batch] == [lost, False, lost]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (0x02C4 << 48, (1, "N")),
        (0xB2C4 << 48, (1e-3, "N")),
        (0x02C411 << 40, (1, "N·m")),
        (0xB044B1 << 40, (1e-3, "N·m")),
        (0x3084110F8 << 28, (1, "N")),  # kg·m/s²
        (0x00443E << 40, (1, "unknown")),  # m/s², as in the reference library's own test
        (0, (1, "unknown")),
    ],
)
def test_unit_fields(field, expected):
    assert unit_of(field) == pytest.approx(expected)
    assert unit_of(field_of(expected[1])) == (1, expected[1])


def test_no_unit_is_guessed(igtl):
    (reading,), said = read(igtl.sensor("ati", 0, [1, 2, 3], unit=0))
    assert reading.units == {"force": "unknown"}
    assert "--force-unit" in said
    (reading,), _ = read(igtl.sensor("ati", 0, [1000, 0, 0], unit=0), force="mN")
    assert (reading.channels["force"], reading.units["force"]) == ([1, 0, 0], "N")
    (reading,), _ = read(igtl.sensor("ati", 0, [1, 2, 3, 4, 5, 6]), force="lbf")
    assert reading.channels == {"force": [1, 2, 3], "torque": [4, 5, 6]}
    assert reading.units == {"force": "N", "torque": "unknown"}
    (reading,), _ = read(igtl.sensor("imu", 0, [1, 2, 3], unit=0x00443E << 40))
    assert list(reading.channels) == ["sensor"]


def test_forces_in_unlike_units_are_kept_apart(igtl):
    batch, said = read(igtl.sensor("a", 0, [1, 2, 3]), igtl.sensor("b", 0, [1, 2, 3], unit=0))
    assert [list(reading.channels) for reading in batch] == [["force"], ["other_force"]]
    assert "not measured" in said


def test_other_messages_are_skipped_however_the_bytes_are_cut(igtl):
    image = pyigtl.ImageMessage(np.zeros((1, 300, 300), np.uint8), device_name="US").pack()
    others = [image, pyigtl.StringMessage("hi").pack(), igtl.raw("STATUS", "", None, bytes(31))]
    data = b"".join(pose + other for pose, other in zip(igtl.line(count=3), others, strict=True))
    for size in (1, 57, 4096):
        batch, said = read(*(data[i : i + size] for i in range(0, len(data), size)))
        assert len(batch) == 3
        assert "left out" not in said


def sized(message, size):
    return message[:42] + struct.pack(">Q", size) + message[50:]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda m: m[:-1] + b"\1", "checksum"),
        (lambda m: m[:50] + bytes(8) + m[58:], "checksum"),
        (lambda m: m[:80], "checksum"),
        (lambda m: sized(m, 2**63), "too large"),
        (lambda m: sized(m.replace(b"TRANSFORM", b"IMAGE\0\0\0\0"), 2**40), "too large"),
        (lambda m: sized(m, 60_000), "middle of a message"),
        (lambda m: b"\0\7" + m[2:], "header version 1 or 2"),
        (lambda m: b"\0\2" + m[2:], "extended header"),
        (lambda m: b"HTTP/1.1 400 Bad Request\r\n" * 9, "Check the port"),
        (lambda m: m.replace(b"TRANSFORM", b"TDATA\0\0\0\0"), "48 bytes"),
    ],
)
def test_damage_is_named_and_costs_one_message(igtl, damage, words):
    messages = igtl.line(count=9)
    messages[4] = damage(messages[4])
    batch, said = read(b"".join(messages))
    assert words in said
    assert [round(100 * reading.time) for reading in batch] == [0, 1, 2, 3, 5, 6, 7, 8]


def test_a_sender_may_give_no_checksums(igtl):
    assert len(read(*(m[:50] + bytes(8) + m[58:] for m in igtl.line(count=3)))[0]) == 3


@pytest.mark.parametrize("seed", range(5))
def test_fuzzed_bytes_never_cost_a_whole_message(igtl, seed):
    rng = random.Random(seed)
    messages = igtl.track("a", np.arange(300) / 100, np.full((300, 3), 50.1))
    intact = set(range(0, 300, 2))
    for i in range(1, 300, 2):
        at, junk = rng.randrange(106), rng.randbytes(rng.randrange(9))
        messages[i] = messages[i][:at] + junk + messages[i][at + rng.randrange(9) :]
    data = b"".join(messages)
    cuts = [0, *sorted(rng.sample(range(len(data)), 100)), None]
    found = framed(*(data[a:b] for a, b in pairwise(cuts)))
    stamps = {round((m.stamp / TICKS - 1.7e9) * 100) for m in found if not isinstance(m, Fault)}
    assert intact <= stamps
    assert sum(isinstance(m, Fault) for m in found) > 100


@pytest.mark.parametrize("seed", range(5))
def test_fuzzed_contents_leave_a_readable_recording(igtl, followed, value, seed):
    rng = random.Random(seed)
    names = ["", "a", 'b,"\n', "=1+1", "a.x", "a.time", "a.force", "c.position", "c.orientation"]
    names += ["d.valid", "a.gripper", "é", "d.left_x", "d.torque", "e.shape", "e.wall_distance"]
    keys = ["SurgemeUnit", "SurgemeAxes", "TransformStatus", "aIndex"]
    script = []
    for good in igtl.line():
        kind, count = rng.choice(["TRANSFORM", "TDATA", "POSITION", "SENSOR"]), rng.randrange(8)
        size = {"TRANSFORM": 48, "TDATA": 70, "POSITION": rng.choice([12, 24, 28])}.get(kind)
        content = rng.randbytes(size or 8 * count)
        if kind == "SENSOR":
            content = (
                struct.pack(">BBQ", count, 0, rng.choice([0, 0x02C4 << 48, 2**64 - 1])) + content
            )
        if kind == "TDATA":
            content = struct.pack("20s", rng.choice(names).encode()) + content[20:]
        metadata = rng.choice([None, {rng.choice(keys): rng.choice(["2", "px", "0", "a,b"])}])
        seconds = rng.choice([None, rng.random(), rng.uniform(-1e9, 1e9)])
        script += [
            good,
            igtl.raw(kind, rng.choice(names), seconds, content[rng.random() < 0.1 :], metadata),
        ]
    session, _ = followed(script)
    assert value(session, "mean_speed") == pytest.approx(10, rel=0.01)


def test_names_that_were_cut_to_one_are_pointed_out(igtl):
    left, right = (igtl.line(f"NeedleHolderOnTheSide{side}", count=3) for side in "LR")
    assert "shorter names" in read(*(a + b for a, b in zip(left, right, strict=True)))[1]
    assert not read(*left)[1]
