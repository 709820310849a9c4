"""The tracker with no hints, on simulated wires."""

import cv2
import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.hints import Hints
from surgeme.vision.repeats import hold_repeats
from surgeme.vision.tracker import DOUBTFUL, track_wire
from surgeme.vision.tracking import watch


def path_length(tips):
    return np.linalg.norm(np.diff(tips, axis=0), axis=1).sum()


@pytest.mark.parametrize(
    "look",
    [
        {"entry": "bottom"},
        {"entry": "left", "bright": True},
        {"entry": "top", "width": 9.0},
        {"entry": "right", "width": 1.5, "contrast": 45, "noise": 3},
        {"catheter": 60.0},
    ],
    ids=str,
)
def test_finds_the_whole_wire_and_its_tip(look):
    clip = SimulatedWire(pace=2, **look)
    track = track_wire(clip, Hints())
    errors = np.linalg.norm(track.tip - clip.truth.tip, axis=1)
    assert errors.max() < 2.5
    assert errors.mean() < 0.5
    assert np.linalg.norm(track.shape - clip.truth.shape, axis=2).mean() < 1
    assert np.median(track.confidence) > DOUBTFUL
    assert np.abs(track.background - clip.background.astype(int)).mean() < 2


def test_shake_and_a_knock_add_nothing_to_the_path(bench):
    wires, rng = bench.advancing(), np.random.default_rng(0)
    shifts = rng.normal(0, 2, (60, 2)) + np.outer(np.arange(60) > 30, [22, -15])
    shifts -= shifts[0]
    pictures = [
        cv2.warpAffine(picture, np.c_[np.eye(2), shift], (384, 320), borderMode=cv2.BORDER_REFLECT)
        for picture, shift in zip(bench.draw(wires), shifts, strict=True)
    ]
    track, tips = bench.track(pictures), np.array([wire[-1] for wire in wires])
    assert np.abs(track.tip - tips - shifts).max() < 1.5
    assert path_length(track.scene_tip) == pytest.approx(path_length(tips), rel=0.02)
    assert path_length(track.tip) > 1.25 * path_length(tips)


def test_changing_light_and_a_passing_shadow(bench):
    wires = bench.advancing()
    pictures = [
        picture
        * (0.85 + 0.2 * np.sin(k / 4))
        * (1 - 0.3 * np.exp(-(((bench.columns - 7 * k) / 80) ** 2)))
        for k, picture in enumerate(bench.draw(wires))
    ]
    assert bench.errors(bench.track(pictures), wires).max() < 1.5


def test_a_shaft_that_fades_out_twice(bench):
    wires = [bench.wire(190 + 3 * k, angle=-0.2 + 0.08 * np.sin(k / 4)) for k in range(35)]
    seen = np.clip((bench.columns - 30) / 25, 0, 1) * (np.abs(bench.columns - 110) > 12)
    track = bench.track([bench.scene - seen * bench.shade(wire) for wire in wires])
    assert bench.errors(track, wires).max() < 1.5
    assert (track.shape[:, 0, 0] < 60).all()


@pytest.mark.parametrize("hook", [3.0, 3.5])
def test_a_j_hook_ends_at_its_tip_and_not_at_its_bend(bench, hook):
    wires = [bench.wire(130 + 4 * k, hook) for k in range(40)]
    assert bench.errors(bench.track(bench.draw(wires)), wires).max() < 2.5


def test_jumps_of_50_px(bench):
    wires = [bench.wire(length) for length in np.repeat([120, 170, 220, 170, 220, 270, 220], 6)]
    assert bench.errors(bench.track(bench.draw(wires)), wires).max() < 1.5


@pytest.mark.parametrize("memory", [watch.MEMORY, 40 * 384 * 320], ids=["held", "left out"])
def test_a_wire_that_is_parked_before_and_after_it_moves(bench, monkeypatch, memory):
    monkeypatch.setattr(watch, "MEMORY", memory)
    moves = bench.advancing(20)
    pictures = bench.draw(moves)
    order = np.r_[np.zeros(200, int), np.arange(20), np.full(300, 19)]
    track = bench.track(pictures[k] for k in order)
    assert bench.errors(track, [moves[k] for k in order]).max() < 1.5


@pytest.mark.parametrize(("level", "edge"), [(30, 1), (250, 1), (None, 6)])
def test_a_covered_tip_is_lost_and_found_again_at_once(bench, level, edge):
    wires = bench.advancing()
    pictures = bench.draw(wires)
    for k in range(30, 40):
        x, y = wires[k][-1]
        cover = np.clip((28 - np.hypot(bench.columns - x, bench.rows - y)) / edge, 0, 1)
        pictures[k] += cover * ((level or bench.scene[int(y), int(x)] + 12) - pictures[k])
    track = bench.track(pictures)
    assert np.flatnonzero(track.status == "lost").tolist() == list(range(30, 40))
    assert not track.confidence[30:40].any()
    assert np.delete(bench.errors(track, wires), np.s_[30:40]).max() < 1.5


