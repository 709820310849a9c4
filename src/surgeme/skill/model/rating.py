"""The rating model: a blend of ridge regressions, weighted by their error on held-out surgeons.

Duration, the best established sign of skill, is in each without a penalty. The first has nothing
else; the others add the whole trial's metrics, those of the parts too, or the domains' means. All
are linear in the ratings, so a thousand shuffles of them cost little more than one fit.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from surgeme.core.types import Array
from surgeme.skill.model.inputs import Inputs, Linear, Table, even_weights
from surgeme.skill.splits import by_surgeon

LEVEL = 0.9
PENALTIES = np.array([10, 1 / 0.3, 1, 1 / 3])  # for inputs whose variances sum to 1


class Fit(NamedTuple):
    """Of each column of the ratings."""

    blend: Linear
    duration: Linear  # the first member alone
    margin: Array  # half the width of the prediction interval
    mean_margin: Array  # the same for predicting the mean


def fit_ratings(table: Table, y: Array) -> Fit:
    """`y` is trials × ratings, of two surgeons or more."""
    folds, surgeons = by_surgeon(table.surgeons), table.surgeons
    inputs, members = _members(table)
    errors, of_mean = np.zeros((len(members), *y.shape)), np.zeros(y.shape)
    for held in folds:
        own, inner = _members(table.rows(~held))
        smoothers = inner[:, :1] + own.standard(table.rows(held)) @ inner[:, 1:]
        errors[:, held] = smoothers @ y[~held] - y[held]
        of_mean[held] = y[~held].mean(axis=0) - y[held]
    blended, squares = np.zeros(y.shape), errors**2
    for held in folds:  # a surgeon's own errors do not choose the blend that is tried on them
        blended[held] = (_shares(squares, surgeons, ~held) * errors[:, held]).sum(axis=0)
    weights = members @ y
    blend = (_shares(squares, surgeons, np.ones(len(y), dtype=bool)) * weights).sum(axis=0)
    margins = (margin(own, surgeons) for own in (blended, of_mean))
    return Fit(Linear(inputs, blend), Linear(inputs, weights[0]), *margins)


def margin(errors: Array, surgeons: Array) -> Array:
    """From held-out errors. Surgeons, not trials, give the degrees of freedom."""
    factor = stdtrit(len(np.unique(surgeons)) - 1, (1 + LEVEL) / 2)
    return np.asarray(factor * np.sqrt(even_weights(surgeons) @ errors**2))


def ridge(fixed: Array, shrunk: Array, importance: Array) -> Array:
    """Penalties × [1, fixed, shrunk] × trials: times the ratings, it gives the weights."""
    root = np.sqrt(importance)
    fixed, shrunk = (
        root[:, None] * np.column_stack([np.ones(len(root)), fixed]),
        root[:, None] * shrunk,
    )
    solve = np.linalg.pinv(fixed)
    u, s, vt = np.linalg.svd(shrunk - fixed @ (solve @ shrunk), full_matrices=False)
    small = vt.T * (s / (s**2 + PENALTIES[:, None]))[:, None] @ u.T
    return np.concatenate([solve - solve @ shrunk @ small, small], axis=1) * root


def _members(table: Table) -> tuple[Inputs, Array]:
    """Members × (1 + columns) × trials."""
    inputs = Inputs.fit(table)
    z, time, domains = inputs.standard(table), inputs.duration(), inputs.domains()
    rests = inputs.balanced(False), inputs.balanced(True), domains / max(domains.shape[1], 1) ** 0.5
    members = []
    for rest in (time[:, :0], *rests):
        own = ridge(z @ time, z @ rest, len(z) * even_weights(table.surgeons))
        members.append(np.concatenate([own[:, :1], np.hstack([time, rest]) @ own[:, 1:]], axis=1))
    return inputs, np.concatenate([members[0][:1], *members[1:]])  # the first has no penalty


def _shares(squares: Array, surgeons: Array, rows: Array) -> Array:
    """Members × 1 × ratings: each one's likelihood in `rows`, a surgeon being one observation."""
    weights = np.zeros(len(rows))
    weights[rows] = even_weights(surgeons[rows])
    evidence = -len(np.unique(surgeons[rows])) / 2 * np.log((weights @ squares).clip(1e-12))
    belief = np.exp(evidence - evidence.max(axis=0))
    return np.asarray(belief / belief.sum(axis=0))[:, None]
