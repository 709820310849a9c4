"""The default classifier: the nearest group centre, under a shrunken covariance."""

import numpy as np

from surgeme.core.types import Array
from surgeme.skill.features import Scaling

SHRINKAGE = 0.5


def discriminant(train: Array, surgeons: Array, labelings: Array, test: Array) -> Array:
    """Group codes for `test` under each labelling of `train` (labelings × trials).

    Every surgeon weighs the same in their group's centre, and every group is equally likely. The
    covariance is the total one, which needs no labels, so a thousand shuffles cost little more
    than one fit.
    """
    scale = Scaling.standard(train)
    x, new = scale(train), scale(test)
    covariance = (1 - SHRINKAGE) * x.T @ x / len(x) + SHRINKAGE * np.eye(x.shape[1])
    whiten = np.linalg.cholesky(np.linalg.inv(covariance))
    x, new = x @ whiten, new @ whiten
    _, codes, trials = np.unique(surgeons, return_inverse=True, return_counts=True)
    scores = []
    for group in range(labelings.max() + 1):
        weights = (labelings == group) / trials[codes]
        total = weights.sum(axis=1, keepdims=True)
        centre = weights @ x / np.maximum(total, 1e-12)
        nearness = centre @ new.T - (centre**2).sum(axis=1, keepdims=True) / 2
        scores.append(np.where(total > 0, nearness, -np.inf))
    return np.argmax(scores, axis=0)
