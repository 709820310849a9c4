"""An arc of a circle that grows, shrinks and grows again, in the middle of a ring-shaped vessel."""

import numpy as np
import pytest

from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.pipeline.anatomy import add_anatomy
from surgeme.pipeline.trial import summarise

RADIUS, HALF_WIDTH = 100, 12
RING = np.abs(np.hypot(*(np.mgrid[:240, :240] - 120)) - RADIUS) < HALF_WIDTH
TIME = np.arange(121) / 20
ANGLES = np.outer(np.interp(TIME, [0, 2, 3, 5, 6], [1, 2, 1.5, 3, 3]), np.linspace(0, 1, 64))
SHAPE = 120 + RADIUS * np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=-1)


def rows(shape=SHAPE, pixel_size=None, lumen=RING, **anatomy):
    channels = {"position": SHAPE[:, -1]} | ({} if shape is None else {"shape": shape})
    stream = Stream(
        TIME,
        {name: values * (pixel_size or 1) for name, values in channels.items()},
        dict.fromkeys(channels, "mm" if pixel_size else "px"),
    )
    trial = Trial("t", target="a", settings=Settings(anatomy=anatomy))
    recording = Recording({"tip": stream}, scene=Scene(pixel_size=pixel_size, wire_width=3))
    result = summarise(trial, add_anatomy(recording, trial, lumen=lumen))
    return {row.metric: row for row in result.rows}


@pytest.mark.parametrize(("size", "unit"), [(None, "px"), (0.25, "mm")])
def test_known_answers_in_pixels_and_millimetres(size, unit):
    found, scale = rows(pixel_size=size), size or 1
    expected = {
        "inserted_length": (3 * RADIUS * scale, unit),
        "mean_curvature": (1 / RADIUS / scale, f"1/{unit}"),
        "max_curvature": (1 / RADIUS / scale, f"1/{unit}"),
        "tip_wall_distance": (HALF_WIDTH * scale, unit),
        "shape_wall_distance": (HALF_WIDTH * scale, unit),
        "retractions": (1, "count"),
        "collisions": (0, "count"),
        "contact_time": (0, "s"),
    }
    for name, (value, own_unit) in expected.items():
        assert (found[name].value, found[name].unit) == (pytest.approx(value, rel=0.02), own_unit)


def test_a_tip_that_is_always_within_reach_is_always_in_contact():
    assert rows(contact_distance=15)["contact_time"].value == pytest.approx(6)


def test_with_no_shape_collisions_are_missing_and_not_zero():
    found = rows(shape=None)
    assert found["collisions"].value is None
    assert "shape" in found["collisions"].reason
    assert found["tip_wall_distance"].value == pytest.approx(HALF_WIDTH, rel=0.02)


def test_shapes_drawn_on_a_few_frames_give_the_wall_distance():
    found = rows(np.where((np.arange(len(TIME)) % 30 == 0)[:, None, None], SHAPE, np.nan))
    assert found["shape_wall_distance"].value == pytest.approx(HALF_WIDTH, rel=0.02)
    assert found["collisions"].value is None


def test_difficulty_is_the_targets():
    found = rows(lumen=None, targets={"A": {"diameter": 10, "distance": 70, "angle": 45}})
    assert found["vascular_difficulty"].value == pytest.approx(3 * 1.5)
    assert "collisions" not in found
