"""Choosing metrics as features, and scaling them on training trials alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.types import Array
from surgeme.skill.table import ANY_TOOL, Column, MetricTable

PRESETS = {
    "tavi-experience": ("duration", "mean_speed", "mean_acceleration", "dimensionless_jerk"),
    "tavi-equipment": ("duration", "mean_acceleration"),
    "guidewire": (
        "duration", "path_length", "collisions", "speed_peaks", "slope_variation_x",
        "slope_variation_y", "max_force", "mean_force", "vascular_difficulty",
    ),
    "core": (
        "duration", "path_length", "mean_speed", "dimensionless_jerk", "sparc", "speed_peaks",
        "collisions", "max_force", "mean_force", "vascular_difficulty",
    ),
}  # fmt: skip

_LEAST_MEASURED = 0.75


def expand(names: Iterable[str]) -> list[tuple[str, str]]:
    """The tool ("" for any) and metric of each `metric`, `tool:metric` or preset."""
    pairs = []
    for name in names:
        tool, _, metric = name.rpartition(":")
        metric = metric.strip().lower()
        metrics = PRESETS.get(metric, (metric.replace(" ", "_").replace("-", "_"),))
        pairs += [(tool.strip().casefold(), metric) for metric in metrics]
    return list(dict.fromkeys(pairs))


def check_names(setting: str, names: Iterable[str], metrics: Iterable[str]) -> None:
    known = [metric.lower() for metric in metrics]
    for name in names:
        for _, metric in expand([name]) if name.strip().lower() not in PRESETS else ():
            if metric not in known:
                remedy = suggest(metric, [*known, *PRESETS])
                raise InputError(f"[analysis] {setting}: '{name}' is not a metric. {remedy}")


def named_columns(
    table: MetricTable, names: Iterable[str], stages: Sequence[str] = ("all",)
) -> list[Column]:
    wanted = {stage.casefold() for stage in stages}
    found = (
        column
        for tool, metric in expand(names)
        for column in table.columns
        if column.metric.lower() == metric
        and column.stage.casefold() in wanted
        and (not tool or column.tool.casefold() in (tool, ANY_TOOL))
    )
    return list(dict.fromkeys(found))


def feature_table(
    table: MetricTable, names: Sequence[str], stage: str = "all"
) -> tuple[MetricTable, list[str]]:
    """The trials by the named metrics of every tool, and the metrics that could not be had.

    A metric in mixed units, or missing from many trials, would tell of the equipment more than of
    the surgeon, and is left out. So are trials with no feature at all.
    """
    table = table.keep(named_columns(table, names, [stage])).measured()
    table = table.rows(np.isfinite(table.values).sum(axis=1) > 0)
    units = Counter(column._replace(unit="") for column in table.columns)
    counts = np.isfinite(table.values).sum(axis=0)
    kept = [
        column
        for column, count in zip(table.columns, counts, strict=True)
        if count >= _LEAST_MEASURED * len(table) and units[column._replace(unit="")] == 1
    ]
    have = {column.metric.lower() for column in kept}
    return table.keep(kept), [metric for _, metric in expand(names) if metric not in have]


@dataclass(frozen=True, eq=False)
class Scaling:
    """Features to a common scale. A missing value becomes the training mean."""

    floor: Array  # the least value that is logged; NaN for a feature left as it is
    centre: Array
    spread: Array
    fill: Array

    @classmethod
    def standard(cls, x: Array) -> Self:
        """Mean 0 and deviation 1, after a logarithm where that lessens a skew above 0.5."""
        least = np.where(x > 0, x, np.inf).min(axis=0)
        floor = np.where((x < 0).any(axis=0) | np.isinf(least), np.nan, least / 2)
        skew = _moments(x)[2]
        helps = (skew > 0.5) & (np.abs(_moments(_logged(x, floor))[2]) < skew - 1e-9)
        floor = np.where(helps, floor, np.nan)
        mean, deviation, _ = _moments(_logged(x, floor))
        return cls(floor, mean, deviation, mean)

    @classmethod
    def unit_range(cls, x: Array) -> Self:
        """0 to 1."""
        low, high = np.nan_to_num(np.fmin.reduce(x)), np.nan_to_num(np.fmax.reduce(x))
        spread = np.where(high > low, high - low, np.inf)
        return cls(np.full(len(low), np.nan), low, spread, _moments(x)[0])

    @property
    def logged(self) -> Array:
        return np.isfinite(self.floor)

    def __call__(self, x: Array) -> Array:
        return (
            np.where(np.isnan(x), self.fill, _logged(x, self.floor)) - self.centre
        ) / self.spread

    def undo(self, z: Array) -> Array:
        x = z * np.where(np.isinf(self.spread), 0, self.spread) + self.centre
        return np.where(self.logged, np.exp(np.where(self.logged, x, 0)), x)


def _logged(x: Array, floor: Array) -> Array:
    return np.where(np.isnan(floor), x, np.log(np.maximum(x, floor)))


def _moments(x: Array) -> tuple[Array, Array, Array]:
    """Mean, deviation and skew. A flat column's deviation is infinite, so that it scales to 0."""
    count = np.maximum(np.isfinite(x).sum(axis=0), 1)
    mean = np.nansum(x, axis=0) / count
    deviation = np.sqrt(np.nansum((x - mean) ** 2, axis=0) / count)
    deviation = np.where(deviation > 1e-12 * np.abs(mean), deviation, np.inf)
    return mean, deviation, np.nansum(((x - mean) / deviation) ** 3, axis=0) / count
