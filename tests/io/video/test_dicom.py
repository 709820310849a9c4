from pathlib import Path

import gdcm
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

import surgeme
from surgeme.core.errors import InputError
from surgeme.io.video import is_video, open_video
from surgeme.io.video.seek import FrameReader
from surgeme.simulate.guidewire import SimulatedWire

COUNT = 6


def run_of(bits=8):
    """A dark bar that moves ten pixels a frame, in a narrow part of the range."""
    frames = np.full((COUNT, 48, 80), 2**bits * 5 // 8, np.uint8 if bits == 8 else np.uint16)
    for n, frame in enumerate(frames):
        frame[10:30, 10 + 10 * n : 13 + 10 * n] -= 2**bits // 4 if bits == 8 else 2**bits // 64
    return frames


def save(path, frames, bits=8, photometric="MONOCHROME2", syntax=None, **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID = uid.XRayAngiographicImageStorage
    data.PatientName, data.PatientID = "Private^Name", "PRIVATE-ID"
    data.set_pixel_data(frames, photometric, bits)
    for keyword, value in ({"FrameTime": 40} | tags).items():
        setattr(data, keyword, value)
    if syntax == uid.RLELossless:
        data.compress(syntax)
    elif syntax:
        data.file_meta.TransferSyntaxUID = syntax
    data.save_as(path, enforce_file_format=True)
    return path


def recompress(path, syntax):
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()


def bar(picture):
    row = picture.reshape(48, picture.shape[1], -1)[20, :, 0].astype(float)
    assert np.ptp(row) > 40
    return np.flatnonzero(row < (row.min() + row.max()) / 2).mean()


def assert_bars(video, count=COUNT):
    assert [bar(frame.grey) for frame in video] == [11 + 10 * n for n in range(count)]


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_any_depth_shows_the_wire_dark_and_clear(tmp_path, bits, photometric):
    frames = run_of(bits) if photometric == "MONOCHROME2" else 2**bits - 1 - run_of(bits)
    path = save(tmp_path / "IM0001", frames, bits, photometric)
    assert is_video(path)
    assert_bars(open_video(path))


def test_signed_values_and_colour(tmp_path):
    assert_bars(open_video(save(tmp_path / "a", run_of(12).astype(np.int16) - 2550, 16)))
    video = open_video(save(tmp_path / "b", np.stack([run_of()] * 3, axis=-1), 8, "RGB"))
    assert_bars(video)
    assert next(video.pictures())[1].shape == (48, 80, 3)


def test_a_palette_is_applied(tmp_path):
    table = (65535 - 257 * np.arange(256)).astype("<u2").tobytes()
    tags = {f"{c}PaletteColorLookupTableData": table for c in ("Red", "Green", "Blue")}
    tags["RedPaletteColorLookupTableDescriptor"] = [256, 0, 16]
    assert_bars(open_video(save(tmp_path / "a", 255 - run_of(), 8, "PALETTE COLOR", **tags)))


@pytest.mark.parametrize(
    "syntax", [uid.RLELossless, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_other_encodings(tmp_path, syntax):
    assert_bars(open_video(save(tmp_path / "a", run_of(12), 12, syntax=syntax)))


@pytest.mark.parametrize(
    ("syntax", "bits"),
    [
        ("JPEGBaselineProcess1", 8),
        ("JPEGLosslessProcess14_1", 12),
        ("JPEGLSLossless", 16),
        ("JPEG2000Lossless", 12),
    ],
)
def test_jpeg_compression(tmp_path, syntax, bits):
    path = save(tmp_path / "a", run_of(bits), bits)
    recompress(path, syntax)
    video = open_video(path)
    assert_bars(video)
    with FrameReader(video) as reader:
        assert [bar(reader.picture(n)) for n in (4, 1)] == [51, 21]


def group(name, **tags):
    holder, item = Dataset(), Dataset()
    item.update(tags)
    setattr(holder, name, [item])
    return holder


UNEVEN = [0, 0.1, 0.15, 0.4, 0.5, 0.9]
STAMPS = [
    group("FrameContentSequence", FrameAcquisitionDateTime=f"20240101120000.{int(t * 1000):03}")
    for t in UNEVEN
]


@pytest.mark.parametrize(
    ("tags", "times"),
    [
        ({"FrameTime": "66.6667", "CineRate": 30}, np.arange(COUNT) / 15),
        ({"FrameTimeVector": [0, 100, 50, 250, 100, 400]}, UNEVEN),
        ({"FrameTimeVector": [100, 50, 250, 100, 400]}, UNEVEN),
        ({"FrameTime": None, "CineRate": 10}, np.arange(COUNT) / 10),
        ({"FrameTime": None, "PerFrameFunctionalGroupsSequence": STAMPS}, UNEVEN),
    ],
)
def test_frame_times(tmp_path, tags, times):
    video = open_video(save(tmp_path / "a", run_of(), **tags))
    np.testing.assert_allclose([frame.time for frame in video], times, atol=1e-5)


def test_a_rate_is_never_guessed(tmp_path):
    path = save(tmp_path / "a", run_of(), FrameTime=0, RecommendedDisplayFrameRate=30)
    with pytest.raises(InputError, match=r"replay it at 30.*--fps"):
        open_video(path)
    assert list(open_video(path, 7.5))[3].time == 0.4
    assert len(list(open_video(save(tmp_path / "b", run_of()[0], FrameTime=None)))) == 1


MEASURES = [group("PixelMeasuresSequence", PixelSpacing=[0.4, 0.4])]
DETECTOR = {"ImagerPixelSpacing": [0.3, 0.3]}


@pytest.mark.parametrize(
    ("tags", "size", "width"),
    [
        ({}, None, 80),
        ({"PixelSpacing": [0, 0]}, None, 80),
        ({"PixelSpacing": [0.2, 0.2]} | DETECTOR, 0.2, 80),
        ({"PixelSpacing": [0.2, 0.4]}, 0.2, 160),
        ({"PixelAspectRatio": [2, 3]}, None, 120),
        ({"SharedFunctionalGroupsSequence": MEASURES}, 0.4, 80),
        (DETECTOR, 0.3, 80),
        (DETECTOR | {"DistanceSourceToDetector": 1200, "DistanceSourceToPatient": 800}, 0.2, 80),
    ],
)
def test_pixel_size_and_shape(tmp_path, tags, size, width):
    video = open_video(save(tmp_path / "a", run_of(), **tags))
    assert (video.pixel_size, video.size) == (pytest.approx(size), (width, 48))
    assert bar(next(iter(video)).grey) == pytest.approx(11.5 * width / 80 - 0.5, abs=0.5)
    assert bool(video.notes) == ("ImagerPixelSpacing" in tags and "PixelSpacing" not in tags)


@pytest.mark.parametrize("syntax", [None, uid.RLELossless])
def test_a_truncated_file_keeps_its_whole_frames(tmp_path, syntax):
    path = save(tmp_path / "a", run_of(), syntax=syntax)
    path.write_bytes(path.read_bytes()[:-100])
    video = open_video(path)
    assert_bars(video, COUNT - 1)
    assert "truncated" in video.notes[0]


def test_a_damaged_header_is_refused_without_quoting_it(tmp_path):
    path = save(tmp_path / "a", run_of())
    raw = path.read_bytes()
    path.write_bytes(raw[: raw.index(b"PRIVATE-ID") + 5])
    with pytest.raises(InputError, match="DICOM") as error:
        open_video(path)
    assert "private" not in str(error.value).replace(str(path), "").casefold()


def test_nothing_of_the_patient_reaches_the_outputs(tmp_path, run):
    path = save(tmp_path / "a.dcm", run_of(), BurnedInAnnotation="YES")
    out, overlay = tmp_path / "t.csv", tmp_path / "o.mp4"
    result = run("track", path, "--out", out, "--overlay", overlay, "--tip", "11,10",
                 "--method", "ncc", "--json")  # fmt: skip
    assert result.exit_code == 0 and "in its pixels" in result.stdout
    for text in (result.output.encode(), out.read_bytes(), overlay.read_bytes()):
        assert b"Private^" not in text and b"PRIVATE-ID" not in text


def test_lossy_jpeg_of_twelve_bits_matches_its_twin():
    """Two encodings of one scan, from the files that pydicom ships."""
    folder = Path(pydicom.__file__).parent / "data" / "test_files"
    lossy, other = (
        next(iter(open_video(folder / f))).grey for f in ("JPGExtended.dcm", "JPEG2000.dcm")
    )
    assert np.corrcoef(lossy.ravel(), other.ravel())[0, 1] > 0.95


def test_a_run_is_measured_in_millimetres(tmp_path):
    clip = SimulatedWire(seed=1, skill=1, collisions=0, target="left_subclavian", fps=15)
    frames = 4095 - 12 * np.array([frame.grey for frame in clip], np.uint16)
    path = save(
        tmp_path / "run", frames, 12, "MONOCHROME1", FrameTime=66.667, PixelSpacing=[0.5, 0.5]
    )
    found = surgeme.measure(path).set_index("metric")
    true = 0.5 * np.linalg.norm(np.diff(clip.truth.tip, axis=0), axis=1).sum()
    assert (found.value["path_length"], found.unit["path_length"]) == (
        pytest.approx(true, rel=0.02),
        "mm",
    )
    assert found.value["duration"] == pytest.approx(clip.time[-1], abs=0.01)
