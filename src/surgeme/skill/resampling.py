"""Shuffles and bootstraps that move whole surgeons, never single trials."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array


class Shuffles(NamedTuple):
    """Arrangements along the first axis; the first is the one observed."""

    rows: Array
    exact: bool  # every distinct arrangement is there once


def shuffles_between(labels: Array, limit: int, seed: int = 0) -> Shuffles:
    """The surgeons' group codes dealt out anew: in every way, or else `limit` times at random.

    Two groups of one size that merely swap names are one arrangement, so the statistic must not
    depend on the names.
    """
    codes, sizes = np.unique(labels, return_counts=True)
    repeats = [*sizes.tolist(), *Counter(sizes.tolist()).values()]
    if math.factorial(len(labels)) // math.prod(map(math.factorial, repeats)) > limit + 1:
        return Shuffles(_at_random(labels, limit, seed), False)
    by_size = np.argsort(sizes, kind="stable")
    places = np.concatenate([np.flatnonzero(labels == code) for code in codes[by_size]])
    deals = np.array(list(_deals(tuple(range(len(labels))), sizes[by_size].tolist())))
    rows = np.empty(deals.shape, dtype=labels.dtype)
    np.put_along_axis(rows, places[deals], labels[places], axis=1)
    return Shuffles(rows, True)


def _deals(free: tuple[int, ...], sizes: list[int], after: int = -1) -> Iterator[tuple[int, ...]]:
    """Places split into hands of these sizes, with equal hands in order of their first place."""
    if not sizes:
        yield ()
        return
    twins = sizes[1:2] == sizes[:1]
    for hand in combinations([place for place in free if place > after], sizes[0]):
        if sizes[0] == sizes[-1] and hand[0] != free[0]:
            return  # only equal hands remain, and no later one could take the first free place
        rest = tuple(place for place in free if place not in hand)
        for others in _deals(rest, sizes[1:], hand[0] if twins else -1):
            yield hand + others


def orderings(count: int, limit: int, seed: int = 0) -> Shuffles:
    """Orders of `count` surgeons, for shuffling a number such as a rating between them."""
    if math.factorial(count) > limit + 1:
        return Shuffles(_at_random(np.arange(count), limit, seed), False)
    return Shuffles(np.array(list(permutations(range(count)))), True)


def shuffles_within(surgeons: int, levels: int, limit: int, seed: int = 0) -> Shuffles:
    """Each surgeon's conditions reordered: arrangements × surgeons × levels.

    Renaming the conditions for everyone at once is no new arrangement.
    """
    if math.factorial(levels) ** (surgeons - 1) > limit + 1:
        return Shuffles(_at_random(np.tile(np.arange(levels), (surgeons, 1)), limit, seed), False)
    orders = np.array(list(permutations(range(levels))))
    choices = np.indices((1, *[len(orders)] * (surgeons - 1))).reshape(surgeons, -1)
    return Shuffles(orders[choices.T], True)


def _at_random(observed: Array, count: int, seed: int) -> Array:
    rows = np.repeat(observed[None], count + 1, axis=0)
    rows[1:] = np.random.default_rng(seed).permuted(rows[1:], axis=-1)
    return rows


def against_chance(scores: Array) -> tuple[float, float]:
    """The chance level and p value of `scores[0]`, given a score for each row of `Shuffles`."""
    return float(scores.mean()), float((scores >= scores[0] - 1e-9).mean())


def surgeon_bootstrap(
    surgeons: Array,
    statistic: Callable[[Array], Array],
    *,
    level: float = 0.95,
    draws: int = 2000,
    seed: int = 0,
) -> tuple[float, float]:
    """A percentile interval from drawing surgeons with replacement.

    `statistic` takes draws × trials weights, the times that each trial's surgeon was drawn, and
    gives a value for each draw (NaN to pass over one).
    """
    names, codes = np.unique(surgeons, return_inverse=True)
    even = np.full(len(names), 1 / len(names))
    weights = np.random.default_rng(seed).multinomial(len(names), even, size=draws)[:, codes]
    low, high = np.nanquantile(statistic(weights), [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
