"""Two-sided t-tests of many metrics at once, with Hedges' g and its large-sample interval."""

import numpy as np
from scipy import special

from surgeme.core.types import Array
from surgeme.skill.effects import Outcome, Z


def welch(a: Array, b: Array) -> Outcome:
    errors = [sample.var(axis=0, ddof=1) / len(sample) for sample in (a, b)]
    error = errors[0] + errors[1]
    t = (a.mean(axis=0) - b.mean(axis=0)) / _root(error, a, b)
    with np.errstate(invalid="ignore"):
        degrees = error**2 / (errors[0] ** 2 / (len(a) - 1) + errors[1] ** 2 / (len(b) - 1))
    return student(a, b)._replace(statistic=t, p=2 * special.stdtr(degrees, -np.abs(t)))


def student(a: Array, b: Array) -> Outcome:
    degrees = len(a) + len(b) - 2
    pooled = (len(a) * a.var(axis=0) + len(b) * b.var(axis=0)) / degrees
    d = (a.mean(axis=0) - b.mean(axis=0)) / _root(pooled, a, b)
    return _outcome(d, 1 / len(a) + 1 / len(b), degrees)


def paired_t(a: Array, b: Array) -> Outcome:
    d = (a - b).mean(axis=0) / _root((a - b).var(axis=0, ddof=1), a, b)
    return _outcome(d, 1 / len(a), len(a) - 1)


def _root(variance: Array, a: Array, b: Array) -> Array:
    """NaN where the only spread is rounding, since t would be as large as one likes."""
    size = np.maximum(np.abs(a).max(axis=0), np.abs(b).max(axis=0))
    return np.where(np.sqrt(variance) > 1e-12 * size, np.sqrt(variance), np.nan)


def _outcome(d: Array, error: float, degrees: int) -> Outcome:
    t = d / np.sqrt(error)
    g = d * (1 - 3 / (4 * degrees - 1))
    half = Z * np.sqrt(error + d**2 / (2 * degrees))
    p = 2 * special.stdtr(degrees, -np.abs(t))
    return Outcome(t, p, np.zeros_like(t), g, g - half, g + half)
