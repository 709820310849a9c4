"""Every trainee's progress toward the benchmarks that the reference sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surgeme.core.errors import InputError, Unmeasurable, suggest
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.skill.feedback.reference import BAND, choose_reference
from surgeme.skill.model.inputs import direction
from surgeme.skill.model.marks import read_marks
from surgeme.skill.model.scenarios import scenarios_of
from surgeme.skill.progress.curves import Curve, Cusum, first_run, learning_curve
from surgeme.skill.table import ANY_TOOL, Column, MetricTable, in_order

RATING = Column(ANY_TOOL, "all", "all", "rating", "")
_WHO = ["task", "condition", "surgeon"]
_WHAT = ["tool", "metric", "unit"]
_LONGEST = 1000  # an `order` beyond this is a date or the like, and no count of attempts


class CohortProgress(NamedTuple):
    cohort: pd.DataFrame  # a row for each trainee, task and condition
    trials: pd.DataFrame  # whether each trial met every benchmark, and the CUSUM after it
    values: pd.DataFrame  # each trial's rating and benchmark metrics
    curves: pd.DataFrame
    benchmarks: pd.DataFrame
    notes: list[str]

    def of(self, surgeon: str) -> "CohortProgress":
        """One trainee's part, against the same benchmarks."""
        known = {name.casefold(): name for name in self.cohort["surgeon"]}
        if (name := known.get(surgeon.casefold())) is None:
            raise InputError(f"There is no surgeon '{surgeon}'. {suggest(surgeon, known.values())}")
        tables = {key: getattr(self, key) for key in ("cohort", "trials", "values", "curves")}
        return self._replace(**{key: own[own["surgeon"] == name] for key, own in tables.items()})


def cohort_progress(
    table: MetricTable, trials: Sequence[Trial], settings: Settings
) -> CohortProgress:
    """`table` has a row for each of `trials`, those unfinished or unreadable too."""
    if all(trial.order is None for trial in trials):
        raise Unmeasurable(
            "Progress needs the order of each surgeon's trials. Add a column `order`."
        )
    ratings, by_name = read_marks(trials, settings.skill).total, {t.name: t for t in trials}
    table = MetricTable(table.values, table.columns, {**table.design, "rating": ratings})
    tables: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    notes = []
    for levels, part in table.split("task", "condition"):
        own = [by_name[name] for name in part.design["trial"]]
        usable = np.array([t.completed for t in own]) & np.isfinite(part.values).any(axis=1)
        columns = _benchmarked(part.rows(usable), settings)
        if not columns:
            continue
        values = np.where(usable[:, None], part.keep(columns).values, np.nan)
        limits = np.full(values.shape, np.nan)
        for rows, target, limit, choice in _benchmarks(part, own, usable, columns, settings):
            limits[rows] = limit
            notes += [choice.warning] if choice.warning else []
            for column, value in zip(columns, limit, strict=True):
                entry = {"target": target, **_what(column), "benchmark": value}
                tables["benchmarks"].append({**levels, **entry, "reference": choice.description})
        margins = (values - limits) * direction([column.metric for column in columns])
        values = np.column_stack([part.design["rating"], values])
        for rows, attempts in _series(own):
            who = {**levels, "surgeon": own[rows[0]].surgeon}
            series = [own[row] for row in rows], attempts, values[rows], margins[rows]
            for name, entry in _trainee(*series, [RATING, *columns], settings):
                tables[name].append({**who, **entry})
    if not tables["cohort"]:
        raise Unmeasurable("None of the metrics in [skill] benchmarks was measured.")
    if unordered := sum(trial.order is None for trial in trials):
        notes.append(f"Trials with no order ({unordered}) count for the reference only.")
    curves = pd.DataFrame(tables["curves"], columns=[*_WHO, *_WHAT, *Curve._fields, "trend"])
    frames = (pd.DataFrame(tables[name]) for name in ("cohort", "trials", "values", "benchmarks"))
    cohort, each, measured, benchmarks = frames
    return CohortProgress(cohort, each, measured, curves, benchmarks, list(dict.fromkeys(notes)))


