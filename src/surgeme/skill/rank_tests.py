"""Two-sided rank tests of many metrics at once: each sample is surgeons × metrics, complete.

An effect is positive where the first sample is the higher.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from surgeme.core.types import Array
from surgeme.skill import effects
from surgeme.skill.effects import Outcome
from surgeme.skill.ranks import (
    Null,
    midranks,
    rank_correlation,
    rank_sum_null,
    settle,
    shuffled_null,
    signed_rank_null,
    tail_by_ties,
)
from surgeme.skill.resampling import orderings, shuffles_between, shuffles_within

_SHUFFLES = 19_999
_FEW = 30  # surgeons, above which the χ² and t limits are good

_between = lru_cache(16)(lambda sizes: shuffles_between(_codes(sizes), _SHUFFLES))
_within = lru_cache(4)(lambda surgeons, levels: shuffles_within(surgeons, levels, _SHUFFLES))
_orderings = lru_cache(16)(lambda count: orderings(count, 40_320 if count <= 8 else _SHUFFLES))


def mann_whitney(a: Array, b: Array) -> Outcome:
    """U, with Cliff's δ. Exact, ties included, up to about 30 against 30."""
    m, n = len(a), len(b)
    ranks = midranks(settle(np.concatenate([a, b])))
    u = ranks[:m].sum(axis=0) - m * (m + 1) / 2
    fewer = min(m, n)
    if fewer * (m + n) <= 1800:
        # The lower tail is the upper tail of the ranks counted from the other end.
        both = np.hstack([ranks, m + n + 1 - ranks])
        sums = (both[:m] if m == fewer else both[m:]).sum(axis=0)
        tails = tail_by_ties(np.sort(both, axis=0), sums, lambda t: rank_sum_null(t, fewer))
        p, least = (np.minimum(2 * tail.reshape(2, -1).min(axis=0), 1) for tail in tails)
    else:
        spread = np.sqrt(m * n * ranks.var(axis=0) / (m + n - 1))
        p, least = _normal((np.abs(u - m * n / 2) - 0.5) / spread)
    low, high = effects.newcombe(u / (m * n), m, n)
    return Outcome(u, p, least, 2 * u / (m * n) - 1, 2 * low - 1, 2 * high - 1)


def wilcoxon(a: Array, b: Array) -> Outcome:
    """The smaller signed-rank sum, with the rank-biserial r. Zeros are dropped; exact to 100."""
    step = np.where(settle(a) == settle(b), 0, settle(a - b, 30))
    ranks = np.where(step == 0, 0, midranks(np.abs(step)) - (step == 0).sum(axis=0))
    total, squares = ranks.sum(axis=0), (ranks**2).sum(axis=0)
    up = np.where(step > 0, ranks, 0).sum(axis=0)
    larger = np.maximum(up, total - up)
    if len(a) <= 100:
        tails = tail_by_ties(np.sort(ranks, axis=0), larger, signed_rank_null)
        p, least = (np.minimum(2 * tail, 1) for tail in tails)
    else:
        p, least = _normal((larger - total / 2 - 0.5) / np.sqrt(squares / 4))
    low, high = effects.wilson(up / total, total**2 / squares)
    return Outcome(total - larger, p, least, 2 * up / total - 1, 2 * low - 1, 2 * high - 1)


def kruskal_wallis(*samples: Array) -> Outcome:
    """H, with ε². By permutation up to 30 surgeons, since χ² is poor for small groups."""
    sizes = tuple(len(sample) for sample in samples)
    count = sum(sizes)
    ranks = midranks(settle(np.concatenate(samples))) - (count + 1) / 2
    sums = np.add.reduceat(ranks, np.cumsum([0, *sizes[:-1]]))
    between = (sums**2 / np.array(sizes)[:, None]).sum(axis=0)
    h = (count - 1) * between / (ranks**2).sum(axis=0)
    if count <= _FEW:
        p, least = tail_by_ties(np.sort(ranks, axis=0), between, lambda t: _group_null(t, sizes))
    else:
        p, least = special.chdtrc(len(sizes) - 1, h), np.zeros_like(h)
    return Outcome(h, p, least, *effects.explained(h, len(sizes), count, count - 1))


def friedman(*samples: Array) -> Outcome:
    """Q for three or more paired levels, with Kendall's W. By permutation up to 60 values."""
    levels, count = len(samples), len(samples[0])
    ranks = midranks(settle(np.stack(samples))) - (levels + 1) / 2
    between = (ranks.sum(axis=1) ** 2).sum(axis=0)
    q = (levels - 1) * between / (ranks**2).sum(axis=(0, 1))
    if count * levels <= 2 * _FEW:
        ties = np.sort(ranks, axis=0).reshape(levels * count, -1)
        p, least = tail_by_ties(ties, between, lambda t: _level_null(t, levels))
    else:
        p, least = special.chdtrc(levels - 1, q), np.zeros_like(q)
    return Outcome(q, p, least, *effects.explained(q, levels, count, count * (levels - 1)))


def spearman(x: Array, y: Array) -> Outcome:
    """ρ of four surgeons or more. Exact up to 8, by permutation up to 30."""
    count = len(x)
    a, b = (midranks(settle(values)) - (count + 1) / 2 for values in (x, y))
    rho = rank_correlation(a, b)
    if count <= _FEW:
        ties = np.concatenate([np.sort(a, axis=0), np.sort(b, axis=0)])
        p, least = tail_by_ties(ties, np.abs((a * b).sum(axis=0)), _product_null)
    else:
        p, least = special.betainc(count / 2 - 1, 0.5, np.clip(1 - rho**2, 0, 1)), 0 * rho
    return Outcome(rho, p, least, rho, *effects.fisher(rho, count))


def _normal(z: Array) -> tuple[Array, Array]:
    return np.minimum(2 * special.ndtr(-z), 1), np.zeros_like(z)


def _codes(sizes: tuple[int, ...]) -> Array:
    return np.repeat(np.arange(len(sizes), dtype=np.int8), sizes)


@lru_cache(64)
def _group_null(ranks: tuple[float, ...], sizes: tuple[int, ...]) -> Null:
    rows, exact = _between(sizes)
    between = sum(((rows == i) @ np.array(ranks)) ** 2 / size for i, size in enumerate(sizes))
    return shuffled_null(np.asarray(between), exact)


@lru_cache(64)
def _level_null(ranks: tuple[float, ...], levels: int) -> Null:
    by_surgeon = np.reshape(ranks, (levels, -1)).T
    rows, exact = _within(len(by_surgeon), levels)
    sums = np.sum([own[rows[:, i]] for i, own in enumerate(by_surgeon)], axis=0)
    return shuffled_null((sums**2).sum(axis=1), exact)


@lru_cache(64)
def _product_null(ranks: tuple[float, ...]) -> Null:
    a, b = np.reshape(ranks, (2, -1))
    rows, exact = _orderings(len(a))
    return shuffled_null(np.abs(b[rows] @ a), exact)
