"""Raw features brought to one scale, and freed of what differs between set-ups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.features import AXIS, GRIP, LOAD, PLACE, RATE, SIZE, Block, column_kinds

_LIMIT = 5.0
#: Above this share of its mean length, the scale of a feature turns logarithmic.
_KNEES = {RATE: 0.25, SIZE: 0.25, LOAD: 0.25, PLACE: 1.0}


class Usual:
    """Each column's mean and spread within one trial. Idle time counts for little."""

    def __init__(self, causal: bool) -> None:
        self.causal = causal
        self.sums: Array | float = 0.0

    def __call__(self, rows: Array, weights: Array) -> tuple[Array, Array]:
        """Over these rows and all earlier ones; if causal, for each row up to itself."""
        seen = np.isfinite(rows)
        weights, rows = weights[:, None] * seen, np.where(seen, rows, 0)
        terms = np.stack([weights, weights * rows, weights * rows * rows])
        sums = self.sums + (terms.cumsum(1) if self.causal else terms.sum(1, keepdims=True))
        self.sums = sums[:, -1:]
        mean, square = sums[1:] / np.maximum(sums[0], 1e-12)
        return mean, np.sqrt(np.maximum(square - mean * mean, 0))


@dataclass
class Scaler:
    """The columns of a vector share one scale, so that a scaled vector can still be turned."""

    blocks: list[Block]
    sizes: Array  # for each column, its block's mean length; for a grip, its mean deviation
    mean: Array
    spread: Array

    def __post_init__(self) -> None:
        kinds = np.array(column_kinds(self.blocks))
        self._starts = np.array([block.start for block in self.blocks])
        self._owner = self._starts.searchsorted(np.arange(len(kinds)), "right") - 1
        self._amounts, self._grips = kinds == SIZE, kinds == GRIP
        self._centred = np.isin(kinds, (PLACE, AXIS, GRIP))
        self._knees = np.array([_KNEES.get(kind, 1e3) for kind in kinds])

    @classmethod
    def fit(cls, blocks: Sequence[Block], trials: Sequence[Array], causal: bool) -> Self:
        width = blocks[-1].stop
        scaler = cls(list(blocks), np.ones(width), np.zeros(width), np.ones(width))
        raw = np.concatenate(trials)
        scaler.sizes = scaler._mean_lengths(np.where(scaler._grips, raw - _mean(raw), raw))
        rows = np.concatenate([scaler._centre(trial, Usual(causal)) for trial in trials])
        scaler.sizes = np.where(scaler._grips, scaler.sizes, scaler._mean_lengths(rows))
        rows = scaler._squash(rows)
        scaler.mean = _mean(rows)
        spread = np.sqrt(_mean(scaler._lengths(rows - scaler.mean) ** 2))
        widths = np.bincount(scaler._owner)[scaler._owner]
        # What never varied in training teaches nothing, and its rounding must not be magnified.
        varied = spread > 1e-9 * np.maximum(scaler._mean_lengths(raw), 1e-3)
        scaler.spread = np.where(varied, spread / np.sqrt(widths), 1e30)
        return scaler

    def __call__(self, raw: Array, usual: Usual) -> Array:
        """Rows of about zero mean and unit spread. What is missing becomes zero."""
        rows = (self._squash(self._centre(raw, usual)) - self.mean) / self.spread
        return np.where(np.isfinite(rows), rows.clip(-_LIMIT, _LIMIT), 0).astype(np.float32)

    def _lengths(self, rows: Array) -> Array:
        return np.sqrt(np.add.reduceat(rows * rows, self._starts, axis=1))[:, self._owner]

    def _mean_lengths(self, rows: Array) -> Array:
        lengths = _mean(self._lengths(rows))
        return np.where(lengths > 1e-12, lengths, 1.0)

    def _centre(self, raw: Array, usual: Usual) -> Array:
        amounts, centred = self._amounts, self._centred
        activity = np.fmax(raw[:, amounts] / self.sizes[amounts], 0).clip(max=0.5).sum(axis=1)
        mean, spread = usual(raw[:, centred], activity**2 + 1e-3)
        spread = np.where(self._grips[centred], spread + 0.2 * self.sizes[centred], 1)
        rows = raw.copy()
        rows[:, centred] = (raw[:, centred] - mean) / spread
        return rows

    def _squash(self, rows: Array) -> Array:
        ratio = np.maximum(self._lengths(rows) / (self._knees * self.sizes), 1e-9)
        return np.where(self._grips, rows, rows * (np.arcsinh(ratio) / ratio))


def _mean(rows: Array) -> Array:
    return np.nansum(rows, axis=0) / np.maximum(np.isfinite(rows).sum(axis=0), 1)
