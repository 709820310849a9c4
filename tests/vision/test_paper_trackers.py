import numpy as np
import pytest

from surgeme.core.frames import Frame
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.followers import FOLLOWERS
from surgeme.vision.hints import Hints
from surgeme.vision.paper_trackers import track_tip

CLIP = SimulatedWire(seed=1, skill=1, collisions=0, seconds=2, pace=0.6, noise=1)
FRAMES, TIPS = list(CLIP), CLIP.truth.tip

pytestmark = pytest.mark.parametrize("method", FOLLOWERS)


def errors(track, tips=TIPS):
    return np.linalg.norm(track.tip - tips, axis=1)


def test_a_clear_tip_is_followed_from_one_click(method):
    track = track_tip(FRAMES, Hints(manual={0: tuple(TIPS[0])}), method)
    assert np.linalg.norm(TIPS[-1] - TIPS[0]) > 40
    assert errors(track).max() < 4
    assert track.status[:2].tolist() == ["manual", "tracked"]


def test_a_manual_point_restarts_it_after_a_leap(method):
    rows = [*range(5), *range(34, 40)]
    frames = [Frame(n / 20, np.roll(FRAMES[r].grey, -90 * (n > 4), 1)) for n, r in enumerate(rows)]
    tips = TIPS[rows] - np.outer(np.arange(len(rows)) > 4, [90, 0])
    alone = track_tip(frames, Hints(manual={0: tuple(tips[0])}), method)
    helped = track_tip(frames, Hints(manual={0: tuple(tips[0]), 5: tuple(tips[5])}), method)
    assert not (errors(alone, tips)[5:] < 10).any()
    assert errors(helped, tips).max() < 4


def test_a_frame_marked_hidden_is_lost(method):
    track = track_tip(FRAMES[:8], Hints(manual={0: tuple(TIPS[0]), 3: None}), method)
    assert np.flatnonzero(track.status == "lost").tolist() == [3]


def test_with_no_click_it_starts_from_the_default_trackers_tip(method):
    track = track_tip(FRAMES, Hints(), method)
    assert np.nanmedian(errors(track)) < 4
    assert "default tracker" in track.notes[0]
