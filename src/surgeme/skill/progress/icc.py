"""The intraclass correlation of a two-way table, which may have holes."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from surgeme.core.errors import Unmeasurable
from surgeme.core.types import Array


class Icc(NamedTuple):
    icc: float  # ICC(2,1): absolute agreement of single measurements
    icc_low: float  # the 95% interval of McGraw and Wong (1996)
    icc_high: float
    icc_consistency: float  # ICC(3,1), which forgives a shift that all subjects share
    icc_mean: float  # ICC(2,k), of the mean of all columns
    sem: float  # the standard error of measurement, in the values' unit
    subjects: int
    columns: int


def icc(values: Array) -> Icc:
    """Of subjects × raters or occasions, NaN where missing.

    Mean squares come from fitting constants (Henderson's third method), and so are Shrout and
    Fleiss's where the table is full.
    """
    values = values[np.isfinite(values).sum(axis=1) > 1]
    values = values[:, np.isfinite(values).any(axis=0)]
    seen, (n, k) = np.isfinite(values), values.shape
    if n < 3:
        raise Unmeasurable("it needs three subjects with two values each")
    if np.nanmax(values) == np.nanmin(values):
        raise Unmeasurable("every value is the same")
    values = values - np.nanmean(values)
    by_row = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    normal = np.diag(seen.sum(axis=0)) - seen.T @ (seen / seen.sum(axis=1, keepdims=True))
    shifts, _, rank, _ = np.linalg.lstsq(normal, by_row.sum(axis=0), rcond=1e-10)
    count, of_columns = seen.sum(), shifts @ by_row.sum(axis=0)
    freedom = count - n - rank
    if rank < k - 1 or freedom < 1:
        raise Unmeasurable("too few subjects share the same raters or occasions")
    total = np.nansum(values**2)
    residual = max((by_row**2).sum() - of_columns, 1e-14 * total)
    rows = (np.nansum((values - np.nanmean(values, axis=0)) ** 2) - residual) / (n - 1)
    rows, columns, error = max(rows, 0), of_columns / (k - 1), residual / freedom
    each_row, each_column = (count - k) / (n - 1), (count - n) / (k - 1)
    subject, shift = (rows - error) / each_row, (columns - error) / each_column
    single = subject / (subject + shift + error)
    low, high = _interval(single, rows, columns, error, each_column, each_row, (n, k, freedom))
    figures = (
        single, low, high, subject / (subject + error),
        subject / max(subject + (shift + error) / k, 1e-300) if subject > 0 else 0.0,
        np.sqrt(max(shift + error, 0)),
    )  # fmt: skip
    return Icc._make([*map(float, figures), n, k])


def _interval(
    single: float,
    rows: float,
    columns: float,
    error: float,
    n: float,
    k: float,
    sizes: tuple[int, int, int],
) -> tuple[float, float]:
    """`n` and `k` are the effective counts of rows and columns."""
    subjects, occasions, freedom = sizes
    odds = k * max(single, 0) / (n * max(1 - single, 1e-15))
    a, b = odds * columns, (1 + odds * (n - 1)) * error
    degrees = (a + b) ** 2 / (a**2 / (occasions - 1) + b**2 / freedom)
    rest = k * columns + (k * n - k - n) * error
    factors = 1 / fdtri(subjects - 1, degrees, 0.975), fdtri(degrees, subjects - 1, 0.975)
    low, high = (n * (f * rows - error) / (rest + n * f * rows) for f in factors)
    return min(low, single), max(high, single)
