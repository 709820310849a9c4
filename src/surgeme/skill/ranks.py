"""Ranks down the columns of a table, and the null distributions of rank statistics.

A null depends only on the sample sizes and on where the ties are, so columns share it. It is exact
or sampled where that is cheap; beyond that the samples are large enough for the usual limits.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array


class Null(NamedTuple):
    """The values of a statistic, ascending, and the probability of each or a greater one."""

    values: Array
    upper: Array  # one longer than `values`, for a statistic above them all

    def at_least(self, observed: Array) -> Array:
        return self.upper[self.values.searchsorted(observed - 1e-7)]


def counted_null(counts: Array) -> Null:
    """From the number of ways to reach each of 0, ½, 1, 1½ and so on."""
    reached = np.flatnonzero(counts)
    upper = counts[reached][::-1].cumsum()[::-1]
    return Null(reached / 2, np.append(upper / upper[0], 0))


def shuffled_null(values: Array, exact: bool) -> Null:
    """From a statistic of each shuffle. In a sample, the observed value takes the first's place."""
    if exact:
        return Null(np.sort(values), np.arange(len(values), -1, -1) / len(values))
    return Null(np.sort(values[1:]), np.arange(len(values), 0, -1) / len(values))


def settle(values: Array, bits: int = 40) -> Array:
    """Without the last bits, so that means which differ only by rounding are ties."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(np.ldexp(mantissa, bits)), exponent - bits)


def midranks(values: Array) -> Array:
    """Ranks from 1 along the first axis; ties share their mean. Missing values rank last."""
    order = np.argsort(values, axis=0)
    rising = np.take_along_axis(values, order, axis=0)
    place = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    step = rising[1:] != rising[:-1]
    edge = np.ones_like(rising[:1], dtype=bool)
    first = np.maximum.accumulate(np.where(np.concatenate([edge, step]), place, 0))
    last = np.where(np.concatenate([step, edge]), place, len(values))
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + np.minimum.accumulate(last[::-1])[::-1]) / 2 + 1, 0)
    return ranks


def rank_correlation(x: Array, y: Array) -> Array:
    """Spearman's ρ down each pair of columns, over the rows that have both; NaN if one is flat."""
    both = np.isfinite(x) & np.isfinite(y)
    centre = (both.sum(axis=0) + 1) / 2
    a, b = (np.where(both, midranks(np.where(both, v, np.nan)) - centre, 0) for v in (x, y))
    with np.errstate(invalid="ignore"):
        return np.asarray((a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)))


def tail_by_ties(
    ties: Array, observed: Array, null: Callable[[tuple[float, ...]], Null]
) -> tuple[Array, Array]:
    """Each column's upper tail, and the least that it could be, under the null of its `ties`."""
    sharing: dict[tuple[float, ...], list[int]] = {}
    for column, pattern in enumerate(ties.T.tolist()):
        sharing.setdefault(tuple(pattern), []).append(column)
    p, least = np.empty((2, len(observed)))
    for key, columns in sharing.items():
        found = null(key)
        p[columns] = found.at_least(observed[columns])
        least[columns] = found.at_least(np.append(found.values[-1], observed[columns]).max())
    return p, least


@lru_cache(maxsize=512)
def rank_sum_null(ranks: tuple[float, ...], count: int) -> Null:
    """Of the sum of `count` of these ascending ranks, chosen at random."""
    halves = [round(2 * rank) for rank in ranks]
    ways = np.zeros((count + 1, sum(halves[-count:]) + 1))
    ways[0, 0] = 1
    for half in halves:
        ways[1:, half:] = ways[1:, half:] + ways[:-1, :-half]
    return counted_null(ways[count])


@lru_cache(maxsize=512)
def signed_rank_null(ranks: tuple[float, ...]) -> Null:
    """Of the sum of these ranks, each counted or not on the toss of a coin."""
    halves = [round(2 * rank) for rank in ranks if rank]
    ways = np.zeros(sum(halves) + 1)
    ways[0] = 1
    for half in halves:
        ways[half:] = ways[half:] + ways[:-half]
    return counted_null(ways)
