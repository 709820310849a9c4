"""All that a study's metrics say about its surgeons."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.study import Trial
from surgeme.core.types import Mapper
from surgeme.core.words import counted, listed
from surgeme.skill.classification import classify
from surgeme.skill.clustering import cluster
from surgeme.skill.comparisons import compare
from surgeme.skill.features import check_names, expand, named_columns
from surgeme.skill.summaries import Summary
from surgeme.skill.table import Column, MetricTable, in_order, metric_table

#: Time, economy and safety: few, so that a small study keeps some power after correction.
DEFAULT_PRIMARY = ("duration", "path_length", "collisions", "max_force")

_HEADLINE = ("accuracy", "accuracy_interval", "accuracy_chance", "balanced_accuracy", "p")
_WORTH_SENDING = 200  # trials; for fewer, a worker takes longer to start than the work does


@dataclass(frozen=True, eq=False)
class Findings:
    table: MetricTable  # the finished trials' metrics that describe the surgeon
    primary: tuple[Column, ...]
    comparisons: pd.DataFrame
    summaries: tuple[tuple[Summary, ...], ...]  # of each level, for each row of `comparisons`
    validation: dict[str, Any]
    notes: tuple[str, ...]  # what was left out or could not be done
    catalogue: Mapping[str, Any]  # of metrics, by name


def check_settings(settings: AnalysisSettings, catalogue: Mapping[str, Any]) -> None:
    """Refuse a mistyped metric, which is best done before any trial is measured."""
    for setting in ("primary", "cluster_features", "condition_features", "features"):
        check_names(setting, getattr(settings, setting) or (), catalogue)


def study_findings(
    metrics: pd.DataFrame,
    trials: Sequence[Trial],
    settings: AnalysisSettings,
    catalogue: Mapping[str, Any],
    mapper: Mapper = map,
) -> Findings:
    """Compare, cluster and classify `trials`, given their rows of `metrics`.

    Giving up minimises every metric, so unfinished attempts are only counted.
    """
    check_settings(settings, catalogue)
    attempts = [trial for trial in trials if trial.action is None]
    finished = [trial for trial in attempts if trial.completed]
    table = metric_table(metrics, finished, settings.group_order)
    # Difficulty describes the vessel: a feature for classifiers, but nothing to test.
    outcomes = table.keep(c for c in table.columns if c.metric != "vascular_difficulty")
    names = DEFAULT_PRIMARY if settings.primary is None else settings.primary
    primary = named_columns(outcomes, names, settings.primary_stages)
    notes = (*_design_notes(outcomes), *_primary_notes(primary, settings))
    validation = {
        **_validation(table, settings, mapper if len(table) >= _WORTH_SENDING else map),
        "unfinished": _unfinished(attempts, settings),
        "notes": list(notes),
    }
    comparisons = compare(outcomes, set(primary), settings)
    summaries = tuple(comparisons.pop("summaries"))
    return Findings(outcomes, tuple(primary), comparisons, summaries, validation, notes, catalogue)


def _validation(table: MetricTable, settings: AnalysisSettings, mapper: Mapper) -> dict[str, Any]:
    by_group, by_condition = _strata(table, "group"), _strata(table, "condition")
    jobs = [(within, partial(classify, part, settings)) for within, part in by_group]
    for factor, strata in (("group", by_group), ("condition", by_condition)):
        jobs += [
            ({"compare": factor, **within}, partial(cluster, part, factor, settings))
            for within, part in strata
        ]
    done = list(mapper(_attempt, jobs))
    classified, clustered = done[: len(by_group)], done[len(by_group) :]
    if len(classified) == 1:
        headline = classified[0]
    elif classified:
        headline = {"reason": "Tasks and conditions are not pooled: see `classification`."}
    else:
        headline = {"reason": "Classification needs two groups of surgeons doing the same task."}
    return {
        "version": 1,
        "split": "surgeon",
        **{key: headline.get(key) for key in (*_HEADLINE, "reason")},
        "classification": classified,
        "clustering": clustered,
    }


def _strata(table: MetricTable, factor: str) -> list[tuple[dict[str, str], MetricTable]]:
    other = "condition" if factor == "group" else "group"
    return [pair for pair in table.split("task", other) if len(pair[1].levels(factor)) > 1]


def _attempt(job: tuple[dict[str, str], Callable[[], dict[str, Any]]]) -> dict[str, Any]:
    within, work = job
    try:
        return {**within, **work()}
    except Unmeasurable as reason:
        return {**within, "reason": str(reason)}


def _unfinished(attempts: Sequence[Trial], settings: AnalysisSettings) -> list[dict[str, Any]]:
    cells = [(t.task or "", t.condition or "", t.group or "") for t in attempts]
    given_up = Counter(cell for cell, t in zip(cells, attempts, strict=True) if not t.completed)
    groups = in_order((cell[2] for cell in cells), settings.group_order)
    made = sorted(Counter(cells).items(), key=lambda item: (item[0][:2], groups.index(item[0][2])))
    keys = ("task", "condition", "group", "attempts", "unfinished")
    return [dict(zip(keys, (*cell, n, given_up[cell]), strict=True)) for cell, n in made]


def _design_notes(table: MetricTable) -> Iterator[str]:
    if not len(table):
        yield "No finished trial was measured, so nothing could be compared."
        return
    if len(set(table.design["surgeon"])) == 1:
        yield "Nothing can be tested with one surgeon: repeated trials are not more people."
    elif not (groups := table.levels("group")):
        yield "No trial has a group. To compare groups, add a group column to the trials sheet."
    elif len(groups) == 1:
        yield f"There is only one group, {groups[0]}, so no groups were compared."
    elif not _strata(table, "group"):
        yield "No two groups did the same task under the same condition, so none were compared."
    for factor in ("task", "condition", "difficulty", "group"):
        blank = table.design["trial"][table.design[factor] == ""]
        if 0 < len(blank) < len(table):
            name = "target" if factor == "difficulty" else factor
            yield f"Kept apart from the others, with no {name}: {listed(blank)}."
    for within, task in table.split("task"):
        whole = [c for c in task.measured().columns if c.kind == "all"]
        units = Counter(column._replace(unit="") for column in whole)
        if mixed := [c for c in whole if units[c._replace(unit="")] > 1]:
            where = f" in {within['task']}" if within["task"] else ""
            yield (
                f"Trials{where} differ in their units, which affects "
                f"{counted(len({c.metric for c in mixed}), 'metric')} (such as {mixed[0].metric} "
                f"in {listed(c.unit for c in mixed if c[:4] == mixed[0][:4])}). Each unit is "
                "compared on its own. State the units or pixel size in study.toml to join them."
            )
    rated = np.isfinite(table.design["rating"])
    if 0 < rated.sum() < len(table):
        yield f"Correlations with the rating use the {counted(rated.sum(), 'rated trial')} only."


def _primary_notes(primary: Sequence[Column], settings: AnalysisSettings) -> Iterator[str]:
    if settings.primary is not None:
        found = {column.metric.lower() for column in primary}
        if absent := [metric for _, metric in expand(settings.primary) if metric not in found]:
            yield f"Declared as primary, but measured in no finished trial: {listed(absent)}."
    if settings.primary_stages != ["all"]:
        stages = {column.stage.casefold() for column in primary}
        if absent := [s for s in settings.primary_stages if s.casefold() not in stages]:
            yield f"No primary metric was measured in these primary stages: {listed(absent)}."
