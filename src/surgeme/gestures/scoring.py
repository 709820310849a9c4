"""How well predicted gestures agree with labelled ones. Scores are percentages.

A sequence here is an integer code for each sample, where -1 means no gesture.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.labels import runs

OVERLAPS = (10, 25, 50)
_ROUNDING = 1e-6


class Boundaries(NamedTuple):
    found: int
    missed: int
    false: int
    error: float | None  # the mean distance of those found, in seconds

    @property
    def f1(self) -> float:
        wrong = self.missed + self.false
        return 200 * self.found / (2 * self.found + wrong) if wrong else 100.0


def score(
    time: Array, truth: Array, predicted: Array, tolerance: float = 0.5, margin: float = 0.0
) -> dict[str, float | None]:
    """Every score of one trial. Samples with no true gesture are cut out first.

    Accuracy alone also leaves out a window `margin` seconds wide around each true transition.
    """
    right = accuracy(time, truth, predicted, margin)
    clock, truth, predicted = _labelled_only(time, truth, predicted)
    found = match_boundaries(transitions(clock, truth), transitions(clock, predicted), tolerance)
    return {
        "accuracy": right,
        "edit": edit_score(truth, predicted),
        **{f"f1_{k}": overlap_f1(truth, predicted, k / 100) for k in OVERLAPS},
        "boundary_f1": found.f1,
        "boundary_error": found.error,
    }


def accuracy(time: Array, truth: Array, predicted: Array, margin: float = 0.0) -> float | None:
    clock, truth, predicted = _labelled_only(time, truth, predicted)
    correct = (truth == predicted)[away_from_transitions(clock, truth, margin)]
    return 100 * float(correct.mean()) if len(correct) else None


def average(values: Iterable[float | None]) -> float | None:
    """The mean of the scores that there are."""
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _labelled_only(time: Array, truth: Array, predicted: Array) -> tuple[Array, Array, Array]:
    """The labelled samples, on a clock that stands still between them."""
    kept = truth >= 0
    lasts = np.diff(time, append=time[-1])[kept]
    return np.cumsum(lasts) - lasts, truth[kept], predicted[kept]


def transitions(time: Array, codes: Array) -> Array:
    """The time of the first sample of each gesture but the first."""
    named = codes >= 0
    return time[named][runs(codes[named])[0][1:]]


def away_from_transitions(time: Array, truth: Array, width: float) -> Array:
    """Which samples lie outside a window of this width, centred on each transition."""
    changes = transitions(time, truth) - _ROUNDING
    return np.asarray(
        (changes - width / 2).searchsorted(time) == (changes + width / 2).searchsorted(time)
    )


def edit_score(truth: Array, predicted: Array) -> float:
    """100 less the Levenshtein distance between the gesture orders, as a share of the longer."""
    short, long = sorted((runs(codes[codes >= 0])[2] for codes in (truth, predicted)), key=len)
    steps = np.arange(len(long) + 1)
    row = steps
    for i, code in enumerate(short, 1):
        row = np.r_[i, np.minimum(row[1:] + 1, row[:-1] + (long != code))]
        row = np.minimum.accumulate(row - steps) + steps
    return 100 * (1 - int(row[-1]) / max(len(long), 1))


def overlap_f1(truth: Array, predicted: Array, overlap: float) -> float:
    """Segmental F1 (Lea et al. 2017).

    A predicted segment is right if the true segment of its label that it overlaps best, by
    intersection over union, overlaps at least this much and has not been claimed already.
    """
    starts, ends, codes = runs(truth)
    guesses = [run for run in zip(*runs(predicted), strict=True) if run[2] >= 0]
    claimed = set()
    for start, end, code in guesses:
        near = slice(ends.searchsorted(start, "right"), starts.searchsorted(end))
        shared = np.minimum(end, ends[near]) - np.maximum(start, starts[near])
        union = np.maximum(end, ends[near]) - np.minimum(start, starts[near])
        ratio = shared / union * (codes[near] == code)
        if ratio.max() >= overlap:
            claimed.add(near.start + ratio.argmax())
    return 200 * len(claimed) / max(len(guesses) + int((codes >= 0).sum()), 1)


def match_boundaries(truth: Array, predicted: Array, tolerance: float) -> Boundaries:
    """Pair sorted times one to one: as many pairs as the tolerance allows, then the closest."""
    truth, predicted = np.asarray(truth, float), np.asarray(predicted, float)
    # A pair is worth 1, less a share of its distance too small for all together to cost a pair.
    scale = 2 * (tolerance + _ROUNDING) * (len(truth) + 1)
    best = np.zeros(len(predicted) + 1)
    for time in truth:
        distance = np.abs(predicted - time)
        worth = np.where(distance <= tolerance + _ROUNDING, 1 - distance / scale, 0)
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + worth))
    found = int(np.ceil(best[-1]))
    error = round(float(found - best[-1]) * scale / found, 6) if found else None
    return Boundaries(found, len(truth) - found, len(predicted) - found, error)


def confusion(truth: Array, predicted: Array, classes: int) -> Array:
    """Samples by true gesture (rows) and predicted gesture. The last column is no prediction."""
    kept = truth >= 0
    cells = truth[kept] * (classes + 1) + predicted[kept] % (classes + 1)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
