"""A straight vessel from left to right, whose upper wall is the row y = 20."""

import numpy as np
import pytest

from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.contacts import contact_distance, find_collisions, find_contacts
from surgeme.vision.lumen import distance_map
from surgeme.vision.retractions import find_retractions
from surgeme.vision.wire import Wire

LUMEN = np.zeros((100, 400), dtype=bool)
LUMEN[21:80] = True
DISTANCES = distance_map(LUMEN)
# Poses: the tip's x and y, how far the shaft bows, and the shaft's y.
FREE, TOUCH, PUSH = (200, 50, 0, 50), (200, 22, 0, 50), (200, 22, 15, 50)


def shapes(*poses, rate=20):
    """Half a second from each pose to the next."""
    time = np.arange((len(poses) - 1) * rate // 2 + 1) / rate
    x, y, bow, shaft = (
        np.interp(time * 2, range(len(poses)), column)[:, None] for column in np.array(poses).T
    )
    u = np.linspace(0, 1, 64)
    across = shaft + (y - shaft) * u**8 + bow * np.sin(np.pi * u) ** 2
    return time, np.stack([x * u, across], axis=-1)


def wire_of(time, shape, width=3):
    return Wire.seen(time, shape[:, -1], shape, width)


def collisions(time, shape, **options):
    wire = wire_of(time, shape)
    return find_collisions(wire, DISTANCES, contact_distance(wire), **options)


@pytest.mark.parametrize("rate", [8, 20, 60])
@pytest.mark.parametrize(
    ("poses", "count"),
    [
        ([FREE, TOUCH, PUSH, TOUCH, FREE], 1),
        ([FREE, TOUCH, *[PUSH] * 8, TOUCH, FREE], 1),
        ([FREE, TOUCH, PUSH, TOUCH, PUSH, TOUCH, FREE], 1),
        ([FREE, TOUCH, PUSH, *[TOUCH] * 4, PUSH, TOUCH], 2),
        ([FREE, TOUCH, PUSH, TOUCH, FREE, TOUCH, PUSH, TOUCH], 2),
        ([TOUCH, *[(200, 22, bow, 50) for bow in range(10)]], 1),
        ([FREE, TOUCH, TOUCH, TOUCH, FREE], 0),
        ([FREE, (200, 50, 15, 50), FREE], 0),
        ([FREE, TOUCH, (260, 22, 0, 50), FREE], 0),
    ],
    ids=["push", "long", "wobble", "again", "two_touches", "slow", "rest", "free_bow", "slide"],
)
def test_what_counts_as_a_collision(poses, count, rate):
    assert len(collisions(*shapes(*poses, rate=rate))) == count


def test_a_collision_and_its_contact_last_as_long_as_they_should():
    time, shape = shapes(FREE, TOUCH, TOUCH, PUSH, TOUCH, TOUCH, FREE)
    assert collisions(time, shape)[0][:2] == pytest.approx((1, 2), abs=0.06)
    (contact,) = find_contacts(wire_of(time, shape), DISTANCES, 4)
    assert contact[:2] == pytest.approx((0.5, 2.55))


@pytest.mark.parametrize("hidden", [slice(10, 25), slice(16, 24), slice(18, 32)])
def test_a_cover_neither_hides_nor_doubles_a_collision(hidden):
    time, shape = shapes(FREE, TOUCH, PUSH, TOUCH, FREE)
    shape[hidden] = np.nan
    shape[9, -1] = shape[9, -1] if hidden.start > 10 else TOUCH[:2]
    assert len(collisions(time, shape)) == 1


def test_the_tail_of_a_covered_collision_is_enough_after_a_slow_approach():
    time, shape = shapes(FREE, TOUCH, (200, 22, 7, 50), TOUCH, FREE)
    shape[7:11, :, 1] = shape[10, :, 1] + np.outer([2.9, 1.4, 0.5, 0], np.linspace(0, 1, 64) ** 8)
    shape[11:22] = np.nan
    assert len(find_collisions(wire_of(time, shape), DISTANCES, 6)) == 1


@pytest.mark.parametrize("row", [10, 11, 20, 30])
def test_one_bad_shape_is_no_collision(row):
    time, shape = shapes(FREE, TOUCH, TOUCH, TOUCH, FREE)
    shape[row, 10:40, 1] += 20
    assert not collisions(time, shape)


def test_a_shaft_that_fades_is_no_collision():
    time, shape = shapes(FREE, TOUCH, TOUCH, TOUCH, FREE)
    along = np.linspace(35, 63, 64)
    shape[10:20] = np.column_stack([np.interp(along, range(64), c) for c in shape[15].T])
    assert not collisions(time, shape)


def test_the_strict_rule_wants_the_shaft_clear_of_the_wall():
    clear, along = [TOUCH, PUSH, TOUCH], [(200, 22, 0, 22), (200, 22, 15, 22), (200, 22, 0, 22)]
    assert len(collisions(*shapes(*clear), clear_shaft=True)) == 1
    assert len(collisions(*shapes(*along))) == 1
    assert len(collisions(*shapes(*along), clear_shaft=True)) == 0


def test_retractions_are_pulls_and_not_swings_or_jitter():
    time, shape = shapes(FREE, (260, 50, 0, 50), (220, 50, 0, 50), TOUCH, FREE, (300, 50, 0, 50))
    assert len(find_retractions(wire_of(time, shape))) == 1
    time, shape = shapes(*[FREE, TOUCH, PUSH, FREE] * 20)
    shape += np.random.default_rng(0).normal(0, 1, shape.shape)
    assert not find_retractions(wire_of(time, shape))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options", [{}, {"fps": 30, "repeat": 4}, {"width": 8, "pixel_size": 0.25}], ids=str
)
def test_noisy_simulated_wires_give_their_true_events(seed, options):
    clip = SimulatedWire(seed, skill=0.1, collisions=3, **options)
    jitter = np.random.default_rng(0).normal(0, 0.5, clip.truth.shape.shape)
    shape = clip.truth.shape + jitter[np.arange(len(jitter)) // clip.repeat]
    wire = wire_of(clip.time, shape, clip.width)
    found = find_collisions(wire, distance_map(clip.lumen), contact_distance(wire))
    assert np.array([s[:2] for s in found]) == pytest.approx(
        np.array([s[:2] for s in clip.collision_spans]), abs=0.3
    )
    assert len(find_retractions(wire)) == len(clip.navigation.events("retraction"))
