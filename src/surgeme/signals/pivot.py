"""Pivot calibration: where a tool's tip lies, from poses taken while the tip stays in a divot."""

from dataclasses import dataclass

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.core.units import UNKNOWN
from surgeme.signals import rotations

MIN_POSES = 4
MIN_SPREAD = 1.5  # degrees; tracker noise alone gives a few tenths
_DRAWS = 300


@dataclass(frozen=True, eq=False)
class Calibration:
    """`tip` is in the marker's frame and `pivot` in the tracker's.

    `rms` is the root mean square distance of the tip from the pivot over the poses `used`.
    `spread` is how far the tool turned about its least explored direction (RMS, in degrees), and
    `uncertainty` the tip's standard error along that direction, if errors are independent.
    """

    tip: Array
    pivot: Array
    rms: float
    unit: str
    used: int
    rejected: int
    spread: float
    uncertainty: float
    warning: str | None


def calibrate_pivot(
    position: Array, orientation: Array, *, reject_outliers: bool = False, unit: str = UNKNOWN
) -> Calibration:
    """The least-squares tip and pivot. Missing poses are left out."""
    seen = np.isfinite(position).all(axis=1) & np.isfinite(orientation).all(axis=1)
    position, turns = position[seen], rotations.to_matrix(orientation[seen])
    if len(position) < MIN_POSES:
        raise InputError(
            f"{len(position)} valid pose(s) cannot determine a tip. Give at least {MIN_POSES}, "
            "and better some dozens."
        )
    kept = _inliers(position, turns) if reject_outliers else np.ones(len(position), dtype=bool)
    position, turns = position[kept], turns[kept]
    tip, pivot, spread = _solve(position, turns)
    if np.degrees(spread) < MIN_SPREAD:
        raise InputError(
            "the poses cannot determine the tip: the tool hardly turns, or about one axis only "
            f"({np.degrees(spread):.1f}° about the others). Swivel it in a cone of about 30°."
        )
    rms = float(np.sqrt(np.mean(_misses(position, turns, tip, pivot) ** 2)))
    if rms > max(0.2 * np.linalg.norm(tip), 3.0 if unit == "mm" else 1e-6):
        raise InputError(
            f"the poses cannot determine the tip: no point of the tool stays in place (RMS "
            f"{rms:.3g}). Keep the tip in a divot, or leave out stray poses (--reject-outliers)."
        )
    uncertainty = rms / np.sqrt(3 * len(position) - 6) / spread
    warning = None
    if rms > max(0.02 * np.linalg.norm(tip), 1.0 if unit == "mm" else 1e-6):
        warning = (
            f"The tip did not stay in place (RMS {rms:.3g}), so the result may be well out. Record "
            "again, or leave out stray poses (--reject-outliers)."
        )
    counts = len(position), int((~kept).sum())
    degrees = float(np.degrees(spread))
    return Calibration(tip, pivot, rms, unit, *counts, degrees, uncertainty, warning)


def _solve(position: Array, turns: Array) -> tuple[Array, Array, float]:
    # The pivot is the mean of the tips, so centring leaves three unknowns.
    mean_turn, mean_position = turns.mean(axis=0), position.mean(axis=0)
    tip, _, _, sizes = np.linalg.lstsq(
        (turns - mean_turn).reshape(-1, 3), (mean_position - position).ravel()
    )
    return tip, mean_turn @ tip + mean_position, float(sizes[-1] / np.sqrt(len(position)))


def _misses(position: Array, turns: Array, tip: Array, pivot: Array) -> Array:
    return np.asarray(np.linalg.norm(turns @ tip + position - pivot, axis=1))


def _inliers(position: Array, turns: Array) -> Array:
    """Least median of squares, which needs no threshold and survives nearly half being wrong."""
    rng = np.random.default_rng(0)
    some = slice(None, None, 1 + len(position) // 2000)
    draws = (rng.choice(len(position), MIN_POSES, replace=False) for _ in range(_DRAWS))
    fit = min(
        (_solve(position[rows], turns[rows])[:2] for rows in draws),
        key=lambda fit: np.median(_misses(position[some], turns[some], *fit)),
    )
    for _ in range(5):
        misses = _misses(position, turns, *fit)
        limit = max(3 * np.median(misses), np.sort(misses)[MIN_POSES - 1], 1e-9)
        kept = misses <= limit
        fit = _solve(position[kept], turns[kept])[:2]
    return np.asarray(kept)
