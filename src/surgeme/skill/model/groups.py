"""The group model: a linear discriminant on the domains' means, with honest probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.types import Array
from surgeme.skill.model.inputs import Inputs, Linear, Table, even_weights
from surgeme.skill.splits import by_surgeon

_SHARPNESS = np.r_[0, np.geomspace(0.05, 20, 30)]
_LEAST_VARIANCE = 0.05
_NEVER = -1e9  # the score of a group that has no trial to learn from


def group_weights(table: Table, labelings: Array) -> tuple[Inputs, Array]:
    """Labelings × (1 + columns) × groups, for labelings × trials of group codes."""
    inputs = Inputs.fit(table)
    domains = inputs.domains()
    x = inputs.standard(table) @ domains
    spread = x.std(axis=0).clip(1e-6)
    x = x / spread
    member = labelings[:, None] == np.arange(labelings.max() + 1)[:, None]
    shares = member * even_weights(table.surgeons)  # labelings × groups × trials
    sizes = shares.sum(axis=2, keepdims=True)
    centres = shares @ x / sizes.clip(1e-12)
    # Within groups: the total covariance would hide a group that lies between two others.
    within = x.T * even_weights(table.surgeons) @ x - (sizes * centres).swapaxes(1, 2) @ centres
    shrunk = within / 2 + np.eye(x.shape[1]) * (within / 2 + _LEAST_VARIANCE)
    weights = np.linalg.solve(shrunk, centres.swapaxes(1, 2))
    offsets = np.where(sizes[..., 0] > 0, -np.einsum("lgd,ldg->lg", centres, weights) / 2, _NEVER)
    return inputs, np.concatenate([offsets[:, None], domains / spread @ weights], axis=1)


def predict_groups(train: Table, labelings: Array, test: Table) -> Array:
    """Labelings × the group code of each trial in `test`."""
    inputs, weights = group_weights(train, labelings)
    return np.asarray((weights[:, :1] + inputs.standard(test) @ weights[:, 1:]).argmax(axis=2))


@dataclass(frozen=True, eq=False)
class Grouper:
    groups: list[str]
    scores: Linear
    sharpness: float  # the inverse of a temperature, fitted on held-out surgeons
    doubt: float  # spread evenly, by Laplace's rule: a few people can never make a model certain

    @classmethod
    def fit(cls, table: Table, labels: Array, groups: list[str]) -> Self:
        surgeons, weights = len(set(table.surgeons)), even_weights(table.surgeons)
        scores = np.zeros((len(labels), len(groups)))
        for held in by_surgeon(table.surgeons) if surgeons > 1 else ():
            inner = _scores(table.rows(~held), labels[~held], len(groups))
            scores[held] = inner(table.rows(held))
        doubt, rows = len(groups) / (surgeons + len(groups)), np.arange(len(labels))
        fits = [np.log(_chances(scores, s, doubt)[rows, labels]) @ weights for s in _SHARPNESS]
        # Never quite flat, so that the most likely group stays the one with the best score.
        sharpness = max(float(_SHARPNESS[np.argmax(fits)]), 1e-3)
        return cls(groups, _scores(table, labels, len(groups)), sharpness, doubt)

    def chances(self, scores: Array) -> Array:
        return _chances(scores, self.sharpness, self.doubt)


def _scores(table: Table, labels: Array, groups: int) -> Linear:
    inputs, (weights,) = group_weights(table, labels[None])
    padded = np.pad(weights, [(0, 0), (0, groups - weights.shape[1])])
    padded[0, np.bincount(labels, minlength=groups) == 0] = _NEVER
    return Linear(inputs, padded)


def _chances(scores: Array, sharpness: float, doubt: float) -> Array:
    odds = np.exp(sharpness * (scores - scores.max(axis=-1, keepdims=True)))
    return np.asarray((1 - doubt) * odds / odds.sum(-1, keepdims=True) + doubt / scores.shape[-1])
