import struct
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.io.video import is_video, open_video
from surgeme.io.video.clock import FrameClock
from surgeme.io.video.seek import FrameReader
from surgeme.io.video.writer import write_video

WIDTH, HEIGHT = 160, 96
H264 = {"g": "12", "bf": "3", "b_strategy": "0", "sc_threshold": "0"}
KINDS = {
    "h264.mp4": ("libx264", H264),
    "h264.mov": ("libx264", H264),
    "h264.mkv": ("libx264", H264),
    "h264.avi": ("libx264", H264),
    "h264.mts": ("libx264", H264),
    "open-gop.mp4": ("libx264", H264 | {"x264-params": "open-gop=1"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2"}),
    "mjpeg.avi": ("mjpeg", {}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
    "mpeg2.ts": ("mpeg2video", {"bf": "2"}),
    "wmv.wmv": ("wmv2", {}),
}


def numbered(count):
    """A drifting texture, under each frame's number in eight black or white blocks."""
    texture = cv2.blur(np.random.default_rng(0).integers(0, 255, (HEIGHT, WIDTH), np.uint8), (3, 3))
    for n in range(count):
        picture = np.roll(texture, n, axis=1)
        picture[:16] = np.repeat((n >> np.arange(8)) & 1, WIDTH // 8) * 255
        yield picture


def number(picture):
    blocks = picture.reshape(HEIGHT, WIDTH, -1)[8, 10::20, 0]
    return int((blocks > 128) @ (1 << np.arange(8)))


def encode(path, pictures, codec="libx264", options=H264, *, stamps=None, prepare=None, pix=None):
    """At 25 Hz, or with `stamps` in milliseconds under a header that still says 25."""
    fast = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", options=fast) as file:
        stream = file.add_stream(codec, rate=25, options=options)
        pictures = list(pictures)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt = pix or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        base = Fraction(1, 25 if stamps is None else 1000)
        stream.cctx.time_base = base
        if prepare:
            prepare(stream)
        for n, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "rgb24")
            limited = {} if codec == "mjpeg" or pix else {"dst_color_range": "MPEG"}
            frame = frame.reformat(format=stream.cctx.pix_fmt, **limited)
            frame.pts, frame.time_base = n if stamps is None else int(stamps[n]), base
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def read(video):
    frames = list(video)
    return np.array([f.time for f in frames]), [number(f.grey) for f in frames]


def spot(picture):
    rows, columns = np.nonzero(picture > 128)
    return columns.mean(), rows.mean()


def marked(x=30, y=20):
    picture = np.zeros((HEIGHT, WIDTH), np.uint8)
    picture[y - 4 : y + 5, x - 4 : x + 5] = 255
    return picture


def assert_seeks_like_iteration(video, only=None):
    times, numbers = read(video)
    order = [len(times) - 1, 0, *np.random.default_rng(1).permutation(only or len(times))[:25]]
    with FrameReader(video, times.round(6), memory=1) as reader:  # nothing is kept ready
        assert [number(reader.picture(n)) for n in order] == [numbers[n] for n in order]


@pytest.mark.parametrize("name", KINDS)
def test_each_container_gives_every_frame_at_its_time(tmp_path, name):
    path = encode(tmp_path / name, numbered(120), *KINDS[name])
    nameless = path.rename(tmp_path / "take: 100%d é")
    assert is_video(nameless)
    video = open_video(nameless)
    times, numbers = read(video)
    assert numbers == list(range(120))
    np.testing.assert_allclose(times, np.arange(120) / 25, atol=1e-6)
    assert (video.size, video.notes, video.patched) == ((WIDTH, HEIGHT), [], [])
    assert_seeks_like_iteration(video)


def test_grey_is_the_decoders_own_plane_and_stays_valid(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", numbered(3)))
    grey = next(iter(video)).grey
    assert not grey.flags.owndata and not grey.flags.writeable
    assert video.levels == (16, 235) and abs(int(grey[8, 10]) - 16) <= 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts"])
def test_a_variable_rate_keeps_each_frames_time(tmp_path, name):
    stamps = 500 + np.cumsum(np.random.default_rng(0).choice([17, 33, 50, 200], 100))
    video = open_video(encode(tmp_path / name, numbered(100), stamps=stamps))
    times, numbers = read(video)
    assert numbers == list(range(100))
    np.testing.assert_allclose(times, (stamps - stamps[0]) / 1000, atol=1e-6)
    assert video.notes == []
    assert_seeks_like_iteration(video)


@pytest.mark.parametrize("claim", [0, 5, 5000])
def test_a_wrong_count_in_the_header_changes_nothing(tmp_path, claim):
    path = encode(tmp_path / "a.avi", numbered(30), "mjpeg", {})
    raw = bytearray(path.read_bytes())
    struct.pack_into("<I", raw, raw.index(b"avih") + 24, claim)
    struct.pack_into("<I", raw, raw.index(b"strh") + 40, claim)
    path.write_bytes(raw)
    times, numbers = read(open_video(path))
    assert numbers == list(range(30)) and times[-1] == pytest.approx(29 / 25)


def test_a_given_rate_overrules_the_file_and_says_so(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", numbered(120)), fps=10)
    np.testing.assert_allclose(read(video)[0], np.arange(120) / 10)
    assert "the file says 25" in video.notes[0]
    assert_seeks_like_iteration(video)


def test_a_stream_with_no_clock_needs_a_rate(tmp_path):
    path = encode(tmp_path / "a.h264", numbered(30))
    with pytest.raises(InputError, match="--fps"):
        open_video(path)
    video = open_video(path, 15)
    assert read(video)[0][-1] == pytest.approx(29 / 15) and video.notes == []
    assert_seeks_like_iteration(video)


@pytest.mark.parametrize("fps", [0, -1, np.nan, np.inf])
def test_a_senseless_rate_is_refused(tmp_path, fps):
    with pytest.raises(InputError, match="above zero"):
        open_video(tmp_path, fps)


@pytest.mark.parametrize(
    ("degrees", "mirror", "expected"),
    [
        (90, False, np.rot90),
        (180, False, lambda p: np.rot90(p, 2)),
        (-90, False, lambda p: np.rot90(p, -1)),
        (0, True, np.fliplr),
        (90, True, lambda p: np.fliplr(np.rot90(p))),
    ],
)
def test_rotation_tags_are_applied(tmp_path, degrees, mirror, expected):
    def tag(stream):
        stream.set_display_rotation(degrees, hflip=mirror)

    video = open_video(encode(tmp_path / "a.mp4", [marked()] * 2, prepare=tag))
    upright = expected(marked())
    assert video.size == upright.shape[::-1]
    assert spot(list(video)[-1].grey) == spot(upright) == spot(next(video.pictures())[1][..., 1])


@pytest.mark.parametrize("aspect", [Fraction(3, 2), Fraction(3, 4)])
def test_pixels_are_made_square_by_changing_the_width(tmp_path, aspect):
    def tag(stream):
        stream.cctx.sample_aspect_ratio = aspect

    video = open_video(encode(tmp_path / "a.mp4", [marked(x=100)], prepare=tag))
    assert video.size == (WIDTH * aspect, HEIGHT)
    assert spot(next(iter(video)).grey) == pytest.approx((100.5 * aspect - 0.5, 20), abs=0.3)


@pytest.mark.parametrize("first", ["top", "bottom"])
@pytest.mark.parametrize("flagged", [True, False])
def test_an_interlaced_frame_shows_its_first_field_alone(tmp_path, first, flagged):
    def woven(n):
        picture, late = marked(x=10 + 24 * n), slice(int(first == "top"), None, 2)
        picture[late] = marked(x=22 + 24 * n)[late]
        return picture

    options = {"crf": "5"} | ({"flags": "+ildct+ilme"} if flagged else {})
    path = tmp_path / "a.mts"
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(width=WIDTH, height=HEIGHT, format="yuv420p", time_base=Fraction(1, 25)),
        graph.add("setfield", f"{first[0]}ff" if flagged else "prog"),
        graph.add("buffersink"),
    ).configure()
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", rate=25, options=options, width=WIDTH, height=HEIGHT)
        for n in range(6):
            frame = av.VideoFrame.from_ndarray(woven(n), "gray").reformat(format="yuv420p")
            frame.pts = n
            graph.vpush(frame)
            file.mux(stream.encode(graph.vpull()))
        file.mux(stream.encode())
    frames = list(open_video(path, interlace="auto" if flagged else first))
    np.testing.assert_allclose([f.time for f in frames], np.arange(6) / 25, atol=1e-6)
    np.testing.assert_allclose([spot(f.grey)[0] for f in frames], 10 + 24 * np.arange(6), atol=0.5)


@pytest.mark.parametrize(
    ("name", "codec", "pix"),
    [
        ("a.mkv", "ffv1", "yuv420p10le"),
        ("a.mkv", "ffv1", "gray16le"),
        ("a.avi", "rawvideo", "bgr24"),
        ("a.avi", "rawvideo", "yuyv422"),
        ("a.avi", "rawvideo", "gray"),
        ("a.mov", "png", "rgb24"),
    ],
)
def test_other_pixel_formats_become_grey(tmp_path, name, codec, pix):
    video = open_video(encode(tmp_path / name, numbered(5), codec, {}, pix=pix))
    assert read(video)[1] == list(range(5))
    assert next(iter(video)).grey.dtype == np.uint8


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.avi", "h264.mts", "mjpeg.avi"])
def test_a_truncated_file_keeps_what_decodes_and_says_so(tmp_path, name):
    path = encode(tmp_path / name, numbered(120), *KINDS[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    video = open_video(path)
    times, numbers = read(video)
    assert 70 < len(numbers) < 100 and numbers[:70] == list(range(70))
    np.testing.assert_allclose(times[:70], np.arange(70) / 25, atol=1e-6)
    assert any("truncated" in note for note in video.notes)
    assert_seeks_like_iteration(video)


@pytest.mark.parametrize("name", ["h264.mp4", "h264.avi", "h264.mts", "mjpeg.avi", "mpeg4.avi"])
def test_frames_after_damage_keep_their_times(tmp_path, name):
    path = encode(tmp_path / name, numbered(120), *KINDS[name])
    raw = bytearray(path.read_bytes())
    with av.open(str(path)) as file:
        start, end = (p.pos + p.size // 2 for p in list(file.demux(video=0))[60:67:6])
    raw[start:end] = np.random.default_rng(0).bytes(end - start)
    path.write_bytes(raw)
    video = open_video(path)
    times, numbers = read(video)
    assert numbers[:40] == list(range(40)) and numbers[-30:] == list(range(90, 120))
    np.testing.assert_allclose(times[-30:], np.arange(90, 120) / 25, atol=1e-6)
    assert any("damaged" in note for note in video.notes)
    assert_seeks_like_iteration(video, [n for n in range(len(times)) if n not in video.patched])


def test_joined_recordings_run_on_and_change_size(tmp_path):
    pictures = list(numbered(120))
    one = encode(tmp_path / "1.ts", pictures[:60]).read_bytes()
    larger = [cv2.resize(p, None, fx=2, fy=2) for p in pictures[60:]]
    (tmp_path / "a.ts").write_bytes(one + encode(tmp_path / "2.ts", larger).read_bytes())
    video = open_video(tmp_path / "a.ts")
    times, numbers = read(video)
    assert numbers == list(range(120))
    np.testing.assert_allclose(times, np.arange(120) / 25, atol=1e-6)
    assert "changes size" in video.notes[0] and "starts again" in video.notes[-1]
    assert_seeks_like_iteration(video)


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([5, 6, 6, 8], [0, 1, 2, 3]),
        ([0, 1, 900, 3, 4], [0, 1, 2, 3, 4]),
        ([0, 1, -900, 3], [0, 1, 2, 3]),
        ([0, 1, 50, 51], [0, 1, 50, 51]),
        ([0, 2, None, None], [0, 2, 4, 6]),
    ],
)
def test_bad_stamps_are_mended_and_pauses_kept(stamps, times):
    assert [time for time, _ in FrameClock(1).timed((s, None) for s in stamps)] == times


def test_an_mp4_cut_before_its_index_is_explained(tmp_path):
    write_video(tmp_path / "a.mp4", enumerate(numbered(30)))
    (tmp_path / "a.mp4").write_bytes((tmp_path / "a.mp4").read_bytes()[:3000])
    with pytest.raises(InputError, match="truncated"):
        open_video(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
)
def test_playlists_are_not_followed(tmp_path, name, text):
    encode(tmp_path / "other.ts", numbered(25))
    (tmp_path / name).write_text(text)
    assert not is_video(tmp_path / name)
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / name)


def test_a_protocol_is_only_a_files_name(tmp_path):
    path = encode(tmp_path / "a.ts", numbered(5))
    with pytest.raises(InputError, match=r"no such file|cannot be read"):
        open_video(f"concat:{path}|{path}")


@pytest.mark.parametrize(("raw", "cause"), [(b"", "empty"), (b"time,x\n0,1\n", "not a video")])
def test_other_files_are_refused(tmp_path, raw, cause):
    (tmp_path / "a.mp4").write_bytes(raw)
    assert not is_video(tmp_path / "a.mp4")
    with pytest.raises(InputError, match=cause):
        open_video(tmp_path / "a.mp4")


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("aac", rate=8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        file.mux([*stream.encode(sound), *stream.encode()])
    with pytest.raises(InputError, match="no pictures"):
        open_video(tmp_path / "a.mp4")


def test_written_video_keeps_times_colour_and_places(tmp_path):
    picture = np.zeros((HEIGHT - 1, WIDTH - 1, 3), np.uint8)
    picture[..., 0] = marked()[:-1, :-1]
    times = [0, 0.05, 0.07, 0.5, 0.55]
    write_video(tmp_path / "a.mp4", [(time, picture) for time in times])
    video = open_video(tmp_path / "a.mp4")
    np.testing.assert_allclose([frame.time for frame in video], times, atol=1e-4)
    with FrameReader(video, np.array(times)) as reader:
        shown = reader.picture(3)
    assert spot(shown[..., 0]) == pytest.approx((30, 20), abs=0.6) and shown[20, 30, 2] < 40
    with pytest.raises(InputError, match=r"\.mp4"):
        write_video(tmp_path / "a.txt", [(0, picture)])


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.avi", "h264.mts"])
def test_with_no_track_a_steady_video_is_still_numbered_exactly(tmp_path, name):
    video = open_video(encode(tmp_path / name, numbered(120), *KINDS[name]))
    with FrameReader(video, memory=1) as reader:
        order = [119, 60, 59, 0, 100, 12, 11]
        assert len(reader) == 120 and [number(reader.picture(n)) for n in order] == order


def test_the_reader_serves_many_threads_within_its_memory(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", numbered(200)))
    order = np.random.default_rng(0).integers(0, 200, 60).tolist()
    with (
        FrameReader(video, read(video)[0], memory=200_000) as reader,
        ThreadPoolExecutor(4) as pool,
    ):
        assert [number(p) for p in pool.map(reader.picture, order)] == order
        reader.wait()
        assert 50_000 < sum(map(len, reader._ready.values())) <= 200_000
        assert reader.jpeg(0)[:2] == b"\xff\xd8"
        with pytest.raises(InputError, match="no frame 200"):
            reader.jpeg(200)


def test_the_track_of_another_video_is_noticed(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", numbered(30)))
    with FrameReader(video, np.arange(60) / 25) as reader:
        with pytest.raises(InputError, match="track it again"):
            reader.jpeg(50)
        assert number(reader.picture(10)) == 10
