"""What a person tells the tracker."""

import cv2
import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.track import transform
from surgeme.vision.hints import Hints
from surgeme.vision.screen import SCREEN_CORNERS, find_screen
from surgeme.vision.tracker import retrack

CORNERS = np.array([[90, 50], [540, 80], [520, 420], [110, 450]], np.float32)


@pytest.fixture(scope="module")
def two_wires(bench):
    """The longer one is followed unless a hint says otherwise."""
    long = bench.advancing(50, start=(-8, 150))
    short = [bench.wire(70 + k, np.cos(k / 7), start=(392, 280), angle=3.2) for k in range(50)]
    pictures = [p - bench.shade(wire) for p, wire in zip(bench.draw(long), short, strict=True)]
    assert bench.errors(bench.track(pictures), long).max() < 1.5
    return pictures, short


@pytest.mark.parametrize("hint", ["region", "entry", "manual"])
def test_each_hint_picks_the_other_wire(bench, two_wires, hint):
    pictures, short = two_wires
    given = {"region": (200, 200, 500, 500), "entry": (375, 290), "manual": {20: short[20][-1] + 1}}
    assert bench.errors(bench.track(pictures, **{hint: given[hint]}), short).max() < 1.5


def test_a_manual_point_turns_a_free_floating_wire_round(bench):
    pieces = [wire[-40:] for wire in bench.advancing(40)]
    for end in (0, -1):
        track = bench.track(bench.draw(pieces), manual={10: tuple(pieces[10][end])})
        assert np.linalg.norm(track.tip - [piece[end] for piece in pieces], axis=1).max() < 2


def test_a_manual_point_steers_its_neighbours_to_a_marker_behind_the_end(bench):
    wires = bench.advancing()
    marked = [wire[:-10] for wire in wires]
    pictures = [
        p - bench.shade(m[-4:], 7.0) for p, m in zip(bench.draw(wires), marked, strict=True)
    ]
    track = bench.track(pictures, manual={30: tuple(marked[30][-1])})
    assert np.flatnonzero(track.manual).tolist() == [30]
    assert bench.errors(track, marked)[26:35].max() < 2.5
    assert np.allclose(track.shape[26:35, -1], track.tip[26:35], atol=1e-3)
    assert bench.errors(track, wires)[:14].max() < 1.5


def test_a_stray_or_hidden_point_changes_only_its_own_frame(bench):
    wires = bench.advancing()
    track = bench.track(bench.draw(wires), manual={20: (300.0, 290.0), 40: None, 999: (1.0, 1.0)})
    assert track.tip[20].tolist() == [300, 290]
    assert track.status[[20, 40]].tolist() == ["manual", "lost"]
    assert np.delete(bench.errors(track, wires), [20, 40]).max() < 1.5


def test_a_manual_point_finds_a_short_wire_that_never_moves(bench):
    wires = [bench.wire(150)[30:]] * 40
    assert (bench.track(bench.draw(wires)).status == "lost").all()
    track = bench.track(bench.draw(wires), manual={0: tuple(wires[0][-1] + 1)})
    assert bench.errors(track, wires).max() < 1.5


def test_an_empty_picture_taken_from_a_little_aside_in_other_light(bench):
    wires = [bench.wire(150)[30:]]
    empty = (0.8 * np.roll(bench.scene, (3, -2), (0, 1))).astype(np.uint8)
    assert bench.errors(bench.track(bench.draw(wires), empty=empty), wires).max() < 1
    assert bench.track([bench.scene], empty=empty).status.tolist() == ["lost"]


def test_an_empty_picture_of_another_scene_is_set_aside(bench):
    wires = bench.advancing(30)
    track = bench.track(bench.draw(wires), empty=bench.scene[::-1, ::-1].astype(np.uint8))
    assert bench.errors(track, wires).max() < 1.5
    assert "was not used" in track.notes[0]


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"region": (900, 0, 50, 50)}, "Check the region"),
        ({"empty": np.zeros((9, 9), np.uint8)}, "size of the video"),
        ({"screen": True}, "No screen"),
        ({"corners": ((0, 0), (99, 99), (99, 0), (0, 99))}, "do not outline"),
    ],
)
def test_hints_that_cannot_be_right(bench, hints, message):
    with pytest.raises(InputError, match=message):
        bench.track([bench.scene], **hints)


def test_retracking_changes_only_its_own_frames(bench, two_wires):
    pictures, short = two_wires
    before, frames = bench.track(pictures), list(bench.frames(pictures))
    after = retrack(before, frames[10:35], 10, Hints(manual={20: tuple(short[20][-1])}))
    assert bench.errors(after, short)[10:35].max() < 1.5
    assert np.flatnonzero(after.manual).tolist() == [20]
    assert np.array_equal(after.tip[35:], before.tip[35:])
    assert np.array_equal(after.tip[:10], before.tip[:10])
    assert not before.manual.any()


@pytest.fixture(scope="module")
def filmed(bench):
    """A monitor with a bezel, before a shaking camera; and the tip on its rectified screen."""
    wires, rng = bench.advancing(40), np.random.default_rng(0)
    own = np.array([[0, 0], [383, 0], [383, 319], [0, 319]], np.float32)
    pictures = []
    for k, picture in enumerate(bench.draw(wires)):
        corners = CORNERS + (k > 0) * (rng.normal(0, 2, 2) + rng.normal(0, 0.5, (4, 2)))
        view = cv2.getPerspectiveTransform(own + 20, corners.astype(np.float32))
        monitor = np.pad(picture, 20, constant_values=25)
        pictures.append(cv2.warpPerspective(monitor, view, (640, 500), borderValue=110))
    rectify = cv2.getPerspectiveTransform(own, np.array(SCREEN_CORNERS, np.float32))
    return pictures, transform(rectify, np.array([wire[-1] for wire in wires]))


def test_the_screen_is_found_inside_its_bezel(bench, filmed):
    assert np.abs(find_screen(next(bench.frames(filmed[0])).grey) - CORNERS).max() < 1.2


@pytest.mark.parametrize("hints", [{"screen": True}, {"corners": tuple(map(tuple, CORNERS))}])
def test_a_filmed_monitor_is_rectified(bench, filmed, hints):
    pictures, tips = filmed
    track = bench.track(pictures, **hints)
    assert np.linalg.norm(track.scene_tip - tips, axis=1).max() < 2
    assert track.screen
    assert track.background.shape == (576, 720)
    again = retrack(track, list(bench.frames(pictures))[20:], 20, Hints(**hints))
    assert 0 < np.abs(again.tip - track.tip).max() < 1
