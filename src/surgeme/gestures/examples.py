"""Endless variations on the training trials: another set-up, another pace, another order."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.features import LEVEL, RATE, WORLD
from surgeme.gestures.scaling import Scaler
from surgeme.signals import rotations

#: Features are taken this many times a step, so that a step can start between two others.
PHASES = 2

P = dict(
    world=0.2,
    tool=0.15,
    pace=0.2,
    gain=0.15,
    shift=0.3,
    level=0.3,
    splice=0.0,
    drop=0.0,
    mirror=0.0,
)


class Examples:
    """Scaled rows and their codes (-1 if unlabelled), for all trials end to end."""

    def __init__(
        self, scaler: Scaler, trials: Sequence[Array], codes: Sequence[Array], classes: int
    ) -> None:
        self.scaler, self.classes = scaler, classes
        self.rows, self.codes = np.concatenate(trials), np.concatenate(codes)
        self.labelled = np.flatnonzero(self.codes >= 0)

    def draw(self, rng: np.random.Generator, count: int, steps: int) -> tuple[Array, Array]:
        """Stretches of count × steps × features, each disturbed in its own way, with codes.

        One that runs past the end of a trial goes on into the next.
        """
        pace = np.exp(rng.normal(0, P["pace"], (count, 1)))
        along = PHASES * pace * (np.arange(steps) - steps / 2)
        middles = rng.choice(self.labelled, (count, 2))
        cut = np.where(rng.random((count, 1)) < P["splice"], rng.integers(0, steps, (count, 1)), 0)
        middle = np.where(np.arange(steps) < cut, middles[:, :1], middles[:, 1:])
        at = np.rint(middle + along).astype(int) % len(self.rows)
        turn, shift = self._disturbance(rng, pace)
        return self.rows[at] @ turn + shift[:, None], self.codes[at]

    def _disturbance(self, rng: np.random.Generator, pace: Array) -> tuple[Array, Array]:
        """For each stretch, a matrix and an offset that turn, stretch and shift its features."""
        scaler, count, width = self.scaler, len(pace), self.rows.shape[1]
        frames = sorted({block.frame for block in scaler.blocks})
        spread = np.array([P["world"] if frame == WORLD else P["tool"] for frame in frames])
        angles = rng.normal(size=(len(frames), count, 3)) * spread[:, None, None]
        spatial = rotations.to_matrix(rotations.from_rotation_vector(angles))
        planar = rotations.to_matrix(rotations.from_rotation_vector(angles * [0, 0, 1]))
        turn = np.tile(np.eye(width, dtype=np.float32), (count, 1, 1))
        shift = rng.normal(size=(count, width))
        gain = np.exp(rng.normal(0, P["gain"], (count, len(scaler.blocks), 1)))
        gain *= rng.random(gain.shape) >= P["drop"]
        gains = np.empty((count, width))
        for n, block in enumerate(scaler.blocks):
            columns, size = block.columns, block.stop - block.start
            if block.frame and size in (2, 3):
                matrices = spatial if size == 3 else planar
                turn[:, columns, columns] = matrices[frames.index(block.frame), :, :size, :size]
            gains[:, columns] = gain[:, n] * (np.sqrt(pace) if block.kind == RATE else 1)
            shift[:, columns] *= {RATE: 0, LEVEL: P["level"]}.get(block.kind, P["shift"])
        # Vectors turn about their own origin, not about their mean.
        origin = scaler.mean / scaler.spread
        shift += (origin @ turn - origin) * gains
        return turn * gains[:, None].astype(np.float32), shift.astype(np.float32)
