import math

import pytest

from surgeme.core.errors import InputError
from surgeme.core.settings.skill import SkillSettings
from surgeme.core.study import Trial
from surgeme.skill.model.marks import read_marks


def marks(names, totals=(None, None), **settings):
    rows = [dict(zip(names, row, strict=True)) for row in ((1, 2), (5, 4))]
    trials = [Trial("t", rating=t, ratings=row) for t, row in zip(totals, rows, strict=True)]
    return read_marks(trials, SkillSettings(**settings))


@pytest.mark.parametrize(
    ("names", "totals", "raters", "total"),
    [
        (("rater1", "rater2"), (None, None), 2, [1.5, 4.5]),
        (("kim", "lee"), (1.5, 4.5), 2, [1.5, 4.5]),
        (("1", "2"), (3, 9), 0, [3, 9]),
        (("flow", "tissue"), (None, None), 0, [3, 9]),
        (("flow", "tissue"), (1.5, 4.5), 0, [1.5, 4.5]),
        (("flow", "judge_b"), (20, 30), 1, [20, 30]),
    ],
)
def test_raters_are_told_from_items(names, totals, raters, total):
    found = marks(names, totals)
    assert (len(found.raters), len(found.items)) == (raters, 2 - raters)
    assert found.total.tolist() == total


def test_the_settings_overrule_and_are_checked():
    assert not marks(("kim", "lee"), raters=[]).raters
    with pytest.raises(InputError, match="Did you mean 'kim'"):
        marks(("kim", "lee"), raters=["kym"])
    with pytest.raises(InputError, match="rated 90, outside the scale"):
        marks(("a", "b"), (10, 90), scale=(6, 30))


def test_the_scale_follows_from_five_point_items_and_is_else_open():
    assert marks(("flow", "tissue"), (3, 9)).scale == (2, 10)
    assert marks(("flow", "tissue"), (20, 70)).scale == (0, math.inf)
