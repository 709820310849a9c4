"""The trials to aim for, and the band that they span in each metric."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.core.words import counted
from surgeme.skill.model.attempt import Attempt, columns_of, matrix
from surgeme.skill.model.domains import OCCURRENCES
from surgeme.skill.ranks import midranks
from surgeme.skill.table import Column, in_order

BAND = (0.1, 0.9)
_FEWEST = 5
_MOST_RANKED = 200  # trials from which to tell that two metrics say the same
_EXPERT = re.compile("expert|attending|consultant|senior|fellow|^e$", re.IGNORECASE)
#: Differences much smaller than this matter to nobody.
_SMALL = {"count": 1.0, "s": 0.3, "mm": 0.02, "px": 0.1, "N": 0.01}


class Choice(NamedTuple):
    rows: Array  # true for the reference trials
    description: str
    warning: str | None = None


def choose_reference(
    trials: Sequence[Trial], ratings: Array, durations: Array, settings: Settings
) -> Choice:
    """The group that the settings name, else the top-rated trials, else the expert group."""
    groups = np.array([trial.group or "" for trial in trials])
    expert, guessed = _expert_group(groups, durations, settings)
    rated = np.isfinite(ratings)
    top = np.zeros(len(trials), dtype=bool)
    if len(set(ratings[rated])) > 1:
        merit = np.where(rated, -ratings if settings.skill.lower_is_better else ratings, -np.inf)
        fewest = min(_FEWEST, math.ceil(rated.sum() / 2))
        bar = np.sort(merit)[-max(fewest, math.ceil(settings.skill.reference_share * rated.sum()))]
        top = (
            merit > bar if bar == merit[rated].min() < bar + np.ptp(merit[rated]) else merit >= bar
        )
    warning = None
    if top.any() and expert and not guessed and (groups[top] == expert).mean() < 0.5:
        own = (groups[top] == expert).sum()
        warning = (
            f"Ratings and groups disagree: of the {top.sum()} top-rated trials, {own or 'none'} "
            f"{'are' if own > 1 else 'is'} from the {expert} group."
        )
    if top.any() and not settings.skill.reference_group:
        rows, what = top, f"top-rated trials ({ratings[top].min():g} to {ratings[top].max():g})"
    elif expert:
        rows, what = groups == expert, f"trials of the {expert} group"
        if guessed:
            warning = f"'{expert}' is taken for the best group as it is the quickest."
    else:
        rows, what = np.ones(len(trials), dtype=bool), "trials of the whole study"
        warning = "With no ratings or groups, the reference is what is usual, not what is good."
    surgeons = {trial.surgeon for trial, chosen in zip(trials, rows, strict=True) if chosen}
    return Choice(rows, f"the {rows.sum()} {what}, by {counted(len(surgeons), 'surgeon')}", warning)


def _expert_group(groups: Array, durations: Array, settings: Settings) -> tuple[str, bool]:
    """Its name, or "" if there is none; and whether that is a guess."""
    levels = in_order(filter(None, groups.tolist()), settings.analysis.group_order)
    known = {level.casefold(): level for level in levels}
    if wanted := settings.skill.reference_group:
        if wanted.casefold() not in known:
            remedy = suggest(wanted, levels) if levels else "Fill in the column `group`."
            raise InputError(f"[skill] reference_group: no trial is of '{wanted}'. {remedy}")
        return known[wanted.casefold()], False
    ordered = [known[g.casefold()] for g in settings.analysis.group_order if g.casefold() in known]
    if named := ordered or [level for level in levels if _EXPERT.search(level)]:
        return named[-1], False
    if len(levels) < 2:
        return "", False
    return min(levels, key=lambda level: np.median(durations[groups == level])), True


class Band(NamedTuple):
    """The middle 80% of the reference trials, beside the whole study."""

    column: Column
    low: float
    median: float
    high: float
    least: float
    most: float
    small: float  # added before a ratio is taken, so that ratios to nearly nothing stay small
    spread: float  # the study's deviation, of logarithms

    def ratio(self, value: float, other: float) -> float:
        return (max(value, 0) + self.small) / (max(other, 0) + self.small)


@dataclass(frozen=True, eq=False)
class Reference:
    description: str
    warning: str | None
    bands: list[Band]
    ranks: Array  # bands × trials, of unit length: the product of two rows is Spearman's ρ

    @classmethod
    def fit(cls, attempts: Sequence[Attempt], choice: Choice) -> Self:
        """A metric needs a value in three quarters of the reference trials."""
        columns = columns_of(attempts)
        values = matrix(attempts, columns)
        kept = np.isfinite(values[choice.rows]).mean(axis=0) >= 0.75
        bands = []
        for column, own, usual in zip(columns, values.T, kept, strict=True):
            best, seen = own[choice.rows & np.isfinite(own)], own[np.isfinite(own)]
            if usual:
                small = max(_SMALL.get(column.unit, 1e-12), 0.1 * np.abs(seen).mean())
                low, median, high = np.quantile(best, [BAND[0], 0.5, BAND[1]])
                if column.metric == OCCURRENCES or (
                    column.unit == "count" and column.kind == "all"
                ):
                    low, high = np.floor(low + 1e-9), np.ceil(high - 1e-9)
                spread = np.log(seen.clip(0) + small).std()
                figures = low, median, high, seen.min(), seen.max(), small, spread
                bands.append(Band(column, *map(float, figures)))
        sample = values[:: -(-len(values) // _MOST_RANKED), kept]
        ranks = midranks(np.where(np.isnan(sample), [band.median for band in bands], sample))
        ranks -= ranks.mean(axis=0)
        ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
        return cls(choice.description, choice.warning, bands, ranks.T.astype(np.float32))
