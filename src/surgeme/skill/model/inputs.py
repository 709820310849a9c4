"""From attempts to the numbers that the learners take, with all scaling from training alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surgeme.core.types import Array
from surgeme.metrics.registry import catalogue
from surgeme.skill.features import Scaling
from surgeme.skill.model.attempt import Attempt, columns_of, matrix
from surgeme.skill.model.domains import IN_PARTS, OCCURRENCES, domain_of
from surgeme.skill.table import Column

_LEAST_MEASURED = 0.75
_FARTHEST = 3.0  # deviations; one wild metric must not decide a rating


def direction(metrics: Sequence[str]) -> Array:
    """1 where more is better, −1 where less is, and 0 where neither is."""
    better = {name: metric.better for name, metric in catalogue().items()} | {OCCURRENCES: "lower"}
    return np.array([{"higher": 1, "lower": -1}.get(better.get(m) or "", 0) for m in metrics])


def even_weights(surgeons: Array) -> Array:
    """Weights of trials that sum to 1, and to the same for every surgeon."""
    _, codes, sizes = np.unique(surgeons, return_inverse=True, return_counts=True)
    return np.asarray(1 / (sizes[codes] * len(sizes)))


class Table(NamedTuple):
    """Raw values, with each row's surgeon and scenario (its task and target) as codes."""

    values: Array
    columns: list[Column]
    signs: Array
    surgeons: Array
    scenarios: Array
    scenario_count: int

    def rows(self, rows: Array) -> Table:
        own = {name: getattr(self, name)[rows] for name in ("values", "surgeons", "scenarios")}
        return self._replace(**own)


class Fold(NamedTuple):
    """All trials, as measured with this fold's recogniser, and which of them it holds out."""

    name: str
    table: Table
    held: Array

    def rows(self, rows: Array) -> Fold:
        return Fold(self.name, self.table.rows(rows), self.held[rows])


def tabulate(
    attempts: Sequence[Attempt], scenarios: Array, metrics: Sequence[str], parts: Sequence[str]
) -> Table:
    """The whole trial's `metrics`, and the usual few for each episode of the kinds in `parts`."""
    columns = [
        c
        for c in columns_of(attempts)
        if (c.metric in metrics if c.kind == "all" else c.kind in parts and c.metric in IN_PARTS)
    ]
    surgeons = np.unique([a.trial.surgeon for a in attempts], return_inverse=True)[1]
    signs = direction([column.metric for column in columns])
    return Table(
        matrix(attempts, columns), columns, signs, surgeons, scenarios, scenarios.max() + 1
    )


@dataclass(frozen=True, eq=False)
class Inputs:
    columns: list[Column]
    signs: Array
    scaling: Scaling
    offsets: Array  # scenarios × columns: a hard target is not held against the surgeon

    @classmethod
    def fit(cls, table: Table) -> Self:
        values = table.values
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        used = np.flatnonzero(varies & (np.isfinite(values).mean(axis=0) >= _LEAST_MEASURED))
        scaling = Scaling.standard(values[:, used])
        member = table.scenarios == np.arange(table.scenario_count)[:, None]
        offsets = member @ scaling(values[:, used]) / member.sum(axis=1, keepdims=True).clip(1)
        return cls([table.columns[i] for i in used], table.signs[used], scaling, offsets)

    def standard(self, table: Table) -> Array:
        """In deviations from the scenario's mean; 0 where missing."""
        place = {column: i for i, column in enumerate(table.columns)}
        values = table.values[:, [place[column] for column in self.columns]]
        z = np.where(np.isnan(values), 0, self.scaling(values) - self.offsets[table.scenarios])
        return z.clip(-_FARTHEST, _FARTHEST)

    def balanced(self, parts: bool) -> Array:
        """Columns × inputs: the whole trial's metrics, and with `parts` as much of the rest."""
        whole = np.array([column.kind == "all" for column in self.columns], dtype=bool)
        kept = whole | parts
        sizes = np.where(whole, whole.sum(), (~whole).sum()) * max(len(set(whole[kept])), 1)
        return np.diag(sizes**-0.5)[:, kept]

    def domains(self) -> Array:
        """Columns × domains: the mean of each domain's metrics, turned so that more is better."""
        names, codes = np.unique([domain_of(c) for c in self.columns], return_inverse=True)
        member = codes[:, None] == np.arange(len(names))
        return np.asarray(
            np.where(self.signs, self.signs, 1)[:, None] * member / member.sum(axis=0)
        )

    def duration(self) -> Array:
        """Columns × 1 (or 0, if it is not among them): the whole trial's duration."""
        wanted = np.array([c[1:4] == ("all", "all", "duration") for c in self.columns], dtype=bool)
        return np.eye(len(self.columns))[:, wanted]


@dataclass(frozen=True, eq=False)
class Linear:
    """What either learner comes down to: weights for the standardised metrics."""

    inputs: Inputs
    weights: Array  # 1 + columns × outputs; the first row is the offset

    def __call__(self, table: Table) -> Array:
        return np.asarray(self.weights[0] + self.inputs.standard(table) @ self.weights[1:])

    def of(self, attempt: Attempt, scenario: int) -> Array:
        columns, code = self.inputs.columns, np.array([scenario])
        return self(Table(matrix([attempt], columns), columns, self.inputs.signs, code, code, 0))[0]
