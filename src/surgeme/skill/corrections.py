"""P values corrected for the number of tests in their family."""

import numpy as np

from surgeme.core.types import Array


def holm(p: Array) -> Array:
    """Limits the chance of any false finding in the family, however the tests are related."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def benjamini_hochberg(p: Array) -> Array:
    """Limits the expected share of false findings among the findings."""
    order = np.argsort(p)[::-1]
    corrected = np.empty(len(p))
    corrected[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return corrected
