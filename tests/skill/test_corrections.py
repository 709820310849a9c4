import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from surgeme.skill.corrections import benjamini_hochberg, holm
from surgeme.skill.effects import newcombe, wilson
from surgeme.skill.summaries import summarise


def test_holm_worked_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_benjamini_hochberg_agrees_with_scipy(p):
    assert benjamini_hochberg(np.array(p)) == pytest.approx(stats.false_discovery_control(p))


def test_wilsons_interval_agrees_with_scipy():
    peer = stats.binomtest(7, 9).proportion_ci(method="wilson")
    assert wilson(7 / 9, 9) == pytest.approx(tuple(peer))


def test_newcombes_interval_for_one_pair_is_wilsons():
    shares = np.array([0.0, 0.5, 1.0])
    assert np.array(newcombe(shares, 1, 1)) == pytest.approx(np.array(wilson(shares, 1)), abs=1e-6)


def test_summaries_are_numpys_quartiles_of_what_is_there():
    values = np.random.default_rng(0).normal(size=(7, 3))
    values[:3, 1], values[:, 2] = np.nan, np.nan
    full, part, empty = summarise(values)
    assert full[2:] == pytest.approx(np.quantile(values[:, 0], [0.25, 0.5, 0.75]))
    assert part[2:] == pytest.approx(np.quantile(values[3:, 1], [0.25, 0.5, 0.75]))
    assert (full.n, part.n, empty.n) == (7, 4, 0) and np.isnan(empty.median)
