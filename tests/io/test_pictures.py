import numpy as np
import pytest
from PIL import Image

from surgeme.core.errors import InputError
from surgeme.io.pictures import read_mask, write_picture
from surgeme.io.video import is_video, open_video
from surgeme.io.video.seek import FrameReader

INSIDE = np.zeros((48, 64), bool)
INSIDE[8:24, 16:56] = True


def folder_of(path, names):
    for n, name in enumerate(names):
        write_picture(path / name, np.full((20, 30), 10 * n, np.uint8))
    return path


def shades(video):
    return [round(frame.grey[5, 5] / 10) for frame in video]


@pytest.mark.parametrize("suffix", ["png", "JPG", "tif", "bmp", "pgm"])
def test_a_folder_is_read_in_natural_order(tmp_path, suffix):
    folder_of(tmp_path, [f"Frame {n}.{suffix}" for n in range(1, 13)])
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    (tmp_path / f"._Frame 1.{suffix}").write_bytes(b"\0")
    assert is_video(tmp_path) and is_video(tmp_path / f"Frame 1.{suffix}")
    video = open_video(tmp_path, fps=4)
    assert shades(video) == list(range(12)) and video.notes == []
    assert [frame.time for frame in video] == [n / 4 for n in range(12)]


def test_a_folder_needs_a_rate_and_one_picture_does_not(tmp_path):
    folder_of(tmp_path, ["1.png", "2.png"])
    with pytest.raises(InputError, match="--fps"):
        open_video(tmp_path)
    assert [frame.time for frame in open_video(tmp_path / "2.png")] == [0]


def test_strays_and_gaps_are_named(tmp_path):
    video = open_video(folder_of(tmp_path, ["1.png", "2.png", "4.png", "lumen.png"]), 1)
    assert shades(video) == [0, 1, 2]
    assert "lumen.png" in video.notes[0] and "gaps" in video.notes[1]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no pictures"),
        (["a1.png", "a2.png", "mask1.png", "mask2.png"], "two series"),
        (["1.png", "1.jpg", "2.png"], "two formats"),
    ],
)
def test_a_folder_that_is_not_one_video_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        open_video(folder_of(tmp_path, names), 1)


def test_a_picture_of_another_size_is_named(tmp_path):
    write_picture(folder_of(tmp_path, ["1.png"]) / "2.png", INSIDE)
    with pytest.raises(InputError, match=r"2\.png is 64×48"):
        list(open_video(tmp_path, 1))


def test_damaged_pictures_leave_gaps_in_time(tmp_path):
    folder_of(tmp_path, [f"{n}.png" for n in range(6)])
    for name in ("0.png", "3.png"):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:45])
    video = open_video(tmp_path, 1)
    times = [frame.time for frame in video]
    assert (shades(video), times) == ([1, 2, 4, 5], [0, 1, 3, 4])
    assert "2 of 6" in video.notes[0]
    with FrameReader(video, np.array(times)) as reader:
        assert reader.picture(2)[5, 5, 0] == 40


def test_a_deep_stack_has_one_grey_scale(tmp_path):
    pages = [Image.fromarray(np.where(INSIDE, 1000 + 50 * n, 1400).astype("u2")) for n in range(4)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    frames = np.array([frame.grey for frame in open_video(tmp_path / "a.tif", 5)], int)
    assert np.ptp(frames[:, 0, 0]) == 0 and frames[0, 0, 0] > 200
    np.testing.assert_allclose(np.diff(frames[:, 10, 20]), 28, atol=1)


def test_a_phones_picture_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(INSIDE * np.uint8(255)).convert("RGB").save(tmp_path / "a.jpg", exif=exif)
    upright = np.rot90(INSIDE, -1)
    assert np.array_equal(next(iter(open_video(tmp_path / "a.jpg"))).grey > 128, upright)
    assert np.array_equal(read_mask(tmp_path / "a.jpg"), upright)


def painted(inside, outside):
    return np.where(INSIDE[..., None], inside, outside).astype(np.uint8)


@pytest.mark.parametrize(
    "mask",
    [
        INSIDE,
        INSIDE.astype(np.uint8),
        INSIDE * np.uint16(4095),
        INSIDE * np.arange(1, 5, dtype=np.uint8).repeat(16),
        painted([0, 0, 200], [0, 0, 0]),
        painted([255, 255, 255, 255], [0, 0, 0, 255]),
        painted([0, 0, 0, 255], [255, 255, 255, 0]),
        painted([255, 0, 0, 90], [0, 0, 0, 0]),
    ],
)
def test_masks_as_people_save_them(tmp_path, mask):
    Image.fromarray(mask).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), INSIDE)


def test_what_is_no_mask_is_refused(tmp_path):
    path = tmp_path / "a.png"
    for picture, cause in (
        (np.zeros((9, 9), np.uint8), "one shade"),
        (np.random.default_rng(0).integers(0, 255, (40, 40), np.uint8), "photograph"),
    ):
        write_picture(path, picture)
        with pytest.raises(InputError, match=cause):
            read_mask(path)
    path.write_text("x,y")
    with pytest.raises(InputError, match="not a picture"):
        read_mask(path)
    path.write_bytes(b"P5 9000 9000 255\n")
    with pytest.raises(InputError, match="megapixels"):
        read_mask(path)
