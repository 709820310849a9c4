"""ΔBIC in a growing window, and the fitting of its penalty weight."""

from collections.abc import Iterable

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.scoring import match_boundaries, transitions

#: The values of λ that are tried. Overlapping windows repeat one another, so it is far above 1.
WEIGHTS = 2 ** np.arange(-1, 11.1, 0.5)

_RIDGE = 1e-2  # of a feature's training variance; a maximum is often constant for a while
_RESOLUTION = 0.1  # seconds between the places where a boundary may fall
_GROWTH = 1.2


def delta_bic(cost: GaussianCost, start: int, splits: Array, end: int, weight: float) -> Array:
    """½ (N log|Σ| − b log|Σ₁| − (N − b) log|Σ₂|) − ½ λ (d + ½ d (d + 1)) log N, for each split."""
    count = max(cost.rows[end, 0] - cost.rows[start, 0], 1)
    return (cost.gains(start, splits, end) - weight * cost.parameters[0] * np.log(count)) / 2


class GrowingWindow:
    """The paper's search over standardised features, a row every `hop` seconds."""

    def __init__(self, scaled: Array, hop: float, first_window: int) -> None:
        self._step = step = max(round(_RESOLUTION / hop), 1)
        self._cost = GaussianCost.of_groups([scaled], [_RIDGE], np.arange(0, len(scaled), step))
        self._margin = -(-(scaled.shape[1] + 1) // step)  # a covariance needs d + 1 rows
        self._first = max(-(-first_window // step), 2 * self._margin + 1)

    def boundaries(self, weight: float) -> Array:
        """In rows. The window grows until it holds a boundary, and starts again from there."""
        found, size, cells = [0], self._first, self._cost.cells
        while cells - found[-1] >= 2 * self._margin:
            start, end = found[-1], min(found[-1] + size, cells)
            splits = np.arange(start + self._margin, end - self._margin + 1)
            evidence = delta_bic(self._cost, start, splits, end, weight)
            best = int(evidence.argmax())
            # A peak at the far edge may belong to a change that has barely entered the window.
            if evidence[best] >= 0 and (best < len(splits) - 1 or end == cells):
                found.append(int(splits[best]))
                size = self._first
            elif end == cells:
                break
            else:
                size = int(size * _GROWTH) + 1
        return np.array(found[1:], dtype=int) * self._step


def on_labelled_clock(codes: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The true boundaries and those at `rows`, counted in labelled rows, and which may be false.

    Nothing is known about unlabelled time, so a boundary there may be right but cannot be wrong.
    """
    clock = np.cumsum(codes >= 0) - (codes >= 0)
    return transitions(clock, codes), clock[rows], (codes[rows] >= 0) & (codes[rows - 1] >= 0)


def fit_weight(procedures: Iterable[tuple[GrowingWindow, Array]], tolerance: float) -> float:
    """The λ that best finds the changes in each procedure's codes, to within `tolerance` rows.

    F1 is also taken at four times the tolerance, so that near misses still guide the choice.
    Of equally good values the middle one is the safest on other recordings.
    """
    hits, totals = np.zeros((2, len(WEIGHTS)))
    for search, codes in procedures:
        for i in reversed(range(len(WEIGHTS))):
            truth, found, judged = on_labelled_clock(codes, search.boundaries(WEIGHTS[i]))
            found = np.union1d(found[judged], np.intersect1d(found, truth))
            hits[i] += sum(match_boundaries(truth, found, t * tolerance).found for t in (1, 4))
            totals[i] += len(truth) + len(found)
            if len(found) > 10 * len(truth) + 20:  # lower weights would only add false ones
                totals[:i] += len(truth) + len(found)
                break
    scores = hits / np.maximum(totals, 1)
    best = WEIGHTS[scores >= scores.max() - 1e-9]
    return float(best[len(best) // 2])