def test_a_tip_beyond_the_picture_is_lost(bench):
    wires = [bench.wire(300 + 4 * k, 0.3, bend=0.0) for k in range(50)]
    track, x = bench.track(bench.draw(wires)), np.array([wire[-1, 0] for wire in wires])
    assert bench.errors(track, wires)[x < 375].max() < 1.5
    assert (track.status[x > 384] == "lost").all()


def test_a_switch_of_instrument_is_a_gap(bench):
    first, second = bench.advancing(40), bench.advancing(40, start=(300, -8), angle=1.8)
    track = bench.track(bench.draw(first) + bench.draw(second, 7.0))
    lost = np.flatnonzero(track.status == "lost")
    assert 6 <= len(lost) <= 8
    assert lost[0] < 40 <= lost[-1]
    assert np.delete(bench.errors(track, first + second), lost).max() < 2
    assert "another instrument" in track.notes[0]


def test_the_instrument_that_moves_is_followed_and_not_the_one_parked(bench):
    first, second = (
        bench.advancing(40),
        [bench.wire(60 + 2 * k, start=(-8, 290)) for k in range(60)],
    )
    parked = bench.shade(first[-1])
    track = bench.track(bench.draw(first) + [picture - parked for picture in bench.draw(second)])
    errors = bench.errors(track, first + second)
    assert errors[:35].max() < 1.5
    assert errors[60:].max() < 1.5
    assert (track.status[35:60] == "lost").sum() >= 6


def test_a_cut_to_another_view(bench):
    wires = bench.advancing(50)
    pictures = bench.draw(wires)
    track = bench.track(pictures + [picture[::-1, ::-1] for picture in pictures])
    errors = bench.errors(track, wires + [(383, 319) - wire for wire in wires])
    assert errors[:45].max() < 1.5
    assert errors[65:].max() < 1.5
    assert np.isinf(errors[errors > 1.5]).all()
    assert any("view changes" in note for note in track.notes)


def test_a_video_that_starts_black(bench):
    wires = bench.advancing()
    track = bench.track([0 * bench.scene] * 5 + bench.draw(wires))
    assert (track.status[:5] == "lost").all()
    assert np.linalg.norm(track.tip[5:] - [wire[-1] for wire in wires], axis=1).max() < 1.5


def test_the_beat_of_a_slow_noisy_fluoroscope_survives():
    clip = SimulatedWire(fps=30, repeat=4, contrast=35, noise=5)
    tips = hold_repeats(track_wire(clip, Hints())).tip
    moved = np.flatnonzero(np.diff(tips, axis=0).any(axis=1)) + 1
    assert np.mean(moved % 4 == 0) > 0.9


@pytest.mark.parametrize("trouble", [{}, {"shake": 2.0, "noise": 6.0}], ids=str)
def test_no_wire_gives_no_track(trouble):
    track = track_wire(SimulatedWire(contrast=0, seconds=3, **trouble), Hints())
    assert (track.status == "lost").all()
    assert np.isnan(track.width)


def test_a_wire_that_never_moves_is_found_but_doubted(bench):
    wires = [bench.wire(230, start=(330, 328), angle=-1.5)] * 5
    track = bench.track(bench.draw(wires))
    assert bench.errors(track, wires).max() < 1.5
    assert track.confidence.max() < DOUBTFUL
    assert "Nothing moves" in track.notes[0]


@pytest.mark.parametrize("shape", [(16, 16), (17, 300), (121, 75)])
@pytest.mark.parametrize("spread", [1, 256])
def test_blank_or_random_frames_of_any_size(shape, spread):
    pictures = np.random.default_rng(0).integers(spread, size=(20, *shape), dtype=np.uint8)
    track = track_wire((Frame(k / 20, grey) for k, grey in enumerate(pictures)), Hints())
    assert (track.status == "lost").all()


def test_no_frames():
    with pytest.raises(InputError, match="no frames"):
        track_wire([], Hints())


@pytest.mark.parametrize("width", [3.0, 14.0])
def test_on_a_blank_scene_the_wire_is_not_taken_for_the_camera(bench, width):
    wires = [bench.wire(330 - 3 * k, 0.5, angle=-0.1 - k / 200) for k in range(40)]
    track = bench.track([180 - bench.shade(wire, width) for wire in wires])
    assert bench.errors(track, wires).max() < 2
    assert np.allclose(track.to_scene, np.eye(3))


def test_shake_over_nothing_but_fine_lines(bench):
    wires, shifts = bench.advancing(30), np.random.default_rng(0).integers(-3, 4, (30, 2))
    paper = 200 - 40.0 * ((bench.rows % 37 < 2) | (bench.columns % 31 < 2))
    pictures = [
        np.roll(paper - bench.shade(w), s, (1, 0)) for w, s in zip(wires, shifts, strict=True)
    ]
    tips = bench.track(pictures).scene_tip - shifts[0]
    assert np.abs(tips - [wire[-1] for wire in wires]).max() < 1.5
