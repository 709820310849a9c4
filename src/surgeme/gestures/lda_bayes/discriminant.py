"""Normalisation, LDA and Gaussian classes, all from sums that add and subtract between trials."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.labels import refuse_unlearnable


@dataclass
class Moments:
    """Sums over labelled rows, taken from `origin` so that no digits are lost."""

    origin: Array
    counts: Array
    sums: Array  # by class
    products: Array  # over all classes

    @classmethod
    def of(cls, trials: Iterable[tuple[Array, Array]], classes: int, origin: Array) -> Self:
        """Each trial is rows and their codes."""
        width = len(origin)
        own = cls(origin, np.zeros(classes), np.zeros((classes, width)), np.zeros((width, width)))
        for rows, codes in trials:
            rows, members = rows[codes >= 0] - origin, np.eye(classes)[codes[codes >= 0]]
            own.counts += members.sum(axis=0)
            own.sums += members.T @ rows
            own.products += rows.T @ rows
        return own

    def __sub__(self, other: Moments) -> Moments:
        return Moments(
            self.origin,
            self.counts - other.counts,
            self.sums - other.sums,
            self.products - other.products,
        )


class Projection(NamedTuple):
    mean: Array
    matrix: Array  # the normalisation is folded in; the best direction comes first

    @classmethod
    def fit(cls, moments: Moments, ridge: float) -> Self:
        """Fisher's directions: one fewer than the classes, each with unit variance within them."""
        present = np.flatnonzero(moments.counts)
        refuse_unlearnable(present)
        counts, total = moments.counts[present, None], moments.counts.sum()
        mean = moments.sums.sum(axis=0) / total
        within = moments.products / total - np.outer(mean, mean)
        spread = np.sqrt(np.maximum(within.diagonal(), 0))
        varies = spread > 1e-6 * np.abs(mean) + 1e-10 * np.abs(moments.origin) + 1e-12
        scale = varies / np.where(varies, spread, 1)
        between = (moments.sums[present] / counts - mean) * scale * np.sqrt(counts / total)
        within *= np.outer(scale, scale)
        within -= between.T @ between
        within[np.diag_indices_from(within)] += ridge
        # The directions lie in the span of the class means, which makes the eigenproblem tiny.
        solved = np.linalg.solve(within, between.T)
        ratios, mixtures = np.linalg.eigh(between @ solved)
        best = slice(-1, -1 - min(len(present) - 1, len(mean)), -1)
        matrix = solved @ mixtures[:, best] / np.sqrt(np.maximum(ratios[best], 1e-12))
        return cls(moments.origin + mean, matrix * scale[:, None])

    def __call__(self, rows: Array) -> Array:
        return rows @ self.matrix - self.mean @ self.matrix


class Gaussians(NamedTuple):
    log_priors: Array
    means: Array
    covariances: Array

    @classmethod
    def fit(cls, points: Array, codes: Array, classes: int) -> Self:
        """By maximum likelihood. A class with no points is never chosen."""
        width = points.shape[1]
        priors, means = np.full(classes, -1e300), np.zeros((classes, width))
        covariances = np.tile(1e-4 * np.eye(width), (classes, 1, 1))  # for classes of few points
        for code in np.unique(codes[codes >= 0]):
            own = points[codes == code]
            priors[code], means[code] = np.log(len(own) / (codes >= 0).sum()), own.mean(axis=0)
            covariances[code] += (own - means[code]).T @ (own - means[code]) / len(own)
        return cls(priors, means, covariances)

    def log_joint(self, points: Array) -> Array:
        """Points × classes: the logarithm of prior times density, less a constant."""
        factors = np.linalg.cholesky(self.covariances)
        whitened = np.linalg.inv(factors) @ (points - self.means[:, None]).swapaxes(1, 2)
        volumes = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return np.asarray(self.log_priors - volumes - (whitened**2).sum(axis=1).T / 2)
