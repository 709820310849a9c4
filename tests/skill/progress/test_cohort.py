import numpy as np
import pandas as pd
import pytest

from surgeme.core.settings import Settings
from surgeme.core.settings.skill import SkillSettings
from surgeme.core.study import Trial
from surgeme.skill.progress.cohort import cohort_progress
from surgeme.skill.progress.curves import Cusum, first_run, learning_curve
from surgeme.skill.table import Column, metric_table


def test_the_power_law_is_recovered_and_zeros_get_a_line():
    attempts = np.arange(1.0, 9)
    curve = learning_curve(attempts, 100 * attempts**-0.5)
    assert (curve.slope, curve.first, curve.last) == pytest.approx((-0.5, 100, 100 / 8**0.5))
    assert not learning_curve(attempts, np.array([3.0, 2, 0, 1, 0, 0, 0, 0])).power_law
    assert learning_curve(attempts[:2], np.array([1, np.nan])) is None


def test_a_run_needs_successes_in_a_row():
    assert first_run([True, False, True, None, True, True], 2) == 5
    assert first_run([True, False, True], 2) is None


def test_cusum_has_walds_constants_and_forgives_a_bad_start():
    cusum = Cusum.of(SkillSettings(acceptable_failure=0.1, unacceptable_failure=0.2))
    assert cusum == pytest.approx((np.log(9 / 8) / np.log(9 / 4), np.log(9) / np.log(9 / 4)))
    assert cusum.chart([True] * 18)[1] == "undecided"
    assert cusum.chart([False] * 4)[1] == "not yet"
    assert cusum.chart([False] * 4 + [True] * 19)[1] == "acceptable"


def progress(seconds, ratings=(None,) * 6, unfinished=()):
    """A trainee's durations, listed last first, beside an expert who takes 50 to 60 s."""
    trials = [
        Trial(f"e{i}", "E", "expert", order=i + 1, rating=ratings[0] and 25) for i in range(3)
    ]
    trials += [
        Trial(f"n{i}", "N", "novice", order=i + 1, rating=ratings[i], completed=i not in unfinished)
        for i in range(len(seconds))
    ]
    values = zip(trials, [50, 55, 60, *seconds], strict=True)
    rows = [(t.name, "tool", "all", "all", "duration", "s", value) for t, value in values]
    frame, trials = pd.DataFrame(rows, columns=["trial", *Column._fields, "value"]), trials[::-1]
    settings = Settings(skill={"reference_group": "expert"})
    return cohort_progress(metric_table(frame, trials), trials, settings).of("n")


def test_proficiency_comes_with_the_second_success_in_a_row():
    found = progress([120, 90, 58, 70, 57, 52])
    assert found.benchmarks["benchmark"].tolist() == [59]
    assert found.trials["met"].tolist() == [False, False, True, False, True, True]
    assert found.cohort["proficient_at"].item() == 6
    assert found.curves["trend"].item() == "improving"


def test_giving_up_or_a_poor_rating_is_no_success_and_a_lost_trial_is_unknown():
    found = progress([10, 50, np.nan, 50, 50], [26, 12, 26, 26, None], unfinished=[0])
    assert found.trials["met"].tolist() == [False, False, None, True, True]
    assert 10 not in found.values["value"].tolist()
