"""Raw features brought to one scale, and freed of what differs between set-ups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.features import GRIP, PLACE, RATE, SIZE, Block

_LIMIT = 5.0
_KNEE = 0.5  # as a share of a feature's mean size: above it, the scale turns logarithmic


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
    sizes: Array  # for each column, its block's mean length; for a grip, its spread
    mean: Array
    spread: Array

    def __post_init__(self) -> None:
        widths = [block.stop - block.start for block in self.blocks]
        kinds = np.repeat([block.kind for block in self.blocks], widths)
        self._owner = np.repeat(np.arange(len(widths)), widths)
        self._starts = np.array([block.start for block in self.blocks])
        self._amounts, self._grips = kinds == SIZE, kinds == GRIP
        self._squashed, self._centred = np.isin(kinds, (RATE, SIZE)), np.isin(kinds, (PLACE, GRIP))

    @classmethod
    def fit(cls, blocks: Sequence[Block], trials: Sequence[Array], causal: bool) -> Self:
        width = blocks[-1].stop
        scaler = cls(list(blocks), np.ones(width), np.zeros(width), np.ones(width))
        raw = np.concatenate(trials)
        sizes = np.where(scaler._grips, np.abs(raw - _mean(raw)), scaler._lengths(raw))
        scaler.sizes = _positive(_mean(sizes))
        rows = np.concatenate([scaler._relative(trial, Usual(causal)) for trial in trials])
        scaler.mean = _mean(rows)
        spread = np.sqrt(_mean(scaler._lengths(rows - scaler.mean) ** 2))
        # What never varied in training teaches nothing, and its rounding must not be magnified.
        varied = spread > 1e-7 * scaler.sizes * ~scaler._squashed + 1e-9 * scaler._squashed
        widths = np.bincount(scaler._owner)[scaler._owner]
        scaler.spread = np.where(varied, spread / np.sqrt(widths), 1e30)
        return scaler

    def __call__(self, raw: Array, usual: Usual) -> Array:
        """Rows of about zero mean and unit spread. What is missing becomes zero."""
        rows = (self._relative(raw, usual) - self.mean) / self.spread
        return np.where(np.isfinite(rows), rows.clip(-_LIMIT, _LIMIT), 0).astype(np.float32)

    def _lengths(self, rows: Array) -> Array:
        return np.sqrt(np.add.reduceat(rows * rows, self._starts, axis=1))[:, self._owner]

    def _relative(self, raw: Array, usual: Usual) -> Array:
        knee = _KNEE * self.sizes
        ratio = np.maximum(self._lengths(raw) / knee, 1e-9)
        rows = np.where(self._squashed, raw / knee * (np.arcsinh(ratio) / ratio), raw)
        activity = np.fmin(np.fmax(rows[:, self._amounts], 0), 1).sum(axis=1)
        centred = self._centred
        mean, spread = usual(raw[:, centred], activity**2 + 1e-3)
        spread = np.where(self._grips[centred], spread + 0.2 * self.sizes[centred], 1)
        rows[:, centred] = (raw[:, centred] - mean) / spread
        return rows


def _mean(rows: Array) -> Array:
    return np.nansum(rows, axis=0) / np.maximum(np.isfinite(rows).sum(axis=0), 1)


def _positive(values: Array) -> Array:
    return np.where(values > 1e-12, values, 1.0)
