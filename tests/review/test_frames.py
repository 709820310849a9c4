"""The picture and the tip on the screen, read back from its pixels, are those of the frame."""

import base64

import av
import cv2
import numpy as np
import pydicom
import pytest
from pydicom.uid import XRayAngiographicImageStorage, generate_uid

from surgeme.io.study import read_study
from surgeme.io.video.writer import write_video
from surgeme.pipeline.cache import default_cache
from surgeme.pipeline.video import cached_track
from surgeme.simulate.fluoroscopy import frame_number

TIP_COLOUR = (0x66, 0xD1, 0xFF)  # blue, green, red


def uneven_with_b_frames(path, pictures):
    times = np.cumsum(np.random.default_rng(0).choice([0.02, 0.05, 0.11], len(pictures)))
    write_video(path, zip(times - times[0], pictures, strict=True))
    with av.open(path) as file:
        stamps = [packet.pts for packet in file.demux() if packet.size]
    assert stamps != sorted(stamps)


def mpeg2_in_avi(path, pictures):
    with av.open(path, "w") as file:
        stream = file.add_stream("mpeg2video", 25, {"bf": "2", "qmax": "3"})
        stream.cctx.height, stream.cctx.width = pictures[0].shape
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        file.mux(stream.encode())


def dicom(path, pictures):
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = XRayAngiographicImageStorage, generate_uid()
    data.set_pixel_data(np.array(pictures), "MONOCHROME2", 8)
    data.FrameTime = 50
    data.save_as(path, enforce_file_format=True)


@pytest.mark.parametrize(
    ("name", "write"), [("a.mp4", uneven_with_b_frames), ("a.avi", mpeg2_in_avi), ("a.dcm", dicom)]
)
def test_frame_n_on_screen_is_frame_n_of_the_track(name, write, tmp_path, wire, serve, visit):
    write(tmp_path / name, [frame.grey for frame in wire])
    (tmp_path / "trials.csv").write_text(f"trial,surgeon,video\na,Ann,{name}\n")
    tab = visit(serve(tmp_path))
    tab.open_trial("a")
    track = cached_track(
        read_study(tmp_path).trials[0], default_cache(tmp_path / "surgeme-results")
    )
    canvas = tab.page.get_by_label("Video", exact=True)
    corner, scale = tab.placing(wire.size)
    to_screen = np.array([[scale, 0, 0], [0, scale, 0]])
    to_screen[:, 2] = corner + scale / 2 - 0.5
    tips_checked = 0

    def check(frame):
        nonlocal tips_checked
        tab.page.get_by_text(f"Frame {frame}", exact=True).wait_for()
        png = base64.b64decode(canvas.evaluate("c => c.toDataURL()").partition(",")[2])
        screen = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)
        picture = cv2.warpAffine(screen, to_screen, wire.size, flags=cv2.WARP_INVERSE_MAP)
        assert frame_number(picture) == frame
        ring = np.argwhere(np.abs(screen.astype(int) - TIP_COLOUR).max(axis=2) < 30)[:, ::-1]
        if len(ring) and np.ptp(ring, axis=0).min() > 16:
            centre = (ring.min(axis=0) + ring.max(axis=0)) / 2
            assert centre == pytest.approx(to_screen @ [*track.tip[frame], 1], abs=1.1)
            tips_checked += 1

    check(0)
    for keys, frame in [
        ("End", 59), ("ArrowLeft", 58), ("Shift+ArrowLeft Shift+ArrowLeft", 38), ("ArrowRight", 39),
        ("ArrowRight", 40), ("ArrowRight", 41), ("Home Shift+ArrowRight ArrowRight", 11),
    ]:  # fmt: skip
        tab.press(keys)
        check(frame)
    tab.press("Space")
    tab.page.locator(".play.playing").wait_for(state="detached")
    check(59)
    assert tips_checked >= 6
