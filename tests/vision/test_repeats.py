from dataclasses import replace

import numpy as np
import pytest

from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.pipeline.trial import summarise
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.repeats import hold_repeats

FINE = SimulatedWire(seed=4, skill=0.3, fps=60, seconds=14, shake=1).truth


def recorded(shown, rate, jitter=0.08):
    """A fluoroscope that shows `shown` pictures a second, recorded at `rate`."""
    time = np.arange(int(FINE.time[-1] * rate)) / rate
    picture, rng = np.floor(time * shown + 1e-6).astype(int), np.random.default_rng(0)
    noise = rng.normal(0, jitter, (len(FINE), 2))[picture]
    noise[1:] += rng.normal(0, jitter, noise[1:].shape) * (np.diff(picture) == 0)[:, None]
    tip = np.column_stack(
        [np.interp(picture / shown, FINE.time, axis) for axis in FINE.scene_tip.T]
    )
    to_scene = FINE.to_scene[: len(time)]
    tip = tip - to_scene[:, :2, 2] + noise
    return replace(
        FINE, time=time, tip=tip, shape=tip[:, None], to_scene=to_scene,
        manual=np.zeros(len(time), bool),
    )  # fmt: skip


def metrics(track, smoothing):
    stream = Stream(track.time, {"position": track.scene_tip.round(3)}, {"position": "px"})
    trial = Trial("t", settings=Settings(smoothing=smoothing))
    return {row.metric: row.value for row in summarise(trial, Recording({"tip": stream})).rows}


@pytest.mark.parametrize("smoothing", ["auto", "none"])
@pytest.mark.parametrize(
    ("shown", "rate"), [(7.5, 30), (15, 30), (15, 60), (15, 29.97), (10, 25), (20, 30), (25, 30)]
)
def test_repeats_inflate_neither_speed_peaks_nor_jerk(shown, rate, smoothing):
    direct = metrics(recorded(shown, shown), smoothing)
    held = hold_repeats(recorded(shown, rate))
    found = metrics(held, smoothing)
    assert float(held.notes[0].split()[3]) == pytest.approx(shown, rel=0.04)
    assert found["speed_peaks"] == pytest.approx(direct["speed_peaks"], abs=2)
    assert found["dimensionless_jerk"] == pytest.approx(direct["dimensionless_jerk"], rel=0.15)
    assert found["path_length"] == pytest.approx(direct["path_length"], rel=0.02)


@pytest.mark.parametrize("jitter", [0, 0.1, 0.5, 1.5])
@pytest.mark.parametrize("rate", [7.5, 30, 60])
def test_a_video_with_no_repeats_is_left_alone(rate, jitter):
    track = recorded(rate, rate, jitter)
    assert hold_repeats(track) is track


def test_lost_and_manual_frames_stay_as_they_are():
    track = recorded(7.5, 30)
    track.tip[101:110], track.manual[202] = np.nan, True
    held = hold_repeats(track)
    assert (held.status == track.status).all()
    assert (held.tip[202] == track.tip[202]).all()
    assert np.nanmax(np.abs(held.tip - track.tip)) < 1
