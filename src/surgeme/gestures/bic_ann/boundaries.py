"""ΔBIC in a growing window, and the fitting of its penalty weight."""

from collections.abc import Iterable

import numpy as np

from surgeme.core.settings.bic_ann import BicAnnSettings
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
    """The paper's search over standardised features, a row for each hop."""

    def __init__(self, scaled: Array, options: BicAnnSettings) -> None:
        self._step = step = max(round(_RESOLUTION / options.hop), 1)
        self._mixed = round(options.window / options.hop / step)
        self._cost = GaussianCost.of_groups([scaled], [_RIDGE], np.arange(0, len(scaled), step))
        self._margin = -(-(scaled.shape[1] + 1) // step)  # a covariance needs d + 1 rows
        self._first = max(-(-options.first_window // step), 2 * self._margin + 1)

    def boundaries(self, weight: float) -> Array:
        """In rows. The window grows until it holds a boundary, and starts again from there.

        It skips the rows whose feature window straddles the change: they resemble neither
        action, and would become a segment of their own.
        """
        found, start, size, cells = [], 0, self._first, self._cost.cells
        while cells - start >= 2 * self._margin:
            end = min(start + size, cells)
            splits = np.arange(start + self._margin, end - self._margin + 1)
            evidence = delta_bic(self._cost, start, splits, end, weight)
            best = int(evidence.argmax())
            # A peak at the far edge may belong to a change that has barely entered the window.
            if evidence[best] >= 0 and (best < len(splits) - 1 or end == cells):
                found.append(int(splits[best]))
                start, size = found[-1] + self._mixed, self._first
            elif end == cells:
                break
            else:
                size = int(size * _GROWTH) + 1
        return np.array(found, dtype=int) * self._step

    def against(self, codes: Array, weight: float) -> tuple[Array, Array, Array]:
        """The true boundaries and those found, counted in labelled rows, and which may be false.

        Nothing is known about unlabelled time, so a boundary within a feature window of it may
        be right but cannot be wrong.
        """
        rows, reach = self.boundaries(weight), max(self._mixed, 1) * self._step
        unlabelled = np.r_[0, np.cumsum(codes < 0)]
        clock = np.arange(len(codes)) - unlabelled[:-1]
        before, after = (unlabelled.take(rows + shift, mode="clip") for shift in (-reach, reach))
        return transitions(clock, codes), clock[rows], before == after


def fit_weight(procedures: Iterable[tuple[GrowingWindow, Array]], tolerance: float) -> float:
    """The λ that best finds the changes in each procedure's codes, to within `tolerance` rows.

    F1 is also taken at four times the tolerance, so that near misses still guide the choice.
    Of equally good values the middle one is the safest on other recordings; or the lower of two,
    since neighbours of one name are joined again, while a missed boundary stays missed.
    """
    hits, totals = np.zeros((2, len(WEIGHTS)))
    for search, codes in procedures:
        for i in reversed(range(len(WEIGHTS))):
            truth, found, judged = search.against(codes, WEIGHTS[i])
            for reach in (tolerance, 4 * tolerance):
                right = match_boundaries(truth, found, reach).found
                false = match_boundaries(truth, found[judged], reach).false
                hits[i] += right
                totals[i] += len(truth) + right + false
            if false > 10 * len(truth) + 20:  # lower weights would only add more
                totals[:i] += 2 * false
                break
    scores = hits / np.maximum(totals, 1)
    best = WEIGHTS[scores >= scores.max() - 1e-9]
    return float(best[(len(best) - 1) // 2])
