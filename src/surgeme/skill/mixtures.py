"""k-means and Gaussian-mixture EM for a few standardised points, with all starts run at once."""

from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array

#: Divided by the number of points and added to each variance. A cluster of two or three surgeons
#: would else collapse on to them.
VARIANCE_FLOOR = 0.6
_STARTS = 30


class Clusters(NamedTuple):
    labels: Array
    centres: Array  # clusters × features
    variances: Array  # likewise


def k_means(x: Array, count: int, seed: int = 0) -> Clusters:
    """The partition with the least sum of squares, from random starts on distinct points."""
    shares = _lloyd(x, count, seed)
    centres, variances = _describe(x, shares)
    scatter = (shares.sum(axis=1) * variances.sum(axis=2)).sum(axis=1)
    best = scatter.argmin()
    return Clusters(shares[best].argmax(axis=1), centres[best], variances[best])


def gaussian_mixture(x: Array, count: int, seed: int = 0) -> Clusters:
    """The likeliest mixture with a mean and a deviation for each feature, as in the TAVI paper."""
    shares = np.unique(_lloyd(x, count, seed), axis=0)
    earlier = np.full(len(shares), -np.inf)
    for _ in range(200):
        centres, variances = _describe(x, shares)
        squares = (x[:, None] - centres[:, None]) ** 2 / variances[:, None]
        density = -(squares + np.log(variances[:, None])).sum(axis=3) / 2
        joint = density + np.log(shares.mean(axis=1, keepdims=True) + 1e-12)
        each = np.logaddexp.reduce(joint, axis=2, keepdims=True)
        shares, likelihood = np.exp(joint - each), each.mean(axis=(1, 2))
        if np.abs(likelihood - earlier).max() < 1e-5:
            break
        earlier = likelihood
    best = likelihood.argmax()
    return Clusters(shares[best].argmax(axis=1), centres[best], variances[best])


def _lloyd(x: Array, count: int, seed: int) -> Array:
    """Memberships, starts × points × clusters."""
    distinct = np.unique(x, axis=0)
    draws = np.random.default_rng(seed).random((_STARTS, len(distinct)))
    centres = distinct[draws.argsort(axis=1)[:, :count]]
    for _ in range(200):
        nearest = ((x[:, None] - centres[:, None]) ** 2).sum(axis=3).argmin(axis=2)
        shares = np.eye(count)[nearest]
        earlier, centres = centres, _describe(x, shares)[0]
        if np.array_equal(earlier, centres):
            break
    return shares


def _describe(x: Array, shares: Array) -> tuple[Array, Array]:
    weights = (shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)).transpose(0, 2, 1)
    centres = weights @ x
    return centres, weights @ x**2 - centres**2 + VARIANCE_FLOOR / len(x)
