import re

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.skill.feedback.advice import advise
from surgeme.skill.feedback.pauses import without_pauses
from surgeme.skill.feedback.phrases import THEMES
from surgeme.skill.feedback.reference import Choice, Reference, choose_reference
from surgeme.skill.model.attempt import Attempt, Episode
from surgeme.skill.table import Column

UNITS = {
    "duration": "s", "path_length": "mm", "submovements": "count", "max_force": "N",
    "mean_force": "N", "tremor": "mm", "collisions": "count",
}  # fmt: skip
NAMES = {"G2": "positioning the needle"}


def attempt(size=1.0, rng=None, **faults):
    """G2, G3, G2, G3. Time, path and corrections all follow `size`; a fault is in the second G2."""
    episodes, start = [], 30.0
    for number, label in enumerate(["G2", "G3"] * 2):
        values = {"duration": 4 * size, "path_length": 40 * size, "submovements": 5 * size}
        values |= {"max_force": 2, "mean_force": 1, "tremor": 0.05, "collisions": 0}
        for metric in ("max_force", "mean_force", "tremor") if rng else ():
            values[metric] *= rng.uniform(0.95, 1.05)
        values |= faults if number == 2 else {}
        own = {Column("all", "all", "all", m, UNITS[m]): value for m, value in values.items()}
        episodes.append(Episode("gesture", label, start, start + values["duration"], None, own))
        start += values["duration"]
    whole = {
        c: (max if c.unit == "N" or c.metric == "tremor" else sum)(e.values[c] for e in episodes)
        for c in episodes[0].values
    }
    return Attempt(Trial("t"), whole, tuple(episodes), (30, start), None)


@pytest.fixture(scope="module")
def reference():
    sizes, rng = np.r_[0.75, 0.75, 1, 1.25, 1.25, np.linspace(1.3, 2, 15)], np.random.default_rng(0)
    return Reference.fit([attempt(size, rng) for size in sizes], Choice(sizes < 1.3, ""))


def test_a_slow_gesture_is_put_in_words_with_its_time(reference):
    (advice,) = advise(attempt(duration=14), reference, NAMES)
    assert advice.text == (
        "Positioning the needle took 9 s on average; the reference takes 3 to 5 s. See 0:38–0:52."
    )
    assert (advice.stage, advice.start, advice.end) == ("G2", 38, 52)


@pytest.mark.parametrize("fault", [{"max_force": 3.5}, {"collisions": 1}])
def test_a_safety_fault_goes_before_a_far_larger_one(reference, fault):
    first, second = advise(attempt(duration=200, **fault), reference, NAMES)
    assert (first.metric, first.safety, first.stage) == (*fault, True, "G2")
    assert second.metric == "duration"


def test_metrics_that_say_the_same_take_one_place(reference):
    themes = [advice.theme for advice in advise(attempt(3, tremor=0.12), reference, NAMES)]
    assert len(themes) == 2
    assert "tremor" in themes


def test_lingering_under_load_is_hesitation_and_not_force(reference):
    assert [a.theme for a in advise(attempt(duration=14, mean_force=2), reference, {})] == ["time"]
    assert [a.theme for a in advise(attempt(mean_force=2), reference, {})] == ["force"]


def test_less_than_the_reference_is_never_a_fault(reference):
    assert advise(attempt(0.3), reference, NAMES) == []
    words = " ".join(text for pair in THEMES.values() for text in pair).lower()
    assert not re.search("faster|quick|speed|harder|more ", words)


def chosen(ratings, groups, **settings):
    trials = [Trial(str(i), str(i), group) for i, group in enumerate(groups)]
    durations = np.arange(len(trials))
    return choose_reference(trials, np.array(ratings, dtype=float), durations, Settings(**settings))


def test_the_reference_is_the_top_rated_and_says_when_they_are_not_the_experts():
    groups = ["expert"] * 6 + ["novice"] * 6
    choice = chosen(range(12), groups)
    assert np.flatnonzero(choice.rows).tolist() == [7, 8, 9, 10, 11]
    assert "none is from the expert group" in choice.warning
    choice = chosen(range(12), groups, skill={"lower_is_better": True})
    assert (choice.rows[:5].all(), choice.warning) == (True, None)
    assert chosen([0] * 10 + [1] * 2, groups).rows.sum() == 2


def test_with_no_ratings_it_is_the_expert_group_or_says_what_it_took():
    unrated = [np.nan] * 4
    assert chosen(unrated, ["Novice"] * 3 + ["Expert"]).rows.tolist() == [0, 0, 0, 1]
    assert "'b' is taken" in chosen(unrated, list("bbaa")).warning
    assert chosen(unrated, list("bbaa"), analysis={"group_order": "b, a"}).rows[2:].all()
    assert "usual" in chosen(unrated, [None] * 4).warning
    with pytest.raises(InputError, match="reference_group"):
        chosen(unrated, list("bbaa"), skill={"reference_group": "staff"})


@pytest.mark.parametrize(("idle", "labels"), [(0.9, "ac"), (0.1, "abac")])
def test_a_pause_goes_back_to_its_gesture_but_a_true_repeat_stays(idle, labels):
    column = Column("all", "all", "all", "idle_time", "s")
    episodes = [
        Episode("gesture", label, i, i + 1, 0.9, {column: idle * (label in "bc")})
        for i, label in enumerate("abac")
    ]
    joined = without_pauses(Attempt(Trial("t"), {}, tuple(episodes), (0, 4), None))
    assert "".join(segment.label for segment in joined) == labels
    assert sum(segment.end - segment.start for segment in joined) == 4
