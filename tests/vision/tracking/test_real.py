"""Real pictures, whose tips are model-labelled; and the drawn clips that are quick to decode."""

from itertools import islice

import cv2
import numpy as np
import pytest

from surgeme.core.frames import Frame
from surgeme.io.video import open_video
from surgeme.io.video.writer import write_video
from surgeme.vision.hints import Hints
from surgeme.vision.tracker import track_wire


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def tips_in(pictures, **hints):
    return track_wire((Frame(k / 20, p) for k, p in enumerate(pictures)), Hints(**hints)).tip


@pytest.mark.parametrize("left_out", [(), (0, 1), (8, 9), (1, 8), (3, 7)])
@pytest.mark.parametrize("turned", [False, True])
def test_real_frames(data, left_out, turned):
    folder = data / "video/real"
    labels = np.loadtxt(folder / "phantom-camera.tips.csv", delimiter=",", skiprows=1)
    kept = [k for k in range(10) if k not in left_out]
    pictures = [read(folder / f"phantom-camera/{k}.jpg") for k in kept]
    tips = tips_in([255 - p.T for p in pictures])[:, ::-1] if turned else tips_in(pictures)
    errors = [np.hypot(*(tips[kept.index(k)] - tip)) for k, *tip in labels if k in kept]
    assert np.sum(~np.less(errors, 4)) <= 1


@pytest.mark.parametrize(
    ("name", "tip"), [("insert", (1182, 191)), ("insert2", (821, 70)), ("insert3", (709, 89))]
)
def test_real_stills(data, name, tip):
    picture = read(data / f"video/real/flat-aorta/{name}.jpg")
    found = tips_in([picture], empty=read(data / "video/backgrounds/flat.jpg"))
    assert np.linalg.norm(found - tip) < 6


@pytest.mark.parametrize("name", ["camera.png", "xray.png", "flat.jpg"])
def test_real_scenes_without_a_wire(data, name):
    picture = read(data / "video/backgrounds" / name)
    assert np.isnan(tips_in([picture] * 3)).all()
    assert np.isnan(tips_in([picture], empty=picture)).all()


@pytest.mark.parametrize("name", ["camera", "still", "shaky", "covered"])
def test_drawn_clips(data, name):
    clips = data / "video/clips"
    truth = np.loadtxt(clips / f"{name}.truth.csv", delimiter=",", skiprows=1)
    track = track_wire(open_video(clips / f"{name}.mp4"), Hints())
    errors, visible = np.linalg.norm(track.tip - truth[:, 2:4], axis=1), truth[:, 4] > 0
    assert np.mean(errors[visible] <= 3) > 0.99
    assert np.nanmean(errors[visible]) < 0.5
    assert np.sum(errors > 5) <= 3


def test_a_parked_wire_does_not_turn_round(data, tmp_path):
    """For the first 90 of these frames, compression makes the fading shaft look like the tip."""
    clips = data / "video/clips"
    truth = np.loadtxt(clips / "covered.truth.csv", delimiter=",", skiprows=1)[300:, 2:4]
    frames = islice(open_video(clips / "covered.mp4"), 300, None)
    write_video(tmp_path / "a.mp4", frames, quality=28, preset="veryfast")
    errors = np.linalg.norm(track_wire(open_video(tmp_path / "a.mp4"), Hints()).tip - truth, axis=1)
    assert np.nanmax(errors) < 50 and np.mean(errors <= 3) > 0.8
