"""What must hold for every format."""

import contextlib
import random
import subprocess
import sys

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.settings.source import Source
from surgeme.io.formats import FORMATS, read_recording

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
JUNK = [
    b"",
    b",",
    b"\t",
    b"\n",
    b'"',
    b"-",
    b"nan",
    b"inf",
    b"1e999",
    b"0",
    b"\0",
    b"\xff",
    b"=",
    b"<",
]


def check(path, example, truth):
    recording = read_recording(path, Source(**example.source))
    stream = recording.streams[example.tool]
    assert recording.format == example.format
    np.testing.assert_allclose(stream.time - stream.time[0], truth.time, atol=1e-5)
    assert np.flatnonzero(~stream.valid).tolist() == [truth.lost] * example.lost
    units = {"position": example.unit, "force": "N", "torque": "N·m", "orientation": "unknown"}
    for name in stream.channels.keys() & truth.channels:
        found, known = stream.channels[name][stream.valid], truth.channels[name][stream.valid]
        tolerance = 1e-3 if name == "position" else 1e-5
        np.testing.assert_allclose(found, known[:, : found.shape[1]], atol=tolerance)
        assert stream.unit(name) == units[name]


def test_every_format_has_a_sample(truth):
    assert FORMATS.keys() - truth.formats == {"jigsaws"}  # which the real data set tests


def test_the_movement_is_read_back_by_content(example, truth, either_parser):
    check(example.path, example, truth)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(text_example, truth, either_parser, encoding, tmp_path):
    (tmp_path / "saved").write_text(text_example.path.read_text(), encoding, newline="\r\n")
    check(tmp_path / "saved", text_example, truth)


def test_a_tool_is_kept_by_name_and_a_wrong_name_is_refused(example):
    kept = read_recording(example.path, Source(**example.source, keep=[example.tool.upper()]))
    assert list(kept.streams) == [example.tool]
    with pytest.raises(InputError, match="no single tool 'scalpel'"):
        read_recording(example.path, Source(**example.source, keep=["scalpel"]))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "content", [b"", b"Dear reader,\nthis is no log.\n", bytes(range(256)), None]
)
def test_a_forced_format_refuses_other_content(name, content, tmp_path):
    path = tmp_path / "other"
    path.mkdir() if content is None else path.write_bytes(content)
    with pytest.raises(InputError, match="other"):
        read_recording(path, Source(format=name))


def damaged(raw, rng):
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(min(len(raw), rng.choice([400, len(raw)])) + 1)
        raw = raw[:at] + rng.choice(JUNK) + raw[at + rng.choice([0, 1, 1, 5, 60]) :]
    return raw[: rng.randrange(len(raw) + 1)] if rng.random() < 0.2 else raw


def test_a_damaged_file_is_read_soundly_or_refused(example, either_parser, tmp_path):
    rng, source = random.Random(0), Source(**example.source)
    original = example.path if example.path.is_file() else max(example.path.glob("sample*"))
    path = tmp_path / original.name
    for _ in range(4 if example.format == "ros" else 40):
        path.write_bytes(damaged(original.read_bytes(), rng))
        with contextlib.suppress(InputError):
            for stream in read_recording(path, source).streams.values():
                assert np.isfinite(stream.time).all() and (np.diff(stream.time) >= 0).all()
                assert not (np.abs(stream.channels[stream.main]) > 1e19).any()


def test_telling_a_format_imports_nothing_heavy(written):
    code = (
        "import sys; from surgeme.io.formats import detect_format; detect_format(sys.argv[1]);"
        "print(sys.modules.keys() & {'numba', 'rosbags', 'pandas', 'scipy', 'defusedxml'})"
    )
    command = [sys.executable, "-c", code, written("table")]
    assert subprocess.check_output(command, text=True).strip() == "set()"
