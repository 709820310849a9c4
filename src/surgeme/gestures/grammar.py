"""Which gesture tends to follow which, and the likeliest sequence in the light of that."""

from collections.abc import Sequence

import numba
import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.labels import runs

P = dict(smooth=0.3, weight=0.3)


def fit_grammar(trials: Sequence[Array], classes: int) -> Array:
    """The chance of each gesture in the next frame (columns), given this frame's (rows)."""
    counts, lengths = np.full((classes, classes), P["smooth"]), np.ones((2, classes))
    for codes in trials:
        starts, ends, order = runs(codes[codes >= 0])
        np.add.at(counts, (order[:-1], order[1:]), 1)
        np.add.at(lengths[0], order, ends - starts)
        np.add.at(lengths[1], order, 1)
    np.fill_diagonal(counts, 0)
    leave = np.minimum(lengths[1] / lengths[0], 0.5)
    return np.diag(1 - leave) + leave[:, None] * counts / counts.sum(axis=1, keepdims=True)


def decode(log_beliefs: Array, grammar: Array) -> Array:
    return _viterbi(P["weight"] * log_beliefs.astype(float), np.log(grammar))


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
