"""Every test of a study, a row each, corrected within families.

A family is one question (do groups, conditions or difficulty levels differ; does a metric follow
the rating) about one task, across all its strata and tools. The few primary metrics are corrected
apart from the many others, which would otherwise drown them.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.skill.contrasts import SPEARMAN, Contrast, Method, contrasts
from surgeme.skill.corrections import benjamini_hochberg, holm
from surgeme.skill.effects import Outcome
from surgeme.skill.ranks import rank_correlation, settle
from surgeme.skill.table import ANY_TOOL, FACTORS, Column, MetricTable

_QUARTILES = [f"{name}_{side}" for side in "ab" for name in ("q1", "median", "q3")]
COLUMNS = (
    "compare", *FACTORS, *Column._fields, "levels", "a", "b", "n", "n_a", "n_b", *_QUARTILES,
    "test", "statistic", "effect_size", "effect", "effect_low", "effect_high", "p", "p_corrected",
    "significant", "least_p", "family", "family_size", "correction", "duration_correlation",
    "reason", "note",
)  # fmt: skip

PRIMARY, FOLLOW_UP, PSEUDO_REPLICATED = "primary", "follow-up", "pseudo-replicated"
_EXPLORATORY = {"all": "exploratory", "stage": "exploratory by stage"}
_CORRECTIONS = {"Holm": holm, "Benjamini–Hochberg": benjamini_hochberg}


def compare(
    table: MetricTable, primary: Collection[Column], settings: AnalysisSettings
) -> pd.DataFrame:
    frames = []
    for _, task in table.split("task"):
        task = task.measured()
        if not task.columns:
            continue
        columns = pd.DataFrame(task.columns).assign(duration_correlation=with_duration(task))
        chosen = np.array([column in primary for column in task.columns])
        explored = [_EXPLORATORY.get(c.kind, "exploratory by gesture") for c in task.columns]
        for contrast in contrasts(task, settings):
            family = np.where(chosen, PRIMARY if contrast.role == "main" else FOLLOW_UP, explored)
            cells = {"family": PSEUDO_REPLICATED if contrast.role == "trials" else family}
            frames.append(pd.DataFrame({**columns, **cells, **_cells(contrast)}))
    if not frames:
        return pd.DataFrame(columns=list(COLUMNS))
    return _corrected(pd.concat(frames, ignore_index=True), settings.alpha)[list(COLUMNS)]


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
    a, b = contrast.levels if len(contrast.levels) == 2 else ("", "")
    cells: dict[str, Any] = {
        "compare": contrast.compare,
        **{factor: contrast.within.get(factor, "") for factor in FACTORS},
        "levels": " vs ".join(contrast.levels),
        "a": a,
        "b": b,
        "n": counts[0] if method.paired else counts.sum(axis=0),
        "test": method.name,
        "effect_size": method.effect,
        "note": contrast.note,
        **{name: np.full(counts.shape[1], np.nan) for name in [*Outcome._fields, *_QUARTILES]},
        "n_a": counts[0] if a else np.nan,
        "n_b": counts[1] if a else np.nan,
    }
    sizes, alike = np.unique(counts, axis=1, return_inverse=True)
    for i, size in enumerate(sizes.T):
        columns = np.flatnonzero(alike.ravel() == i)
        blocks = [sample[:n, columns] for sample, n in zip(samples, size, strict=True)]
        for side, block in zip("ab", blocks if a else (), strict=False):
            if len(block):
                quartiles = np.quantile(block, [0.25, 0.5, 0.75], axis=0)
                for name, values in zip(("q1", "median", "q3"), quartiles, strict=True):
                    cells[f"{name}_{side}"][columns] = values
        if size.min() >= method.fewest and (varied := _varies(blocks, method)).any():
            outcome = method.run(*(block[:, varied] for block in blocks))
            for name, values in outcome._asdict().items():
                cells[name][columns[varied]] = values
    few = f"needs {method.fewest} {'trials' if contrast.role == 'trials' else 'surgeons'}"
    few += "" if method is SPEARMAN else " at every level"
    untested = np.where(counts.min(axis=0) < method.fewest, few, "the values do not vary")
    return {**cells, "reason": np.where(np.isnan(cells["p"]), untested, "")}


def _packed(contrast: Contrast) -> tuple[list[Array], Array]:
    """The samples with each column's usable values first, and how many those are."""
    missing = [np.isnan(sample) for sample in contrast.samples]
    if contrast.method.paired:
        missing = [np.any(missing, axis=0)] * len(missing)
    samples = [
        np.take_along_axis(sample, np.argsort(gaps, axis=0, kind="stable"), axis=0)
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
    p = tests["p"].to_numpy()
    corrected, size = np.full(len(p), np.nan), np.zeros(len(p), dtype=int)
    families: Mapping[Any, Array] = tests.groupby(
        ["task", "compare", "family", "correction"]
    ).indices
    for key, rows in families.items():
        tested = rows[np.isfinite(p[rows])]
        corrected[tested], size[rows] = _CORRECTIONS[key[-1]](p[tested]), len(tested)
    tests = tests.assign(p_corrected=corrected, family_size=size, significant=corrected < alpha)
    return tests.astype({"n_a": "Int64", "n_b": "Int64"})
