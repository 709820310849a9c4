"""The compiled inner loops. They share a file because Numba's cache watches one file at a time."""

import numpy as np
from numba import njit

from surgeme.core.types import Array

_BATCH = 40  # not a power of two, whose rows would compete for the same cache lines


@njit(cache=True, nogil=True, error_model="numpy")
def log_determinants(
    moments: Array, widths: Array, ridges: Array, starts: Array, ends: Array
) -> Array:
    """log det(covariance + ridge) for each stretch and group, by Gaussian elimination.

    A batch of stretches lies along the innermost axis, so that each step is a vector instruction.
    Eliminating the leading constant column is what subtracts the mean.
    """
    result = np.zeros((len(starts), len(widths)))
    work, column = np.empty((moments.shape[1], _BATCH)), np.empty((moments.shape[1], _BATCH))
    inverse, product = np.empty(_BATCH), np.empty(_BATCH)
    for first in range(0, len(starts), _BATCH):
        size = min(_BATCH, len(starts) - first)
        for c in range(size):
            high, low = ends[first + c], starts[first + c]
            for entry in range(moments.shape[1]):
                work[entry, c] = moments[high, entry] - moments[low, entry]
        base = 0
        for group in range(len(widths)):
            width, ridge = widths[group], ridges[group]
            bessel = 1.0 if width > 1 else 0.0  # as in ruptures, so that the boundaries agree
            for c in range(size):
                inverse[c], product[c] = 1 / max(work[base, c], 1.0), 1.0
            for j in range(1, width + 1):
                for i in range(j, width + 1):
                    row = base + i * (i + 1) // 2
                    for c in range(size):
                        column[i, c] = work[row + j - 1, c]
                    for k in range(j, i + 1):
                        for c in range(size):
                            work[row + k, c] -= column[i, c] * column[k, c] * inverse[c]
                pivot = base + j * (j + 3) // 2
                for c in range(size):
                    freedom = max(work[base, c] - bessel, 1.0)
                    scatter = max(work[pivot, c], 0.0) + ridge * freedom
                    inverse[c] = 1 / scatter
                    product[c] *= scatter / freedom
                if j % 8 == 0 or j == width:  # before the product can overflow
                    for c in range(size):
                        result[first + c, group] += np.log(product[c])
                        product[c] = 1.0
            base += (width + 1) * (width + 2) // 2
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def last_boundaries(
    moments: Array,
    rows: Array,
    widths: Array,
    ridges: Array,
    weights: Array,
    penalty: float,
    slack: float,
    shortest: int,
    capacity: int,
) -> Array:
    """For each end, where the last segment of the cheapest partition up to there starts.

    This is PELT with one more saving. Scatter only grows as rows are added, so an earlier
    determinant bounds the present one, and a start whose bound cannot win is not evaluated.
    """
    cells = len(moments) - 1
    best, totals = np.zeros(cells + 1), np.zeros(cells + 1)
    known = np.zeros((cells + 1, len(widths)))  # by start: its determinants, when last evaluated
    last, known_at, expiry, starts, stale, ends = np.zeros((6, cells + 1), np.int64)
    held = 1
    for end in range(shortest, cells + 1):
        if end >= 2 * shortest:
            starts[held] = end - shortest
            held += 1
        lowest = np.inf
        for turn in range(2):  # the last winner and the newcomer first: they set the bar
            count = 0
            for start in starts[:held]:
                due = known_at[start] == 0 or start == last[end - 1] or held > capacity
                if turn and known_at[start] != end:
                    bound = best[start]
                    for g in range(len(widths)):
                        now = rows[end, g] - rows[start, g]
                        then = rows[known_at[start], g] - rows[start, g]
                        dilution = widths[g] * (now - then) / max(then - 1, 1.0)
                        bound += weights[g] * now * (known[start, g] - dilution)
                    totals[start], due = bound, bound <= lowest
                if due and known_at[start] != end:
                    stale[count], ends[count] = start, end
                    count += 1
            fresh = log_determinants(moments, widths, ridges, stale[:count], ends[:count])
            for c in range(count):
                start = stale[c]
                totals[start], known_at[start] = best[start], end
                for g in range(len(widths)):
                    known[start, g] = fresh[c, g]
                    totals[start] += weights[g] * (rows[end, g] - rows[start, g]) * fresh[c, g]
                if totals[start] < lowest:
                    lowest, last[end] = totals[start], start
        best[end] = lowest + penalty
        spare, closest = -1, np.inf
        if held > capacity:  # of the two starts that are closest for their age, drop the worse
            for c in range(1, held):
                older, newer = starts[c - 1], starts[c]
                if (newer - older) / (end - newer) < closest:
                    closest = (newer - older) / (end - newer)
                    spare = newer if totals[newer] >= totals[older] else older
        kept = 0
        for start in starts[:held]:
            # A start that `end` has beaten is still needed until a segment can begin at `end`.
            if expiry[start] == 0 and totals[start] > best[end] + slack:
                expiry[start] = end + shortest
            if start != spare and expiry[start] != end + 1:
                starts[kept] = start
                kept += 1
        held = kept
    return last
