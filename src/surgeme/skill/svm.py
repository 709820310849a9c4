"""The guidewire paper's support vector machine.

A chance level needs thousands of fits to one kernel, so the dual is solved here, by sequential
minimal optimisation with second-order selection (Fan, Chen and Lin 2005). The tests hold it to
scikit-learn's `SVC`.
"""

import numpy as np
from numba import njit

from surgeme.core.types import Array
from surgeme.skill.features import Scaling

C, GAMMA = 0.8, 20.0


def paper_svm(train: Array, surgeons: Array, labelings: Array, test: Array) -> Array:
    """Group codes for `test` under each labelling of `train`; pairs of groups vote.

    Like the paper's, it takes no notice of whose trial is whose.
    """
    scale = Scaling.unit_range(train)
    x = scale(train)
    kernel, across = _kernel(x, x), _kernel(x, scale(test))
    groups = labelings.max() + 1
    present = np.array([(labelings == group).any(axis=1) for group in range(groups)])
    votes = np.repeat(present[:, :, None], len(test), axis=2).astype(int)
    for b in range(groups):
        for a in range(b):
            both = present[a] & present[b]
            signs = (labelings[both] == a).astype(float) - (labelings[both] == b)
            weights, offsets = np.zeros_like(signs), np.zeros(len(signs))
            _solve(kernel, signs, C, weights, np.empty(len(x)), offsets)
            first = weights @ across + offsets[:, None] > 0
            votes[a, both] += first
            votes[b, both] += ~first
    return votes.argmax(axis=0)


def _kernel(x: Array, y: Array) -> Array:
    squares = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T
    return np.asarray(np.exp(-GAMMA * np.maximum(squares, 0)))


@njit(cache=True, nogil=True)
def _solve(
    kernel: Array, signs: Array, cost: float, weights: Array, error: Array, offsets: Array
) -> None:
    """Fill in the signed weights and the offset for each row of signs (0 leaves a trial out)."""
    count = len(kernel)
    for row in range(len(signs)):
        y, w = signs[row], weights[row]
        for t in range(count):
            error[t] = y[t]
        top = bottom = 0.0
        for _ in range(1000 * count):
            # A weight lies between 0 and cost × sign: raise one, and lower another by as much.
            i, j, top, bottom, best = 0, 0, -np.inf, np.inf, 0.0
            for t in range(count):
                if error[t] > top and w[t] < max(cost * y[t], 0.0):
                    i, top = t, error[t]
            for t in range(count):
                if w[t] > min(cost * y[t], 0.0):
                    bottom = min(bottom, error[t])
                    gain = max(top - error[t], 0.0) ** 2 / max(2 - 2 * kernel[i, t], 1e-12)
                    if gain > best:
                        j, best = t, gain
            if top - bottom < 1e-3:
                break
            ceiling, floor = max(cost * y[i], 0.0), min(cost * y[j], 0.0)
            step = (top - error[j]) / max(2 - 2 * kernel[i, j], 1e-12)
            step = min(step, ceiling - w[i], w[j] - floor)
            w[i] = ceiling if step == ceiling - w[i] else w[i] + step
            w[j] = floor if step == w[j] - floor else w[j] - step
            for t in range(count):
                error[t] -= step * (kernel[i, t] - kernel[j, t])
        offsets[row] = (top + bottom) / 2
