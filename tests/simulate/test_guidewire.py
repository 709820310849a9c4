import numpy as np
import pytest

from surgeme.simulate.fluoroscopy import frame_number
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.simulate.phantom import TARGETS
from surgeme.vision.lumen import sample


def pictures(**options):
    return np.array([frame.grey for frame in SimulatedWire(seconds=0.6, **options)])


def test_a_seed_fixes_the_pixels():
    assert np.array_equal(pictures(seed=3), pictures(seed=3))
    assert not np.array_equal(pictures(seed=3), pictures(seed=4))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(3))
def test_the_wire_reaches_its_target_inside_the_lumen_without_leaping(target, seed):
    clip = SimulatedWire(seed, skill=0, target=target)
    truth, goal = clip.truth, clip.phantom.targets[target].point
    assert clip.phantom.clearance_at(truth.shape).min() > 0
    assert np.linalg.norm(np.diff(truth.tip, axis=0), axis=1).max() < 15
    assert np.linalg.norm(truth.tip[-1] - goal) < 8


@pytest.mark.parametrize("bright", [False, True])
def test_the_tip_is_drawn_at_half_the_contrast_where_the_truth_says(bright):
    clip = SimulatedWire(seconds=2, noise=0, width=6, bright=bright)
    for frame, shape in zip(clip, clip.truth.shape, strict=True):
        change = (frame.grey.astype(float) - clip.background) * (1 if bright else -1)
        assert sample(change, shape[[30, -1]]) == pytest.approx([80, 40], abs=8)


@pytest.mark.parametrize(
    ("entry", "axis", "edge"),
    [("bottom", 1, 320), ("top", 1, 0), ("left", 0, 0), ("right", 0, 320)],
)
def test_the_wire_enters_from_the_side_asked_for(entry, axis, edge):
    clip = SimulatedWire(seconds=0.2, entry=entry)
    assert clip.truth.shape[0, 0, axis] == pytest.approx(edge, abs=1.1)
    assert sample(clip.lumen, clip.truth.shape[0]).all()


def test_a_collision_holds_the_tip_at_the_wall_and_raises_the_force():
    clip = SimulatedWire(collisions=2)
    held = clip.collision_spans.codes(clip.time, ["collision"]) == 0
    assert clip.phantom.clearance_at(clip.truth.tip[held]) == pytest.approx(1.5, abs=0.2)
    peak = clip.force.time[np.linalg.norm(clip.force.channels["force"], axis=1).argmax()]
    assert any(span.start < peak < span.end for span in clip.collision_spans)


def test_novices_take_longer_and_collide_more():
    def totals(skill):
        clips = [SimulatedWire(seed, skill) for seed in range(10)]
        return np.sum([(clip.time[-1], len(clip.collision_spans)) for clip in clips], axis=0)

    assert (totals(0.1) > 1.5 * totals(0.9)).all()


def test_repeats_numbers_and_shake():
    repeated = pictures(repeat=4)
    assert np.array_equal(repeated[4], repeated[7])
    assert not np.array_equal(repeated[3], repeated[4])
    assert [frame_number(picture) for picture in pictures(numbered=True)] == list(range(12))
    shaken, steady = SimulatedWire(seconds=1, shake=2).truth, SimulatedWire(seconds=1).truth
    assert np.abs(shaken.tip - steady.tip).max() > 2
    assert shaken.scene_tip == pytest.approx(steady.tip)


def test_a_wire_returns_into_its_catheter():
    tip = SimulatedWire(catheter=50).truth.tip
    assert tip[-1] == pytest.approx(tip[0])
    assert np.linalg.norm(tip - tip[0], axis=1).max() > 100
