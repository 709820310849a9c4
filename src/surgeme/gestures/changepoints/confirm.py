"""Drop the boundaries that autocorrelation alone explains.

Stationary noise that is smooth enough looks piecewise to any cost that takes samples as
independent. So a boundary stays only if, in some channel, the stretches on its two sides are
predicted from their own past clearly better by two autoregressions than by one.

A stretch of very smooth noise can be fitted almost perfectly, so the test first charges for the
precision of each coefficient too. That also rejects gentle changes in real motion. It is dropped
when boundaries survive it so often that the recording is nothing like stationary.
"""

from itertools import pairwise

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.changepoints.frames import Channel, Frames

#: Each predictor is the mean of the frames between two of these distances into the past.
_LAGS = (0, 1, 2, 3, 5, 8, 13, 21, 34)
_RIDGE = 1e-8
_WARY, _TRUSTING = 4.0, 3.0  # the evidence needed, for each log of the places to look
_EVENTFUL = 10.0  # seconds; the wary test must keep a boundary this often, on average


def confirm(frames: Frames, boundaries: Array) -> Array:
    """The boundaries (in frames) that are left when the unconvincing go, weakest first."""
    channels, length = frames.channels, len(frames.time)
    places = np.log(length * len(channels))
    moments = [_moments(channel, np.r_[0, boundaries, length]) for channel in channels]
    certain = _prune(boundaries, moments, _WARY * places, wary=True)
    if len(certain) * _EVENTFUL < length / frames.rate:
        return certain
    return _prune(boundaries, moments, _TRUSTING * places, wary=False)


def _prune(boundaries: Array, moments: list[list[Array]], needed: float, wary: bool) -> Array:
    while len(boundaries):
        evidence = np.max([_gains(columns, wary) for columns in moments], axis=0)
        # Neighbours share a stretch, so only one of the two can go in a round.
        around = np.r_[np.inf, evidence, np.inf]
        weak = (evidence < needed) & (evidence < around[:-2]) & (evidence <= around[2:])
        if not weak.any():
            break
        boundaries = boundaries[~weak]
        firsts = np.flatnonzero(np.r_[True, ~weak])
        moments = [[np.add.reduceat(m, firsts) for m in columns] for columns in moments]
    return boundaries


def _moments(channel: Channel, edges: Array) -> list[Array]:
    """For each column and stretch, the products of [1, earlier columns, its past, itself]."""
    usable, result = _usable(channel.seen), []
    for index, column in enumerate(channel.values.T):
        total = np.r_[np.zeros(_LAGS[-1] + 1), column].cumsum()
        back = [total[_LAGS[-1] - lag :][: len(column)] for lag in _LAGS]
        past = [
            (near - far) / n for (near, far), n in zip(pairwise(back), np.diff(_LAGS), strict=True)
        ]
        rows = np.array([np.ones(len(column)), *channel.values.T[:index], *past, column]) * usable
        result.append(np.array([rows[:, a:b] @ rows[:, a:b].T for a, b in pairwise(edges)]))
    return result


def _usable(seen: Array) -> Array:
    """The frames whose recent past was observed: the longer a gap, the longer its shadow."""
    usable = seen.copy()
    usable[: _LAGS[-1]] = usable[-1] = False  # the last frame may be short of samples
    changes = np.flatnonzero(np.diff(np.r_[True, seen, True]))
    for start, end in changes.reshape(-1, 2):
        usable[end : end + min(2 * (end - start - 1), _LAGS[-1])] = False
    return usable


def _gains(columns: list[Array], wary: bool) -> Array:
    """For each boundary, how much better the two stretches score apart than together."""
    gains = np.zeros(len(columns[0]) - 1)
    for moments in columns:
        apart = _scores(moments, wary)
        gains += _scores(moments[:-1] + moments[1:], wary) - apart[:-1] - apart[1:]
    counts = columns[0][:, 0, 0]
    return np.where(np.minimum(counts[:-1], counts[1:]) > 3, gains, 0.0)


def _scores(moments: Array, wary: bool) -> Array:
    """Each stretch's corrected Akaike criterion, at the number of predictors that suits it."""
    size = moments.shape[1]
    count = np.maximum(moments[:, :1, 0], 1)
    factor = np.linalg.cholesky(moments / count[..., None] + _RIDGE * np.eye(size))
    # The log of the residual variance after 1, 2, … predictors.
    residual = np.log(np.cumsum(factor[:, -1, :0:-1] ** 2, axis=1)[:, ::-1])
    predictors = np.arange(1, size)
    scores = count * (residual + 2 * (predictors + 1) / np.maximum(count - predictors - 2, 1e-3))
    if wary:
        information = 2 * np.log(factor.diagonal(axis1=1, axis2=2)[:, :-1]).cumsum(axis=1)
        scores += np.maximum(information - predictors * residual, 0)
    return np.asarray(scores.min(axis=1))
