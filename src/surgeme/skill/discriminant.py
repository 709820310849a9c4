"""The default classifier: the nearest group centre, under a shrunken covariance."""

import numpy as np

from surgeme.core.types import Array
from surgeme.skill.features import Scaling

SHRINKAGE = 0.5


def discriminant(train: Array, surgeons: Array, labelings: Array, test: Array) -> Array:
    """Group codes for `test` under each labelling of `train` (labelings × trials)."""
    scale = Scaling.standard(train)
    weights, offsets = discriminant_weights(scale(train), surgeons, labelings)
    scores = np.tensordot(weights, scale(test), axes=(2, 1)) + offsets[:, :, None]
    return np.asarray(scores.argmax(axis=1))


def discriminant_weights(x: Array, surgeons: Array, labelings: Array) -> tuple[Array, Array]:
    """For scaled `x`: labelings × groups × features, and the offsets (−∞ for an absent group).

    Every surgeon weighs the same in their group's centre, and every group is equally likely. The
    covariance is the total one, which needs no labels, so a thousand shuffles cost little more
    than one fit.
    """
    covariance = (1 - SHRINKAGE) * x.T @ x / len(x) + SHRINKAGE * np.eye(x.shape[1])
    precision = np.linalg.inv(covariance)
    _, codes, trials = np.unique(surgeons, return_inverse=True, return_counts=True)
    weights, offsets = [], []
    for group in range(labelings.max() + 1):
        shares = (labelings == group) / trials[codes]
        total = shares.sum(axis=1)
        centre = shares @ x / np.maximum(total, 1e-12)[:, None]
        weights.append(centre @ precision)
        offsets.append(np.where(total > 0, -(weights[-1] * centre).sum(axis=1) / 2, -np.inf))
    return np.stack(weights, axis=1), np.stack(offsets, axis=1)
