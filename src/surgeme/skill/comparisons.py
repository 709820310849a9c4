"""Every test of a study, a row each, corrected within families.

A family is one question (do groups, conditions or difficulty levels differ; does a metric follow
the rating) about one task, across all its strata and tools. The few primary metrics are corrected
apart from the many others, which would otherwise drown them.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.skill.contrasts import SPEARMAN, Contrast, Method, contrasts
from surgeme.skill.corrections import benjamini_hochberg, holm
from surgeme.skill.effects import Outcome
from surgeme.skill.ranks import rank_correlation, settle
from surgeme.skill.summaries import Summary, summarise
from surgeme.skill.table import ANY_TOOL, FACTORS, Column, MetricTable

_QUARTILES = [f"{name}_{side}" for side in "ab" for name in ("q1", "median", "q3")]
COLUMNS = (
    "compare", *FACTORS, *Column._fields, "levels", "a", "b", "n", "n_a", "n_b", *_QUARTILES,
    "test", "statistic", "effect_size", "effect", "effect_low", "effect_high", "p", "p_corrected",
    "significant", "least_p", "least_p_corrected", "family", "family_size", "correction",
    "duration_correlation", "reason", "note",
)  # fmt: skip

PRIMARY, FOLLOW_UP, PSEUDO_REPLICATED = "primary", "follow-up", "pseudo-replicated"
#: By the kind of column.
EXPLORATORY = {
    "all": "exploratory",
    "stage": "exploratory by stage",
    "gesture": "exploratory by gesture",
}
_CORRECTIONS = {"Holm": holm, "Benjamini–Hochberg": benjamini_hochberg}


def compare(
    table: MetricTable, primary: Collection[Column], settings: AnalysisSettings
) -> pd.DataFrame:
    """`COLUMNS`, and `summaries`: a `Summary` of the values tested at each level."""
    frames = []
    for _, task in table.split("task"):
        task = task.measured()
        if not task.columns:
            continue
        columns = pd.DataFrame(task.columns).assign(duration_correlation=with_duration(task))
        chosen = np.array([column in primary for column in task.columns])
        explored = [EXPLORATORY[column.kind] for column in task.columns]
        families = {
            "main": np.where(chosen, PRIMARY, explored),
            "pair": np.where(chosen, FOLLOW_UP, [f"{name}, {FOLLOW_UP}" for name in explored]),
            "trials": PSEUDO_REPLICATED,
        }
        for contrast in contrasts(task, settings):
            cells = {**columns, "family": families[contrast.role], **_cells(contrast)}
            frames.append(pd.DataFrame(cells))
    names = [*COLUMNS, "summaries"]
    if not frames:
        return pd.DataFrame(columns=names)
    return _corrected(pd.concat(frames, ignore_index=True), settings.alpha)[names]


def with_duration(table: MetricTable) -> Array:
    """Each column's rank correlation, over trials, with the duration of the same stage."""
    index = {column: i for i, column in enumerate(table.columns)}
    clocks = [index.get(Column(ANY_TOOL, c.kind, c.stage, "duration", "s"), -1) for c in index]
    durations = np.where(np.array(clocks) < 0, np.nan, table.values[:, clocks])
    enough = np.isfinite(table.values + durations).sum(axis=0) >= 4
    return np.where(enough, rank_correlation(settle(table.values), settle(durations)), np.nan)


def _cells(contrast: Contrast) -> dict[str, Any]:
    method = contrast.method
    samples, counts = _packed(contrast)
    summaries = list(map(summarise, samples, contrast.levels, strict=False))  # a rating has none
    cells: dict[str, Any] = {
        "compare": contrast.compare,
        **{factor: contrast.within.get(factor, "") for factor in FACTORS},
        "levels": " vs ".join(contrast.levels),
        "n": counts[0] if method.paired else counts.sum(axis=0),
        "test": method.name,
        "effect_size": method.effect,
        "note": contrast.note,
        "summaries": list(zip(*summaries, strict=True)) or [()] * counts.shape[1],
        **_sides(summaries),
        **_outcomes(method, samples, counts),
    }
    few = f"needs {method.fewest} {'trials' if contrast.role == 'trials' else 'surgeons'}"
    few += "" if method is SPEARMAN else " at every level"
    untested = np.where(counts.min(axis=0) < method.fewest, few, "the values do not vary")
    return {**cells, "reason": np.where(np.isnan(cells["p"]), untested, "")}


def _sides(summaries: list[list[Summary]]) -> dict[str, Any]:
    """The columns `a`, `n_a` and so on, which only a test of two levels has."""
    if len(summaries) != 2:
        return {"a": "", "b": "", **dict.fromkeys(["n_a", "n_b", *_QUARTILES], np.nan)}
    return {
        side if name == "level" else f"{name}_{side}": list(values)
        for side, summary in zip("ab", summaries, strict=True)
        for name, values in zip(Summary._fields, zip(*summary, strict=True), strict=True)
    }


def _outcomes(method: Method, samples: list[Array], counts: Array) -> dict[str, Array]:
    """Columns with the same numbers of surgeons are tested together."""
    outcomes = np.full((len(Outcome._fields), counts.shape[1]), np.nan)
    sizes, alike = np.unique(counts, axis=1, return_inverse=True)
    for i, size in enumerate(sizes.T):
        columns = np.flatnonzero(alike.ravel() == i)
        blocks = [sample[:n, columns] for sample, n in zip(samples, size, strict=True)]
        if size.min() >= method.fewest and (varied := _varies(blocks, method)).any():
            outcomes[:, columns[varied]] = method.run(*(block[:, varied] for block in blocks))
    return dict(zip(Outcome._fields, outcomes, strict=True))


def _packed(contrast: Contrast) -> tuple[list[Array], Array]:
    """The samples with each column's usable values first, and how many those are."""
    missing = [np.isnan(sample) for sample in contrast.samples]
    if contrast.method.paired:
        missing = [np.any(missing, axis=0)] * len(missing)
    samples = [
        np.take_along_axis(np.where(gaps, np.nan, sample), gaps.argsort(axis=0, stable=True), 0)
        for sample, gaps in zip(contrast.samples, missing, strict=True)
    ]
    return samples, np.array([(~gaps).sum(axis=0) for gaps in missing])


def _varies(blocks: list[Array], method: Method) -> Array:
    blocks = [settle(block) for block in blocks]
    if method is SPEARMAN:
        return np.all([np.ptp(block, axis=0) > 0 for block in blocks], axis=0)
    if method.paired:
        return np.ptp(blocks, axis=0).any(axis=0)
    return np.ptp(np.concatenate(blocks), axis=0) > 0


def _corrected(tests: pd.DataFrame, alpha: float) -> pd.DataFrame:
    strict = tests["family"].isin([PRIMARY, FOLLOW_UP])
    tests["correction"] = np.where(strict, *_CORRECTIONS)
    raw = tests[["p", "least_p"]].to_numpy()
    corrected, size = np.full(raw.shape, np.nan), np.zeros(len(raw), dtype=int)
    families: Any = tests.groupby(["task", "compare", "family", "correction"]).indices
    for key, rows in families.items():
        tested = rows[np.isfinite(raw[rows, 0])]
        corrected[tested] = np.column_stack([_CORRECTIONS[key[-1]](p) for p in raw[tested].T])
        size[rows] = len(tested)
    p, least = corrected.T
    tests = tests.assign(
        p_corrected=p, least_p_corrected=least, family_size=size, significant=p < alpha
    )
    return tests.astype({"n_a": "Int64", "n_b": "Int64"})
