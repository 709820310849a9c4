import numpy as np
import pytest
from scipy import stats

from surgeme.skill import t_tests


@pytest.mark.parametrize(
    ("test", "peer", "size"),
    [
        (t_tests.welch, lambda a, b: stats.ttest_ind(a, b, equal_var=False), 9),
        (t_tests.student, stats.ttest_ind, 9),
        (t_tests.paired_t, stats.ttest_rel, 5),
    ],
)
def test_t_tests_agree_with_scipy(test, peer, size):
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 3, (5, 6)), rng.normal(0, 1, (size, 6))
    assert test(a, b).statistic == pytest.approx(peer(a, b).statistic)
    assert test(a, b).p == pytest.approx(peer(a, b).pvalue)


def test_hedges_g_worked_by_hand():
    a = np.array([[1.0], [2], [3]])  # deviation 1, so d = 2, and the small-sample factor is 0.8
    assert t_tests.student(a + 2, a).effect == pytest.approx([1.6])


def test_a_constant_difference_has_no_t():
    a = np.array([[0.1], [0.2], [0.7]])
    assert np.isnan(t_tests.paired_t(a + 0.1, a).p).all()
