"""Every trainee's progress toward the benchmarks that the reference sets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from surgeme.core.errors import InputError, Unmeasurable, suggest
from surgeme.core.settings import Settings
from surgeme.core.settings.skill import SkillSettings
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

#: A table's name, and a row for it.
Entry = tuple[str, dict[str, Any]]


class CohortProgress(NamedTuple):
    cohort: pd.DataFrame  # a row for each trainee, task and condition
    trials: pd.DataFrame  # whether each trial met every benchmark, and the CUSUM after it
    values: pd.DataFrame  # each trial's rating and benchmark metrics
    curves: pd.DataFrame
    benchmarks: pd.DataFrame
    notes: list[str]

    def of(self, surgeon: str) -> CohortProgress:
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
    rated = np.column_stack([ratings, table.values])
    table = MetricTable(rated, (RATING, *table.columns), table.design)
    tables: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for levels, part in table.split("task", "condition"):
        for name, entry in _stratum(part, [by_name[t] for t in part.design["trial"]], settings):
            tables[name].append({**levels, **entry})
    notes = [entry["warning"] for entry in tables["notes"] if entry["warning"]]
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


def _stratum(table: MetricTable, trials: Sequence[Trial], settings: Settings) -> Iterator[Entry]:
    """Each target has its own benchmarks: the worse edge of its reference's band."""
    wanted = settings.skill.benchmarks
    usable = np.array([t.completed for t in trials]) & np.isfinite(table.values[:, 1:]).any(axis=1)
    common = np.isfinite(table.values[usable]).sum(axis=0) > usable.sum() / 2
    signs = direction([column.metric for column in table.columns])
    signs[0] = -1 if settings.skill.lower_is_better else 1
    judged = np.array([c.kind == "all" and c.metric in wanted for c in table.columns])
    judged &= common & (signs != 0)
    if not judged.any():
        return
    shown = np.flatnonzero(judged | (np.arange(len(judged)) == 0))  # the rating always is
    timed = next(i for i, column in enumerate(table.columns) if column.metric == "duration")
    columns, signs, judged = [table.columns[i] for i in shown], signs[shown], judged[shown]
    values = np.where(usable[:, None] | (shown == 0), table.values[:, shown], np.nan)
    limits, (keys, codes) = np.full(values.shape, np.nan), scenarios_of(trials)
    for code in np.unique(codes[usable]):
        rows = np.flatnonzero(usable & (codes == code))
        own, durations = [trials[row] for row in rows.tolist()], table.values[rows, timed]
        choice = choose_reference(own, values[rows, 0], durations, settings)
        low, high = pd.DataFrame(values[rows[choice.rows]]).quantile(list(BAND)).to_numpy()
        limits[codes == code] = limit = np.where(signs > 0, low, high)
        yield "notes", {"warning": choice.warning}
        for i in np.flatnonzero(judged):
            entry = {"target": keys[code][1] or "", **_what(columns[i]), "benchmark": limit[i]}
            yield "benchmarks", {**entry, "reference": choice.description}
    margins = (values - limits) * signs
    margins[:, 0] = np.nan_to_num(margins[:, 0]) * judged[0]  # an unrated trial stands on the rest
    margins[~usable] = np.nan
    for rows, attempts in _series(trials):
        own = [trials[row] for row in rows.tolist()]
        met = [
            False if not t.completed or (m < 0).any() else None if np.isnan(m).any() else True
            for t, m in zip(own, margins[rows], strict=True)
        ]
        series = values[rows], dict(zip(columns, signs, strict=True))
        for name, entry in _trainee(own, attempts, met, *series, settings.skill):
            yield name, {"surgeon": own[0].surgeon, **entry}


def _series(trials: Sequence[Trial]) -> Iterator[tuple[Array, Array]]:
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
        attempts = own - start + 1 if counts else np.arange(1, len(own) + 1)
        yield np.array(rows[surgeon]), attempts


def _trainee(
    trials: Sequence[Trial],
    attempts: Array,
    met: list[bool | None],
    values: Array,
    columns: Mapping[Column, int],
    settings: SkillSettings,
) -> Iterator[Entry]:
    """`met` is None for a trial that could not be fully measured. `columns` have their signs."""
    sums, verdict = Cusum.of(settings).chart(met)
    for i, trial in enumerate(trials):
        which = {"trial": trial.name, "attempt": attempts[i]}
        yield "trials", {**which, "completed": trial.completed, "met": met[i], "cusum": sums[i]}
        for column, value in zip(columns, values[i], strict=True):
            if np.isfinite(value):
                yield "values", {**which, **_what(column), "value": value}
    for (column, sign), own in zip(columns.items(), values.T, strict=True):
        if curve := learning_curve(attempts, own):
            side = sign * (int(curve.change_low > 0) - int(curve.change_high < 0))
            trend = ("unclear", "improving", "worsening")[side]
            yield "curves", {**_what(column), **curve._asdict(), "trend": trend}
    run = first_run(met, settings.consecutive)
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
