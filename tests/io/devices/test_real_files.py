"""Real devices' files, against what their sources and plain arithmetic say."""

import numpy as np
import pytest

import surgeme
from surgeme.core.errors import InputError
from surgeme.core.settings.source import Source
from surgeme.io.formats import read_recording
from surgeme.io.labels import read_labels

WRENCH = {name: i for i, name in enumerate(["time", "fx", "fy", "fz", "mx", "my", "mz"], 1)}


@pytest.mark.parametrize(
    ("name", "valid", "samples", "duration"),
    [
        ("ndi/OT_19_09_Circle100.tsv", {"port_1": 120}, 120, 357 / 60),
        ("ndi/dynamic_OT_04_09_2013.tsv", {"port_1": 400}, 400, 1197 / 60),
        (
            "ndi/EM_19_09_Circle100.tsv",
            {"port_10": 241, "port_11": 239, "port_12": 242},
            242,
            6.025,
        ),
        ("ndi/Aurora_60.csv", {"port_10": 600}, 600, (81238 - 16030) / 320),
        ("ndi/NDI_test2.csv", {"port_1": 440, "port_2": 440}, 440, 255.95),
        ("ati/netft-excerpt.csv", {"force": 25}, 25, 0.24),
        (
            "plus/NwirePhantomFreehand.igs.nrrd",
            {"ProbeToTracker": 97, "ReferenceToTracker": 97, "StylusToTracker": 0},
            97,
            10.155,
        ),
        (
            "plus/SlidingProbeTrackingData.igs.mha",
            {"NeedleToTracker": 85, "ProbeToTracker": 85, "ReferenceToTracker": 85},
            85,
            17.097,
        ),
        (
            "plus/TransformInterpolationTest.igs.mha",
            {"ProbeToTracker": 499, "ReferenceToTracker": 499},
            500,
            10.072,
        ),
        ("trackers/catheter-tip.csv", {"tool": 1920}, 1920, 127.92),
        ("trackers/polhemus-logger.csv", {"loc1": 2576, "loc2": 2576}, 2576, 7.145),
    ],
)
def test_samples_and_clocks(data, either_parser, name, valid, samples, duration):
    streams = read_recording(data / "devices" / name).streams
    assert {tool: stream.valid.sum() for tool, stream in streams.items()} == valid
    for stream in streams.values():
        assert (len(stream), stream.duration) == (samples, pytest.approx(duration, abs=1e-3))


def test_a_file_with_no_pose_says_why(data):
    with pytest.raises(InputError, match=r"no valid sample.*Too Few Markers"):
        read_recording(data / "devices/ndi/OT_04_09_2013_005.tsv")


def test_newtons_are_not_divided_by_the_counts(data):
    stream = read_recording(data / "devices/ati/netft-excerpt.csv").streams["force"]
    assert stream.channels["force"][0].tolist() == [-0.012386, 0.040364, 0.038235]


@pytest.mark.parametrize(
    ("name", "unit", "rows", "fx"),
    [
        ("test500g2", "lbf", 705, 0.02996251 * 4.448222),
        ("log_20230728_100Hz", "N", 1030, 0.1250264),
    ],
)
def test_a_labs_force_log_with_a_mapping(data, name, unit, rows, fx):
    source = Source(columns=WRENCH, units={"force": unit})
    (stream,) = read_recording(data / f"devices/ati/{name}.csv", source).streams.values()
    assert (len(stream), stream.channels["force"][0, 0]) == (rows, pytest.approx(fx, rel=1e-5))


def test_perk_tutors_own_results(data):
    path = data / "devices/perk-tutor/TransformBuffer_Lumbar_Anonymous.xml"
    values = surgeme.measure(path, smoothing="none").set_index(["tool", "metric"])["value"]
    assert values["ProbeToRAS", "duration"] == pytest.approx(47.831, abs=1e-3)
    assert values["ProbeToRAS", "path_length"] == pytest.approx(1271.15, abs=0.01)


def test_a_calibration_and_the_reference_are_no_tools(data):
    recording = read_recording(data / "devices/plus/NwirePhantomFreehandCropped.igs.mha")
    assert list(recording.tools) == ["ProbeToTracker", "StylusToTracker"]


def test_points_tracked_in_video(data):
    streams = read_recording(data / "devices/trackers/kinovea.txt").streams
    assert [len(stream) for stream in streams.values()] == [100] * 5
    assert streams["métatarses"].channels["position"][0].tolist() == [77.2, -21.97]
    path = data / "devices/trackers/deeplabcut.csv"
    with pytest.raises(InputError, match="--rate"):
        read_recording(path)
    likelihoods = np.loadtxt(path, delimiter=",", skiprows=3)[:, 3::3]
    streams = read_recording(path, Source(rate=25)).streams
    assert [s.valid.sum() for s in streams.values()] == (likelihoods >= 0.6).sum(axis=0).tolist()


def test_boris_exports(data):
    paired = read_labels(data / "devices/annotations/boris-tabular.csv")
    assert [s[:2] for s in paired] == [(3.3, 7.75), (9.9, 16.2), (18.35, 24.475), (38.425, 46.1)]
    path = data / "devices/annotations/boris-aggregated.tsv"
    assert len(read_labels(path)) == 18
    assert [s[:3] for s in read_labels(path, "subject2")][:2] == [
        (286.215, 292.065, "s"),
        (314.49, 314.49, "p"),
    ]
