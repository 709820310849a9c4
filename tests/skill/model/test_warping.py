import numpy as np
import pytest

from surgeme.skill.model.signature import POINTS, Course
from surgeme.skill.model.warping import accumulate, likeness, matched_points, step_costs

EVEN = np.linspace(0, 1, POINTS)


def spiral(way):
    return Course(EVEN, {"place": np.column_stack([np.cos(9 * way), np.sin(9 * way), 3 * way])})


def test_a_known_warp_is_recovered():
    totals = accumulate(step_costs(spiral(EVEN**1.5), [spiral(EVEN)]))
    assert EVEN[matched_points(totals[:, 0])] == pytest.approx(EVEN**1.5, abs=0.01)


def test_half_a_course_is_alike_but_covers_half():
    distance, covered = likeness(spiral(EVEN / 2), [spiral(EVEN)])
    assert distance < 0.02
    assert covered == pytest.approx(0.5, abs=0.02)
    assert likeness(spiral(-EVEN), [spiral(EVEN)])[0] > 0.5
