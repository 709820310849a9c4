"""The cost of calling a stretch of signal one Gaussian: n · log det(covariance + ridge)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.changepoints.kernels import log_determinants


class GaussianCost(NamedTuple):
    """Running moments, from which any stretch's cost follows whatever its length.

    Columns come in groups. Each has a full covariance of its own, and the groups' costs are added
    with weights. A stretch is given in cells: runs of rows that no boundary may divide.
    """

    moments: Array  # (cells + 1) × entries: per group, the lower triangle of Σ [1, x]ᵀ[1, x]
    rows: Array  # (cells + 1) × groups: the running count of observed rows
    widths: Array  # the columns in each group
    ridges: Array  # the variance added to each group's columns
    weights: Array

    @classmethod
    def of(cls, signal: Array, ridge: float = 1e-6) -> GaussianCost:
        """One full covariance over all columns, with a cell for each row."""
        signal = np.asarray(signal, dtype=float)
        return cls.of_groups([signal.reshape(len(signal), -1)], [ridge], np.arange(len(signal)))

    @classmethod
    def of_groups(
        cls, groups: Sequence[Array], ridges: Sequence[float], cells: Array
    ) -> GaussianCost:
        """`cells` holds each cell's first row. A row with a NaN is left out of its group."""
        widths = np.array([group.shape[1] for group in groups], dtype=np.int64)
        sizes = (widths + 1) * (widths + 2) // 2
        moments = np.zeros((len(cells) + 1, sizes.sum()))
        entries = iter(moments[1:].T)
        for group in groups:
            seen = np.isfinite(group).all(axis=1)
            centre = group[seen].mean(axis=0) if seen.any() else 0.0
            columns = [seen.astype(float), *np.where(seen, (group - centre).T, 0.0)]
            for i, column in enumerate(columns):
                for other in columns[: i + 1]:
                    next(entries)[:] = np.add.reduceat(column * other, cells).cumsum()
        rows = np.ascontiguousarray(moments[:, sizes.cumsum() - sizes])
        return cls(moments, rows, widths, np.array(ridges, dtype=float), np.ones(len(groups)))

    @property
    def cells(self) -> int:
        return len(self.moments) - 1

    @property
    def parameters(self) -> Array:
        """The means and covariances that a new segment adds, for each group."""
        return self.widths * (self.widths + 3) // 2

    def __call__(self, starts: Array | int, ends: Array | int) -> Array:
        first, last = (np.array(a, np.int64, ndmin=1) for a in np.broadcast_arrays(starts, ends))
        spreads = log_determinants(self.moments, self.widths, self.ridges, first, last)
        return np.asarray(((self.rows[last] - self.rows[first]) * spreads) @ self.weights)

    def gains(self, start: int, splits: Array, end: int) -> Array:
        """How much cheaper the stretch is when cut at each of `splits`."""
        return self(start, end) - self(start, splits) - self(splits, end)

    def contrasts(self, edges: Array, first: Array, second: Array) -> Array:
        """For pairs of segments, the gain per row of keeping them apart, were they equally long."""
        rows = np.diff(self.rows[edges], axis=0)
        sizes = (self.widths + 1) * (self.widths + 2) // 2
        scale = np.repeat(1e6 / np.maximum(rows, 1), sizes, axis=1)
        even = np.diff(self.moments[edges], axis=0) * scale
        table = np.vstack([-even, even])  # a difference of its rows is the sum of two segments

        def pooled(a: Array, b: Array) -> Array:
            return log_determinants(table, self.widths, self.ridges, a, b + len(even))

        alone = pooled(*[np.arange(len(even))] * 2)
        gains = pooled(first, second) - (alone[first] + alone[second]) / 2
        gains[(rows[first] == 0) | (rows[second] == 0)] = 0
        return np.maximum(gains @ self.weights, 0)