def _what(column: Column) -> dict[str, str]:
    return {name: getattr(column, name) for name in _WHAT}


def _benchmarked(table: MetricTable, settings: Settings) -> list[Column]:
    """A metric with no better direction, or that most trials lack, can be no benchmark."""
    common = np.isfinite(table.values).sum(axis=0) > len(table) / 2
    signs = direction([column.metric for column in table.columns])
    return [
        column
        for column, there, sign in zip(table.columns, common, signs, strict=True)
        if there and sign and column.kind == "all" and column.metric in settings.skill.benchmarks
    ]


def _benchmarks(
    table: MetricTable,
    trials: Sequence[Trial],
    usable: Array,
    columns: list[Column],
    settings: Settings,
) -> Iterator[tuple[Array, str, Array, Any]]:
    """Each target's trials, name, benchmarks (the worse edge of the band) and reference."""
    keys, codes = scenarios_of(trials)
    timed = [c for c in table.columns if c.kind == "all" and c.metric == "duration"]
    durations, values = table.keep(timed).values[:, 0], table.keep(columns).values
    for code, (_, target) in enumerate(keys):
        if len(rows := np.flatnonzero(usable & (codes == code))):
            own = [trials[row] for row in rows]
            choice = choose_reference(own, table.design["rating"][rows], durations[rows], settings)
            low, high = pd.DataFrame(values[rows[choice.rows]]).quantile(list(BAND)).to_numpy()
            limit = np.where(direction([column.metric for column in columns]) > 0, low, high)
            yield codes == code, target or "", limit, choice


def _series(trials: Sequence[Trial]) -> Iterator[tuple[list[int], Array]]:
    """Each surgeon's rows in order, and the number of each attempt."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    orders = {i: trial.order for i, trial in enumerate(trials) if trial.order is not None}
    for row in sorted(orders, key=orders.__getitem__):
        rows[trials[row].surgeon].append(row)
    start = min([1, *orders.values()])
    # An order that runs through the whole study does not count anyone's attempts.
    counts = len(set(orders.values())) < len(orders) and max(orders.values()) <= _LONGEST
    for surgeon in in_order(rows):
        own = np.array([orders[row] for row in rows[surgeon]])
        yield rows[surgeon], own - start + 1 if counts else np.arange(1, len(own) + 1)


def _trainee(
    trials: Sequence[Trial],
    attempts: Array,
    values: Array,
    margins: Array,
    columns: list[Column],
    settings: Settings,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Rows for each table. Giving up is a failure; a trial not fully measured is neither."""
    met = [
        False if not t.completed or (own < 0).any() else None if np.isnan(own).any() else True
        for t, own in zip(trials, margins, strict=True)
    ]
    sums, verdict = Cusum.of(settings.skill).chart(met)
    for i, trial in enumerate(trials):
        which = {"trial": trial.name, "attempt": attempts[i]}
        yield "trials", {**which, "completed": trial.completed, "met": met[i], "cusum": sums[i]}
        for column, value in zip(columns, values[i], strict=True):
            if np.isfinite(value):
                yield "values", {**which, **_what(column), "value": value}
    signs = [
        -1 if settings.skill.lower_is_better else 1,
        *direction([c.metric for c in columns[1:]]),
    ]
    for column, sign, own in zip(columns, signs, values.T, strict=True):
        if curve := learning_curve(attempts, own):
            side = sign * (int(curve.change_low > 0) - int(curve.change_high < 0))
            trend = ("unclear", "improving", "worsening")[side]
            yield "curves", {**_what(column), **curve._asdict(), "trend": trend}
    run = first_run(met, settings.skill.consecutive)
    rated = values[np.isfinite(values[:, 0]), 0].tolist() or [np.nan]
    yield "cohort", {
        "group": trials[-1].group or "",
        "trials": len(trials),
        "met": met.count(True),
        "proficient_at": np.nan if run is None else attempts[run],
        "cusum": verdict,
        "first_rating": rated[0],
        "last_rating": rated[-1],
    }  # fmt: skip
