import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from surgeme.core.errors import Unmeasurable
from surgeme.skill.progress.icc import icc
from surgeme.skill.progress.reliability import agreement, cronbach

#: Six targets by four judges, the worked example of Shrout and Fleiss (1979).
JUDGED = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)


def test_the_published_example():
    found = icc(JUDGED)
    assert (found.icc, found.icc_consistency, found.icc_mean) == pytest.approx(
        (0.29, 0.71, 0.62), abs=0.005
    )
    assert (found.icc_low, found.icc_high) == pytest.approx((0.019, 0.761), abs=0.001)
    assert cronbach(JUDGED) == pytest.approx(0.91, abs=0.005)  # which is ICC(3,k)


def test_holes_leave_the_estimate_and_its_interval_sound():
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        values = rng.normal(0, 2, (20, 1)) + rng.normal(0, 0.5, 5) + rng.normal(0, 1, (20, 5))
        found.append(icc(np.where(rng.random(values.shape) < 0.25, np.nan, values)))
    truth = 4 / 5.25
    assert np.mean([own.icc for own in found]) == pytest.approx(truth, abs=0.03)
    assert 0.9 < np.mean([own.icc_low < truth < own.icc_high for own in found]) < 0.99


def test_perfect_agreement_and_what_has_no_icc():
    assert icc(JUDGED[:, [0, 0]])[:3] == pytest.approx((1, 1, 1))
    for values in (JUDGED[:2], JUDGED[:, :1], np.ones((5, 3))):
        with pytest.raises(Unmeasurable):
            icc(values)


def test_two_raters_on_the_trials_that_both_rated():
    first, second = JUDGED[:, 0], JUDGED[:, 3]
    trials, kappa, _, difference, *_ = agreement(np.r_[first, 3], np.r_[second, np.nan])
    assert (trials, difference) == (6, 1)
    peer = cohen_kappa_score(first, second, labels=np.arange(11), weights="quadratic")
    assert kappa == pytest.approx(peer)
