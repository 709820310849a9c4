"""How well a metric repeats from trial to trial, and how well raters agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.skill import SkillSettings
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.skill.effects import Z
from surgeme.skill.model.marks import read_marks
from surgeme.skill.progress.icc import Icc, icc
from surgeme.skill.ranks import rank_correlation
from surgeme.skill.table import Column, MetricTable

_STRATA = ("task", "condition", "difficulty")
_PAIR = ("first", "second", "trials", "kappa", "spearman", "difference", "limit_low", "limit_high")


class Reliability(NamedTuple):
    retest: pd.DataFrame  # a row for each metric; `detectable` is the least change beyond noise
    raters: dict[str, Any] | None  # the ICC of all raters together
    pairs: pd.DataFrame  # a row for each two raters
    items: dict[str, Any] | None  # Cronbach's α


def reliability(
    table: MetricTable, trials: Sequence[Trial], settings: SkillSettings
) -> Reliability:
    """`table` has a row for each of `trials`."""
    marks = read_marks(trials, settings)
    finished = np.array([trial.completed for trial in trials], dtype=bool)
    wanted = (c for c in table.columns if c.metric != "vascular_difficulty")
    orders = {trial.name: trial.order for trial in trials}
    retest = list(_retest(table.keep(wanted).rows(finished), orders))
    raters = items = None
    if len(marks.raters) > 1:
        raters = {
            "raters": list(marks.raters),
            **_icc(np.column_stack(list(marks.raters.values()))),
        }
    if len(marks.items) > 1:
        items = {
            "items": list(marks.items),
            "alpha": cronbach(np.column_stack(list(marks.items.values()))),
        }
    pairs = [
        (first, second, *agreement(marks.raters[first], marks.raters[second]))
        for first, second in combinations(marks.raters, 2)
        if np.isfinite(marks.raters[first] + marks.raters[second]).sum() > 2
    ]
    header = [*_STRATA, *Column._fields, *Icc._fields, "detectable", "reason"]
    return Reliability(
        pd.DataFrame(retest, columns=header), raters, pd.DataFrame(pairs, columns=_PAIR), items
    )


def _icc(values: Array) -> dict[str, Any]:
    try:
        return {**icc(values)._asdict(), "reason": None}
    except Unmeasurable as reason:
        return {**dict.fromkeys(Icc._fields), "reason": str(reason)}


def _retest(table: MetricTable, orders: dict[str, float | None]) -> Iterator[dict[str, Any]]:
    """A surgeon's first, second and later trials of one task, condition and difficulty."""
    for levels, part in table.split(*_STRATA):
        part = part.measured()
        _, surgeons = np.unique(part.design["surgeon"], return_inverse=True)
        order = np.array([orders[name] for name in part.design["trial"]], dtype=float)
        occasions, made = np.zeros(len(part), dtype=int), Counter[int]()
        for row in np.argsort(order, kind="stable"):
            occasions[row] = made[surgeons[row]]
            made[surgeons[row]] += 1
        if not occasions.any():
            continue
        grid = np.full((len(part.columns), len(made), occasions.max() + 1), np.nan)
        grid[:, surgeons, occasions] = part.values.T
        for column, values in zip(part.columns, grid, strict=True):
            figures = _icc(values)
            detectable = figures["sem"] and Z * 2**0.5 * figures["sem"]
            yield {**levels, **column._asdict(), **figures, "detectable": detectable}


def agreement(first: Array, second: Array) -> tuple[int, float, float, float, float, float]:
    """Trials in common, κ with quadratic weights, ρ, and the mean difference with its limits."""
    both = np.isfinite(first + second)
    a, b = first[both], second[both]
    by_chance = a.var() + b.var() + (a.mean() - b.mean()) ** 2
    kappa = 1 - np.mean((a - b) ** 2) / by_chance if by_chance else np.nan
    bias, half = (a - b).mean(), Z * (a - b).std(ddof=1)
    return len(a), kappa, float(rank_correlation(a, b)), bias, bias - half, bias + half


def cronbach(items: Array) -> float | None:
    items = items[np.isfinite(items).all(axis=1)]
    if len(items) < 3 or not (total := items.sum(axis=1).var()):
        return None
    return float(items.shape[1] / (items.shape[1] - 1) * (1 - items.var(axis=0).sum() / total))
