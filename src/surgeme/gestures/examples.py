"""Endless variations on the training trials: another set-up, another pace, another order."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.features import LEVEL, RATE, WORLD, column_kinds
from surgeme.gestures.scaling import Scaler
from surgeme.signals import rotations

#: Features are taken this many times a step, so that a step can start between two others.
PHASES = 2

# Standard deviations: of turns in radians, of the logarithms of factors, and of scaled features.
_WORLD_TURN, _TOOL_TURN = 0.3, 0.2
_PACE, _GAIN = 0.25, 0.2
_SHIFT, _SHIFTS = 0.35, {RATE: 0.0, LEVEL: 0.6}
_SILENCED = 0.05  # the share of features that are missing from a stretch
#: The chance at each step of a jump to another place, so that no order of gestures is relied on.
#: It rises from the first to the second where the labels show too few changes to prove an order.
_JUMPS, _MOST_JUMPS, _FEW_CHANGES = 0.004, 0.03, 60


class Examples:
    """Scaled rows and their codes (-1 if unlabelled), for all trials end to end."""

    def __init__(
        self, scaler: Scaler, trials: Sequence[Array], codes: Sequence[Array], classes: int
    ) -> None:
        self.scaler, self.classes = scaler, classes
        self.rows, self.codes = np.concatenate(trials), np.concatenate(codes)
        self.labelled = np.flatnonzero(self.codes >= 0)
        self.kinds = column_kinds(scaler.blocks)
        # A few trials cannot show how much trials differ, so that much more is assumed.
        self.doubt = 1 + 1 / len(trials)
        changes = sum(np.count_nonzero(np.diff(own[own >= 0])) for own in codes)
        self.jumps = max(_JUMPS, _MOST_JUMPS * _FEW_CHANGES / max(changes, _FEW_CHANGES))

    def draw(self, rng: np.random.Generator, count: int, steps: int) -> tuple[Array, Array]:
        """Stretches, each disturbed in its own way: count × steps × features, and their codes.

        One that runs past the end of a trial goes on into the next.
        """
        pace = np.exp(rng.normal(0, _PACE, (count, 1)))
        along = PHASES * pace * (np.arange(steps) - steps // 2)
        piece = (rng.random((count, steps)) < self.jumps).cumsum(axis=1)
        middle = np.take_along_axis(rng.choice(self.labelled, (count, steps + 1)), piece, axis=1)
        at = np.rint(middle + along).astype(int) % len(self.rows)
        rows = self.rows[at]
        self._turn(rows, rng)
        self._stretch_and_shift(rows, pace, rng)
        return rows, self.codes[at]

    def _turn(self, rows: Array, rng: np.random.Generator) -> None:
        """As if the tracker stood elsewhere, and each instrument were held another way."""
        vectors = [b for b in self.scaler.blocks if b.frame and b.stop - b.start > 1]
        origin = (self.scaler.mean / self.scaler.spread).astype(np.float32)
        for frame in sorted({block.frame for block in vectors}):
            angles = rng.normal(0, _WORLD_TURN if frame == WORLD else _TOOL_TURN, (len(rows), 3))
            turns = rotations.from_rotation_vector(np.stack([angles * [0, 0, 1], angles]))
            planar, spatial = rotations.to_matrix(turns).astype(np.float32)
            for block in (block for block in vectors if block.frame == frame):
                own = block.columns
                turn = spatial if block.stop - block.start == 3 else planar[:, :2, :2]
                # A vector turns about its own origin, not about its mean.
                rows[..., own] = rows[..., own] @ turn + (origin[own] @ turn - origin[own])[:, None]

    def _stretch_and_shift(self, rows: Array, pace: Array, rng: np.random.Generator) -> None:
        widths = [block.stop - block.start for block in self.scaler.blocks]
        shape = len(rows), len(widths)
        gain = rng.lognormal(0, _GAIN, shape) * (rng.random(shape) >= _SILENCED)
        gain = gain.repeat(widths, axis=1) * np.where(np.equal(self.kinds, RATE), np.sqrt(pace), 1)
        shift = rng.normal(0, [_SHIFTS.get(kind, _SHIFT) for kind in self.kinds], gain.shape)
        rows *= gain[:, None].astype(np.float32)
        rows += self.doubt * shift[:, None].astype(np.float32)
