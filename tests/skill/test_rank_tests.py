import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from surgeme.skill import rank_tests
from surgeme.skill.ranks import midranks, rank_correlation


def samples(*sizes, tied=False, seed=0, columns=5):
    rng = np.random.default_rng(seed)
    drawn = [rng.normal(0.4 * i, 1, (size, columns)) for i, size in enumerate(sizes)]
    return [np.round(1.5 * sample) for sample in drawn] if tied else drawn


def every_permutation(data, statistic, kind, alternative):
    return stats.permutation_test(
        data, statistic, permutation_type=kind, n_resamples=np.inf, alternative=alternative
    ).pvalue


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=12))
def test_midranks_are_scipys(values):
    assert midranks(np.array(values, float)).tolist() == stats.rankdata(values).tolist()


@pytest.mark.parametrize(("m", "n"), [(2, 2), (6, 6), (3, 9), (25, 14), (60, 70)])
def test_mann_whitney_agrees_with_scipy(m, n):
    a, b = samples(m, n)
    peer = stats.mannwhitneyu(a, b, method="exact" if m < 60 else "asymptotic")
    found = rank_tests.mann_whitney(a, b)
    assert found.statistic == pytest.approx(peer.statistic)
    assert found.p == pytest.approx(peer.pvalue)
    assert found.effect == pytest.approx(np.sign(a[:, None] - b).mean(axis=(0, 1)))


def test_mann_whitney_with_ties_is_exact_when_small_and_tie_corrected_when_large():
    a, b = samples(4, 6, tied=True)
    exact = stats.mannwhitneyu(a, b, method=stats.PermutationMethod(n_resamples=np.inf))
    assert rank_tests.mann_whitney(a, b).p == pytest.approx(exact.pvalue)
    a, b = samples(60, 50, tied=True)
    assert rank_tests.mann_whitney(a, b).p == pytest.approx(stats.mannwhitneyu(a, b).pvalue)


def test_complete_separation_of_three_and_three_is_not_certainty():
    found = rank_tests.mann_whitney(np.array([[4.0], [5], [6]]), np.array([[1.0], [2], [3]]))
    assert found.p == pytest.approx(0.1) and found.least_p == pytest.approx(0.1)
    assert found.effect == 1 and found.effect_low < 0.2


def test_six_pairs_in_one_direction_give_the_tavi_papers_p():
    a = np.arange(6.0)[:, None]
    assert rank_tests.wilcoxon(2 * a + 1, a).p.tolist() == [0.03125]
    assert rank_tests.wilcoxon(a + 1, a).p.tolist() == [0.03125]  # with all differences tied


@pytest.mark.parametrize("count", [4, 12, 40, 150])
def test_wilcoxon_agrees_with_scipy(count):
    a, b = samples(count, count)
    peer = stats.wilcoxon(a, b, method="exact" if count < 100 else "asymptotic", correction=True)
    found = rank_tests.wilcoxon(a, b)
    assert found.statistic == pytest.approx(peer.statistic)
    assert found.p == pytest.approx(peer.pvalue)


def test_wilcoxon_is_exact_with_ties_and_zeros():
    a, b = samples(8, 8, tied=True, columns=3)
    assert (a == b).any()
    method = stats.PermutationMethod(n_resamples=np.inf)
    peer = [stats.wilcoxon(step[step != 0], method=method).pvalue for step in (a - b).T]
    assert rank_tests.wilcoxon(a, b).p == pytest.approx(peer)


@pytest.mark.parametrize("tied", [False, True])
def test_kruskal_wallis_is_exact_for_small_groups(tied):
    groups = samples(4, 2, 2, tied=tied, columns=3)
    found = rank_tests.kruskal_wallis(*groups)

    def h(*data, axis):
        return stats.kruskal(*data, axis=axis).statistic

    assert found.statistic == pytest.approx(h(*groups, axis=0))
    assert found.p == pytest.approx(every_permutation(groups, h, "independent", "greater"))


@pytest.mark.parametrize(("sizes", "slack"), [((9, 10, 11), 0.02), ((20, 15, 30, 12), 1e-9)])
def test_kruskal_wallis_approaches_chi_square(sizes, slack):
    groups = samples(*sizes, tied=True)
    peer = stats.kruskal(*groups)
    assert rank_tests.kruskal_wallis(*groups).p == pytest.approx(peer.pvalue, abs=slack)


def test_friedman_agrees_with_scipy():
    levels = samples(25, 25, 25, tied=True)
    found, peer = rank_tests.friedman(*levels), stats.friedmanchisquare(*levels)
    assert found.statistic == pytest.approx(peer.statistic)
    assert found.p == pytest.approx(peer.pvalue)

    def q(*data, axis):
        return stats.friedmanchisquare(*data, axis=axis).statistic

    few = samples(4, 4, 4, columns=2)
    assert rank_tests.friedman(*few).p == pytest.approx(
        every_permutation(few, q, "samples", "greater")
    )


def test_spearman_is_exact_for_few_surgeons_and_scipys_for_many():
    x, y = samples(6, 6, tied=True, columns=1)
    ranks = [stats.rankdata(values[:, 0]) for values in (x, y)]

    def size(a, axis):
        return np.abs(stats.pearsonr(a, ranks[1], axis=axis).statistic)

    exact = every_permutation(ranks[:1], size, "pairings", "greater")
    assert rank_tests.spearman(x, y).p == pytest.approx([exact])
    x, y = samples(50, 50, tied=True, columns=1)
    found, peer = rank_tests.spearman(x, y), stats.spearmanr(x, y)
    assert (found.effect[0], found.p[0]) == pytest.approx((peer.statistic, peer.pvalue))


def test_rank_correlation_uses_the_rows_that_have_both():
    x, y = samples(12, 12, columns=1)
    x[2], y[7] = np.nan, np.nan
    peer = stats.spearmanr(x, y, nan_policy="omit").statistic
    assert rank_correlation(x, y) == pytest.approx([peer])


def test_intervals_cover_the_true_effect_about_95_times_in_100():
    a, b = samples(12, 12, columns=2000)
    delta = 2 * stats.norm.cdf(-0.4 / 2**0.5) - 1
    biserial = 2 * stats.norm.cdf(-0.4) - 1  # the sign of the mean of two differences
    rho = 6 / np.pi * np.arcsin(0.5**0.5 / 2)
    for found, truth in [
        (rank_tests.mann_whitney(a, b), delta),
        (rank_tests.wilcoxon(a, b), biserial),
        (rank_tests.spearman(a, a + b), rho),
    ]:
        assert 0.93 < np.mean((found.effect_low <= truth) & (truth <= found.effect_high)) < 0.99


@pytest.mark.parametrize("test", [rank_tests.kruskal_wallis, rank_tests.friedman])
def test_intervals_of_three_levels_cover_the_effect_of_a_large_study(test):
    def found(count, columns):
        rng = np.random.default_rng(0)
        return test(*(rng.normal(1.5 * level, 1, (count, columns)) for level in range(3)))

    truth, small = found(20_000, 1).effect, found(8, 500)
    assert np.mean((small.effect_low <= truth) & (truth <= small.effect_high)) > 0.9
    assert np.median(small.effect_low) > 0.1
