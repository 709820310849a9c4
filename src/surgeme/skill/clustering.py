"""Whether surgeons fall into their groups, or their conditions, without being told of them."""

from itertools import permutations
from typing import Any

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.core.words import listed
from surgeme.skill.classification import MOST_GROUPS, comparable_groups
from surgeme.skill.contrasts import arrange
from surgeme.skill.features import Scaling, feature_table
from surgeme.skill.mixtures import Clusters, gaussian_mixture, k_means
from surgeme.skill.resampling import against_chance, shuffles_between, shuffles_within
from surgeme.skill.table import MetricTable

ELLIPSE_SHARE = 0.7
_METHODS = {"k-means": k_means, "gaussian-mixture": gaussian_mixture}


def cluster(table: MetricTable, factor: str, settings: AnalysisSettings) -> dict[str, Any]:
    """Cluster a point per surgeon and level of `factor`, into as many clusters as levels."""
    names = settings.cluster_features if factor == "group" else settings.condition_features
    table, missing = feature_table(table, names, settings.cluster_stage)
    if not table.columns:
        where = "" if settings.cluster_stage == "all" else f" in '{settings.cluster_stage}'"
        raise Unmeasurable(f"Too few trials have {listed(missing)}{where}.")
    if factor == "group":
        table, _ = comparable_groups(table)
    levels = table.levels(factor)
    if not 2 <= len(levels) <= MOST_GROUPS:
        raise Unmeasurable(f"It needs 2 to {MOST_GROUPS} {factor}s.")
    parts = [table.where(**{factor: level}).by_surgeon(settings.summary) for level in levels]
    parts, paired, _ = arrange(parts)
    raw = np.concatenate([part.to_numpy() for part in parts])
    if min(map(len, parts)) < 2:
        raise Unmeasurable(f"It needs two surgeons in each {factor}.")
    scale = Scaling.standard(raw)
    x = scale(raw)
    if len(np.unique(x, axis=0)) < len(levels):
        raise Unmeasurable("The features do not vary enough.")
    labelings = _labelings([len(part) for part in parts], paired, settings)
    plane, explained = _plane(x)
    return {
        "reason": None,
        "levels": levels,
        "stage": settings.cluster_stage,
        "features": [column._asdict() for column in table.columns],
        "features_missing": missing,
        "logged": scale.logged.tolist(),
        "surgeons": [name for part in parts for name in part.index],
        "labels": labelings[0].tolist(),
        "points": (x @ plane).tolist(),
        "explained": explained,
        "methods": {
            name: _score(method(x, len(levels), settings.seed), labelings, scale, plane)
            for name, method in _METHODS.items()
        },
    }


def _labelings(sizes: list[int], paired: bool, settings: AnalysisSettings) -> Array:
    if paired:
        rows = shuffles_within(sizes[0], len(sizes), settings.permutations, settings.seed).rows
        return rows.transpose(0, 2, 1).reshape(len(rows), -1)
    observed = np.repeat(np.arange(len(sizes)), sizes)
    return shuffles_between(observed, settings.permutations, settings.seed).rows


def _plane(x: Array) -> tuple[Array, list[float] | None]:
    """Features × 2 for drawing: two features as they are, or else two principal components."""
    if x.shape[1] <= 2:
        return np.eye(x.shape[1], 2), None
    _, sizes, directions = np.linalg.svd(x, full_matrices=False)
    plane = directions[:2].T
    largest = plane[np.abs(plane).argmax(axis=0), [0, 1]]
    return plane * np.sign(largest), (100 * sizes[:2] ** 2 / (sizes**2).sum()).tolist()


def matched(clusters: Array, labelings: Array, count: int) -> tuple[Array, Array]:
    """The best share right under each labelling, and each label's cluster under the first."""
    agreement = np.eye(count)[labelings].transpose(0, 2, 1) @ np.eye(count)[clusters]
    matchings = np.array(list(permutations(range(count))))
    right = np.sum([agreement[:, label, matchings[:, label]] for label in range(count)], axis=0)
    return right.max(axis=1) / len(clusters), matchings[right[0].argmax()]


def _score(found: Clusters, labelings: Array, scale: Scaling, plane: Array) -> dict[str, Any]:
    """Clusters are numbered as the levels that they match."""
    right, order = matched(found.labels, labelings, len(found.centres))
    chance, p = against_chance(100 * right)
    return {
        "accuracy": 100 * float(right[0]),
        "accuracy_chance": chance,
        "p": p,
        "least_p": 1 / len(labelings),
        "clusters": np.argsort(order)[found.labels].tolist(),
        "centroids": scale.undo(found.centres[order]).tolist(),
        "ellipses": [_ellipse(found.centres[i], found.variances[i], plane) for i in order],
    }


def _ellipse(centre: Array, variances: Array, plane: Array) -> dict[str, Any]:
    """What holds `ELLIPSE_SHARE` of a cluster's Gaussian, in the plane of the points."""
    squares, axes = np.linalg.eigh(plane.T * variances @ plane)
    width, height = 2 * np.sqrt(-2 * np.log(1 - ELLIPSE_SHARE) * np.maximum(squares, 0))
    return {
        "centre": (centre @ plane).tolist(),
        "width": float(width),
        "height": float(height),
        "angle": float(np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))),
    }
