"""The group model: the report's discriminant on the domains' means, with honest probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.types import Array
from surgeme.skill.discriminant import discriminant_weights
from surgeme.skill.model.inputs import Inputs, Linear, Table
from surgeme.skill.splits import by_surgeon

_SHARPNESS = np.r_[0, np.geomspace(0.05, 20, 30)]


def group_weights(table: Table, labelings: Array) -> tuple[Inputs, Array]:
    """Labelings × (1 + columns) × groups, for labelings × trials of group codes."""
    inputs = Inputs.fit(table)
    domains = inputs.domains()
    x = inputs.standard(table) @ domains
    centre, spread = x.mean(axis=0), x.std(axis=0).clip(1e-6)
    weights, offsets = discriminant_weights((x - centre) / spread, table.surgeons, labelings)
    weights = weights / spread
    stacked = np.concatenate([(offsets - weights @ centre)[..., None], weights @ domains.T], axis=2)
    return inputs, stacked.swapaxes(1, 2)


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
        _, codes, sizes = np.unique(table.surgeons, return_inverse=True, return_counts=True)
        scores = np.zeros((len(labels), len(groups)))
        for held in by_surgeon(table.surgeons) if len(sizes) > 1 else ():
            inner = _scores(table.rows(~held), labels[~held], len(groups))
            scores[held] = inner(table.rows(held))
        doubt, rows = len(groups) / (len(sizes) + len(groups)), np.arange(len(labels))
        fits = [np.log(_chances(scores, s, doubt)[rows, labels]) / sizes[codes] for s in _SHARPNESS]
        # Never quite flat, so that the most likely group stays the one with the best score.
        sharpness = max(float(_SHARPNESS[np.sum(fits, axis=1).argmax()]), 1e-3)
        return cls(groups, _scores(table, labels, len(groups)), sharpness, doubt)

    def chances(self, scores: Array) -> Array:
        return _chances(scores, self.sharpness, self.doubt)


def _scores(table: Table, labels: Array, groups: int) -> Linear:
    inputs, (weights,) = group_weights(table, labels[None])
    padded = np.pad(weights, [(0, 0), (0, groups - weights.shape[1])])
    padded[0, np.bincount(labels, minlength=groups) == 0] = -1e9
    return Linear(inputs, padded)


def _chances(scores: Array, sharpness: float, doubt: float) -> Array:
    odds = np.exp(sharpness * (scores - scores.max(axis=-1, keepdims=True)))
    return np.asarray((1 - doubt) * odds / odds.sum(-1, keepdims=True) + doubt / scores.shape[-1])
