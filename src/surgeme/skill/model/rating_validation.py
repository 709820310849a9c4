"""The rating model on trials that it never saw, against chance and two simple rivals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.skill.model.inputs import Fold
from surgeme.skill.model.rating import fit_ratings, margin
from surgeme.skill.model.scenarios import FEWEST_SURGEONS
from surgeme.skill.model.verdict import decide
from surgeme.skill.ranks import midranks, rank_correlation, settle
from surgeme.skill.resampling import against_chance, orderings, surgeon_bootstrap


def shuffled_ratings(y: Array, surgeons: Array, limit: int, seed: int) -> tuple[Array, float]:
    """Trials × shuffles, the first as observed; and the least p that they allow.

    Surgeons swap their mean ratings and keep their own ups and downs, so a model is credited only
    for telling people apart. It learns a reversed order as easily, so that counts as the same.
    """
    _, codes, sizes = np.unique(surgeons, return_inverse=True, return_counts=True)
    means = settle(np.bincount(codes, y) / sizes)
    orders = orderings(len(sizes), limit, seed).rows
    ranks = midranks(means)
    same = (ranks[orders] == ranks).all(axis=1) | (ranks[orders] == midranks(-means)).all(axis=1)
    return y[:, None] + (means[orders] - means).T[codes], float(same.mean())


def validate_ratings(
    folds: Sequence[Fold],
    ratings: Sequence[Array],
    scales: Sequence[tuple[float, float]],
    limits: Sequence[int],
    settings: AnalysisSettings,
) -> list[dict[str, Any]]:
    """The figures for each of several ratings of the same trials, with its limit of shuffles."""
    surgeons = folds[0].table.surgeons
    folds = [f for f in folds if f.held.any() and len(set(surgeons[~f.held])) > 1]
    if len(set(surgeons)) < FEWEST_SURGEONS or not folds:
        raise Unmeasurable(f"It needs rated trials of {FEWEST_SURGEONS} surgeons or more.")
    pairs = zip(ratings, limits, strict=True)
    shuffles = [shuffled_ratings(y, surgeons, limit, settings.seed) for y, limit in pairs]
    y = np.hstack([own for own, _ in shuffles])
    parts = []
    for fold in folds:
        known, new = y[~fold.held], fold.table.rows(fold.held)
        fit = fit_ratings(fold.table.rows(~fold.held), known)
        # An estimate stays within the ratings that were seen; the interval may go beyond.
        estimates = (m(new).clip(known.min(0), known.max(0)) for m in (fit.blend, fit.duration))
        parts.append(np.broadcast_arrays(*estimates, known.mean(0), fit.margin, fit.mean_margin))
    held, rows = np.nonzero(np.stack([fold.held for fold in folds]))
    edges = np.cumsum([own.shape[1] for own, _ in shuffles])[:-1]
    outputs = np.split(np.concatenate(parts, axis=1), edges, axis=2)
    names = np.array([fold.name for fold in folds])[held]
    return [
        _figures(own[rows], least_p, out, scale, rows, surgeons[rows], names, settings)
        for (own, least_p), out, scale in zip(shuffles, outputs, scales, strict=True)
    ]


def _figures(
    shuffled: Array,
    least_p: float,
    outputs: Array,
    scale: tuple[float, float],
    rows: Array,
    surgeons: Array,
    folds: Array,
    settings: AnalysisSettings,
) -> dict[str, Any]:
    y, (estimate, by_duration, by_mean, half, mean_half) = shuffled[:, 0], outputs[:, :, 0]
    null = np.nan_to_num(rank_correlation(outputs[0], shuffled))
    chance, p = against_chance(null)
    error, mean_error = np.abs(estimate - y), np.abs(by_mean - y)
    low, high = np.clip([estimate - half, estimate + half], *scale)
    each = {
        n: _spearman(estimate[folds == n], y[folds == n]) for n in dict.fromkeys(folds.tolist())
    }
    defined = [rho for rho in each.values() if rho is not None]
    useful = bool(null[0] > 0 and error.mean() < mean_error.mean())
    count = len(set(surgeons))
    words = f"Spearman {null[0]:.2f}, error {error.mean():.2g} against {mean_error.mean():.2g}"
    verdict = decide("rating", f"{words} for the mean", p, least_p, useful, count, settings.alpha)

    def interval(statistic: Any) -> list[float]:
        return list(surgeon_bootstrap(surgeons, statistic, seed=settings.seed))

    return {
        **verdict._asdict(),
        "spearman": float(null[0]),
        "spearman_interval": interval(lambda w: weighted_spearman(estimate, y, w)),
        "spearman_chance": chance,
        "spearman_chance_interval": np.quantile(null, [0.05, 0.95]).tolist(),
        "spearman_folds": float(np.mean(defined)) if defined else None,
        "spearman_duration": _spearman(by_duration, y),
        "spearman_mean": _spearman(by_mean, y),
        "p": p,
        "least_p": least_p,
        "shuffles": len(null) - 1,
        "mae": float(error.mean()),
        "mae_interval": interval(lambda w: w @ error / w.sum(axis=1)),
        "mae_chance": float(np.abs(outputs[0] - shuffled).mean()),
        "mae_mean": float(mean_error.mean()),
        "mae_duration": float(np.abs(by_duration - y).mean()),
        "coverage": 100 * float(np.mean((low - 1e-9 <= y) & (y <= high + 1e-9))),
        "interval_width": float(np.mean(high - low)),
        "interval_width_mean": float(
            np.ptp(np.clip([by_mean - mean_half, by_mean + mean_half], *scale), axis=0).mean()
        ),
        "margin": float(margin((estimate - y)[:, None], surgeons)[0]) if count > 1 else None,
        "surgeons": count,
        "folds": [
            {"fold": name, "spearman": rho, "mae": float(error[folds == name].mean())}
            for name, rho in each.items()
        ],
        "predictions": [
            {"row": int(row), "estimate": float(e), "estimate_interval": [float(a), float(b)]}
            for row, e, a, b in zip(rows, estimate, low, high, strict=True)
        ],
    }


def _spearman(x: Array, y: Array) -> float | None:
    rho = float(rank_correlation(settle(x), y))
    return None if np.isnan(rho) else rho


def weighted_spearman(x: Array, y: Array, counts: Array) -> Array:
    """For each row of `counts`, as if each pair were there so many times; 0 if one is flat."""
    ranks = []
    for values in (x, y):
        levels, codes = np.unique(values, return_inverse=True)
        tied = np.zeros((len(levels), len(counts)))
        np.add.at(tied, codes, counts.T)
        ranks.append((tied.cumsum(axis=0) - (tied + tied.sum(axis=0)) / 2)[codes].T)
    a, b = ranks
    spread = np.sqrt((counts * a * a).sum(axis=1) * (counts * b * b).sum(axis=1))
    return np.asarray((counts * a * b).sum(axis=1) / spread.clip(1e-12))
