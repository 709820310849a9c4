"""What a study's design allows to be compared, and with which test.

Each factor is compared with all the others held fixed, on one value per surgeon.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.core.words import listed
from surgeme.skill import rank_tests, t_tests
from surgeme.skill.effects import Outcome
from surgeme.skill.table import FACTORS, MetricTable

_MOST_LEVELS_IN_PAIRS = 5


class Method(NamedTuple):
    name: str
    effect: str
    run: Callable[..., Outcome]
    paired: bool = False
    fewest: int = 2


MANN_WHITNEY = Method("Mann–Whitney", "Cliff's δ", rank_tests.mann_whitney)
WILCOXON = Method("Wilcoxon signed-rank", "rank-biserial r", rank_tests.wilcoxon, True)
KRUSKAL_WALLIS = Method("Kruskal–Wallis", "ε²", rank_tests.kruskal_wallis)
FRIEDMAN = Method("Friedman", "Kendall's W", rank_tests.friedman, True)
SPEARMAN = Method("Spearman", "ρ", rank_tests.spearman, True, fewest=4)
WELCH = Method("Welch's t", "Hedges' g", t_tests.welch)
PAIRED_T = Method("paired t", "Hedges' g of the differences", t_tests.paired_t, True)
TRIAL_T = Method("Student's t of trials (pseudo-replicated)", "Hedges' g", t_tests.student)


@dataclass(frozen=True, eq=False)
class Contrast:
    """A sample (surgeons × the table's columns, NaN where missing) for each level compared.

    `role` is `main`, `pair` for a follow-up to a test of several levels, or `trials`.
    """

    compare: str  # a factor, or `rating`
    within: dict[str, str]
    levels: tuple[str, ...]
    samples: tuple[Array, ...]
    method: Method
    role: str = "main"
    note: str = ""


def contrasts(table: MetricTable, settings: AnalysisSettings) -> Iterator[Contrast]:
    for factor in ("group", "condition", "difficulty"):
        for within, part in table.split(*(f for f in FACTORS if f != factor)):
            yield from _between_levels(part, factor, within, settings)
    for within, part in table.rows(np.isfinite(table.design["rating"])).split(*FACTORS[:-1]):
        values = part.by_surgeon(settings.summary).to_numpy()
        rating = replace(part, values=part.design["rating"][:, None]).by_surgeon(settings.summary)
        samples = (values, np.broadcast_to(rating.to_numpy(), values.shape))
        yield Contrast("rating", within, (), samples, SPEARMAN)


def _between_levels(
    table: MetricTable, factor: str, within: dict[str, str], settings: AnalysisSettings
) -> Iterator[Contrast]:
    parts = {level: table.where(**{factor: level}) for level in table.levels(factor)}
    if len(parts) < 2:
        return
    surgeons = {level: part.by_surgeon(settings.summary) for level, part in parts.items()}
    # A level with one surgeon cannot be tested, and must not keep the others from it.
    testable = tuple(level for level in parts if len(surgeons[level]) > 1)
    main = testable if len(testable) > 1 else tuple(parts)
    pairs = list(combinations(parts, 2)) if len(parts) <= _MOST_LEVELS_IN_PAIRS else []
    for levels in dict.fromkeys([main, *pairs]):
        kept, paired, note = arrange([surgeons[level] for level in levels])
        samples = tuple(values.to_numpy() for values in kept)
        if len(levels) > 2:
            method = FRIEDMAN if paired else KRUSKAL_WALLIS
        elif settings.test == "t":
            method = PAIRED_T if paired else WELCH
        else:
            method = WILCOXON if paired else MANN_WHITNEY
        role = "main" if levels == main else "pair"
        if levels == main and (alone := [level for level in parts if level not in main]):
            note = f"{note} Not tested, with one surgeon: {listed(alone)}.".strip()
        yield Contrast(factor, within, levels, samples, method, role, note)
    for pair in pairs if settings.trial_level else ():
        samples = tuple(parts[level].values for level in pair)
        yield Contrast(factor, within, pair, samples, TRIAL_T, "trials")


def arrange(levels: list[pd.DataFrame]) -> tuple[list[pd.DataFrame], bool, str]:
    """Paired or independent samples, whichever is the larger, and who had to be left out."""
    names, seen = np.unique(np.concatenate([v.index.to_list() for v in levels]), return_counts=True)
    everywhere, once = names[seen == len(levels)], names[seen == 1]
    apart = [values[values.index.isin(once)] for values in levels]
    paired = len(everywhere) > 0 and len(everywhere) >= min(map(len, apart))
    kept = [values.loc[everywhere] for values in levels] if paired else apart
    left_out = np.setdiff1d(names, everywhere if paired else once).tolist()
    why = "not measured at every level" if paired else "measured at more than one level"
    note = f"Left out, as {why}: {listed(left_out)}." if left_out else ""
    return kept, paired, note
