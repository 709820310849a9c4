"""Which gesture tends to follow which, and the likeliest sequence in the light of that."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numba
import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.labels import runs

_UNSEEN = 0.3  # every change of gesture counts as seen this often, so none is forbidden
_FREE = 0.1  # the share of changes that go anywhere, however fixed the order was in training
_EVIDENCE = 0.5  # neighbouring frames say much the same, so each counts for less than one
_FAIRNESS = 0.3  # how much of a common gesture's head start is taken back


class Grammar(NamedTuple):
    moves: Array  # the log chance of each gesture in the next frame (columns), given this one's
    shares: Array  # the log of each gesture's share of the time

    @classmethod
    def fit(cls, trials: Sequence[Array], classes: int) -> Self:
        changes = np.full((classes, classes), _UNSEEN)
        frames, visits = np.ones((2, classes))
        for codes in trials:
            starts, ends, order = runs(codes[codes >= 0])
            np.add.at(changes, (order[:-1], order[1:]), 1)
            np.add.at(frames, order, ends - starts)
            np.add.at(visits, order, 1)
        np.fill_diagonal(changes, 0)
        follows = (1 - _FREE) * changes / changes.sum(axis=1, keepdims=True)
        follows += _FREE * (1 - np.eye(classes)) / (classes - 1)
        leave = np.minimum(visits / frames, 0.5)
        moves = np.diag(1 - leave) + leave[:, None] * follows
        return cls(np.log(moves), np.log(frames / frames.sum()))

    def decode(self, log_beliefs: Array) -> Array:
        """The likeliest code for each frame. A sequence may start and end with any gesture."""
        return _viterbi(_EVIDENCE * (log_beliefs - _FAIRNESS * self.shares), self.moves)


@numba.njit(cache=True, nogil=True)
def _viterbi(evidence: Array, moves: Array) -> Array:
    frames, states = evidence.shape
    best, came = np.zeros((frames + 1, states)), np.zeros((frames, states), np.int64)
    for t in range(frames):
        for to in range(states):
            top = -np.inf
            for source in range(states):
                if best[t, source] + moves[source, to] > top:
                    top, came[t, to] = best[t, source] + moves[source, to], source
            best[t + 1, to] = top + evidence[t, to]
    path, state = np.zeros(frames, np.int64), 0
    for last in range(states):
        if best[frames, last] > best[frames, state]:
            state = last
    for t in range(frames - 1, -1, -1):
        path[t], state = state, came[t, state]
    return path
