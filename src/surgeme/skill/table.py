"""Metrics as a table with a row per trial, beside the design of the study."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from surgeme.core.study import Trial
from surgeme.core.types import Array

if TYPE_CHECKING:  # scoring one trial uses these tables, and should not wait for pandas
    import pandas as pd

#: The tool of a metric that belongs to the trial, such as its duration, and not to one hand.
ANY_TOOL = "all"
FACTORS = ("task", "condition", "difficulty", "group")

_LADDER = (
    "student", "beginner", "novice", "trainee", "junior", "resident", "intermediate",
    "fellow", "senior", "attending", "consultant", "expert",
    "low", "easy", "medium", "moderate", "high", "hard", "pre", "before", "post", "after",
)  # fmt: skip


class Column(NamedTuple):
    """The unit is part of a column's identity, so that two units are never pooled."""

    tool: str
    kind: str
    stage: str
    metric: str
    unit: str


def in_order(labels: Iterable[str], first: Sequence[str] = ()) -> list[str]:
    """Distinct labels: those in `first`, then novice before expert, then G2 before G10."""
    distinct = set(labels)
    initials = {label.casefold() for label in distinct} <= {"n", "i", "e", ""}  # not A, B, ... E
    ladder = [*first, *("nie" if initials else _LADDER)]
    known = {word.casefold(): i for i, word in reversed(list(enumerate(ladder)))}

    def key(label: str) -> tuple[int, list[str], str]:
        word = label.casefold()
        parts = [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", word)]
        return known.get(word, known.get(word.removesuffix("s"), 1 << 30)), parts, label

    return sorted(distinct, key=key)


@dataclass(frozen=True, eq=False)
class MetricTable:
    """`values` is trials × columns, NaN where missing.

    `design` holds an array for each of `trial`, `surgeon`, `rating` and `FACTORS`, with "" (or
    NaN) for a blank. A target with no difficulty level is a level of its own.
    """

    values: Array
    columns: tuple[Column, ...]
    design: Mapping[str, Array]
    group_order: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.values)

    def levels(self, factor: str) -> list[str]:
        first = self.group_order if factor == "group" else ()
        return [level for level in in_order(self.design[factor].tolist(), first) if level]

    def rows(self, rows: Array) -> Self:
        design = {name: cells[rows] for name, cells in self.design.items()}
        return replace(self, values=self.values[rows], design=design)

    def where(self, **levels: str) -> Self:
        wanted = np.ones(len(self), dtype=bool)
        for factor, level in levels.items():
            wanted &= self.design[factor] == level
        return self.rows(wanted)

    def keep(self, columns: Iterable[Column]) -> Self:
        index = {column: i for i, column in enumerate(self.columns)}
        kept = tuple(columns)
        return replace(self, values=self.values[:, [index[c] for c in kept]], columns=kept)

    def measured(self) -> Self:
        """Without the columns that are empty in these trials."""
        present = np.asarray(np.isfinite(self.values).any(axis=0))
        return self.keep(c for c, there in zip(self.columns, present, strict=True) if there)

    def split(self, *factors: str) -> Iterator[tuple[dict[str, str], Self]]:
        """The trials of each combination of levels that occurs; a blank is a level too."""
        if not factors:
            yield {}, self
            return
        for level in [*self.levels(factors[0]), ""]:
            if len(part := self.where(**{factors[0]: level})):
                for levels, rest in part.split(*factors[1:]):
                    yield {factors[0]: level, **levels}, rest

    def by_surgeon(self, summary: str = "mean") -> pd.DataFrame:
        """A row per surgeon, indexed by name: the mean or median of their trials."""
        import pandas as pd

        return pd.DataFrame(self.values).groupby(self.design["surgeon"]).agg(summary)


def metric_table(
    metrics: pd.DataFrame, trials: Sequence[Trial], group_order: Sequence[str] = ()
) -> MetricTable:
    """Pivot rows of measurements. A robot's hand controllers repeat its arms, so are left out."""
    index = {trial.name: i for i, trial in enumerate(trials)}
    design = _design(trials)
    if len(metrics):
        value = metrics["value"].to_numpy(dtype=float, na_value=np.nan)
        tools = [tool for tool in metrics["tool"].unique() if not tool.startswith("master")]
        wanted = np.isfinite(value) & metrics["trial"].isin(index) & metrics["tool"].isin(tools)
        metrics, value = metrics[wanted], value[wanted]
    if not len(metrics):
        return MetricTable(np.empty((len(trials), 0)), (), design, group_order)
    codes = metrics.groupby(list(Column._fields), sort=False, dropna=False).ngroup().to_numpy()
    keys = metrics.iloc[np.unique(codes, return_index=True)[1]][list(Column._fields)].fillna("")
    values = np.full((len(trials), len(keys)), np.nan)
    values[metrics["trial"].map(index).to_numpy(dtype=int), codes] = value
    columns = [Column(*key) for key in keys.itertuples(index=False)]
    merged = _merge_tools(dict(zip(columns, values.T, strict=True)))
    order = _reading_order(list(merged))
    values = np.column_stack([merged[column] for column in order])
    return MetricTable(values, tuple(order), design, group_order)


def _design(trials: Sequence[Trial]) -> dict[str, Array]:
    words: dict[str, list[str | None]] = {
        "trial": [t.name for t in trials],
        "difficulty": [t.settings.anatomy.level(t.target) or t.target for t in trials],
        **{f: [getattr(t, f) for t in trials] for f in ("surgeon", "task", "condition", "group")},
    }
    design = {name: np.array([w or "" for w in cells], dtype=str) for name, cells in words.items()}
    return {**design, "rating": np.array([t.rating for t in trials], dtype=float)}


def _merge_tools(columns: dict[Column, Array]) -> dict[Column, Array]:
    """One column for a metric that every tool repeats, which would else be tested twice."""
    copies: dict[Column, list[Array]] = {}
    for column, values in columns.items():
        copies.setdefault(column._replace(tool=ANY_TOOL), []).append(values)
    repeated, differing = {"duration"}, set()
    for column, arrays in copies.items():
        if len(arrays) > 1 and column.metric != "duration":
            low, high = np.fmin.reduce(arrays), np.fmax.reduce(arrays)
            if (high > low).any():
                differing.add(column.metric)
            elif (np.isfinite(arrays).sum(axis=0) > 1).any():
                repeated.add(column.metric)
    merged: dict[Column, Array] = {}
    # A force log may run longer than the instrument's, whose duration is the task's.
    for column, values in sorted(columns.items(), key=lambda item: item[0].tool == "force"):
        if column.metric in repeated - differing:
            column = column._replace(tool=ANY_TOOL)
        earlier = merged.get(column, values)
        merged[column] = np.where(np.isnan(earlier), values, earlier)
    return merged


def _reading_order(columns: list[Column]) -> list[Column]:
    stages = {stage: i for i, stage in enumerate(in_order(c.stage for c in columns))}
    metrics = {metric: i for i, metric in enumerate(dict.fromkeys(c.metric for c in columns))}
    return sorted(
        columns,
        key=lambda c: (c.kind != "all", c.kind != "stage", stages[c.stage], metrics[c.metric], c),
    )
