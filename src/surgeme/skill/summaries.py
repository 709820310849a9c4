"""Medians and quartiles of many metrics at once."""

from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array


class Summary(NamedTuple):
    level: str
    n: int
    q1: float
    median: float
    q3: float


def summarise(values: Array, level: str = "") -> list[Summary]:
    """Each column's, over its finite values, interpolated as `numpy.quantile` does."""
    counts = np.isfinite(values).sum(axis=0)
    rising = np.sort(np.vstack([values, np.full(values.shape[1], np.nan)]), axis=0)
    place = np.outer([0.25, 0.5, 0.75], np.maximum(counts - 1, 0))
    low, high = (
        np.take_along_axis(rising, nearest(place).astype(int), axis=0)
        for nearest in (np.floor, np.ceil)
    )
    quartiles = low + (high - low) * (place % 1)
    return [Summary(level, *row) for row in zip(counts.tolist(), *quartiles.tolist(), strict=True)]
