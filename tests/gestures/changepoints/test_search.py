from itertools import pairwise

import numpy as np
import pytest
import ruptures
from hypothesis import given
from hypothesis import strategies as st

from surgeme import change_points
from surgeme.core.errors import InputError
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.search import exact_search, fast_search


def pieces(seed, lengths, width):
    rng = np.random.default_rng(seed)
    return np.vstack(
        [
            rng.normal(size=(n, width)) @ rng.normal(size=(width, width)) + rng.normal(size=width)
            for n in lengths
        ]
    )


def total(cost, boundaries, penalty):
    edges = np.r_[0, boundaries, cost.cells].astype(int)
    return cost(edges[:-1], edges[1:]).sum() + penalty * len(boundaries)


@pytest.mark.parametrize("width", [1, 3, 11, 20])
def test_the_cost_is_the_log_determinant_of_the_covariance(width):
    rows = pieces(0, [200], width) + 1e5
    covariance = np.cov(rows[30:180].T, bias=width == 1)
    expected = 150 * np.linalg.slogdet(covariance + 1e-6 * np.eye(width))[1]
    assert GaussianCost.of(rows)(30, 180) == pytest.approx(expected, abs=1e-3)


def test_missing_rows_cost_nothing():
    rows = pieces(0, [60], 3)
    holed = np.insert(rows, [20] * 15, np.nan, axis=0)
    assert GaussianCost.of(holed)(0, 75) == pytest.approx(GaussianCost.of(rows)(0, 60))


@pytest.mark.filterwarnings("ignore:New behaviour")
@pytest.mark.parametrize(
    ("width", "shortest", "penalty"), [(1, 10, 8), (2, 5, 25), (5, 12, 90), (11, 22, 400)]
)
def test_the_exact_search_equals_ruptures(width, shortest, penalty):
    rows = pieces(width, [50, 35, 70, 45], width)
    peer = ruptures.Pelt("normal", min_size=shortest, jump=1).fit_predict(rows, penalty)
    assert len(peer) >= 3
    assert change_points(rows, penalty, min_size=shortest) == peer[:-1]


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 12), st.floats(0, 40), st.booleans())
def test_pruning_never_loses_the_optimum(seed, width, shortest, penalty, holes):
    rows = pieces(seed, [30, 12, 40], width)
    if holes:
        rows[np.random.default_rng(seed).random(len(rows)) < 0.2] = np.nan
    cost, best = GaussianCost.of(rows), np.full(len(rows) + 1, np.inf)
    best[0] = -penalty
    for end in range(shortest, len(rows) + 1):
        starts = np.arange(end - shortest + 1)
        best[end] = (best[starts] + cost(starts, end)).min() + penalty
    found = exact_search(cost, penalty, shortest)
    assert total(cost, found, penalty) == pytest.approx(best[-1], abs=1e-6)
    assert all(b - a >= shortest for a, b in pairwise([0, *found, len(rows)]))


def test_the_fast_search_finds_short_and_long_segments_alike():
    lengths = [3000, 40, 900, 25, 25, 1500]
    cost = GaussianCost.of(pieces(1, lengths, 4))
    found = fast_search(cost, 100, 10)
    assert found == pytest.approx(np.cumsum(lengths)[:-1], abs=2)
    assert total(cost, found, 100) <= total(cost, exact_search(cost, 100, 10), 100) + 5


def test_the_default_penalty_suits_independent_rows():
    rows = np.random.default_rng(0).normal(size=900)
    assert change_points(rows) == []
    assert change_points(rows + 5 * (np.arange(900) >= 400)) == [400]
    assert change_points(rows[:3]) == []


@pytest.mark.parametrize(
    "options",
    [{"penalty": -1}, {"penalty": np.nan}, {"min_size": 0}, {"search": "x"}, {"ridge": 0}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        change_points(np.zeros((50, 2)), **options)
