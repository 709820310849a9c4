"""The sheet's ratings: which columns are items and which raters, their total, and its scale."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.settings.skill import SkillSettings
from surgeme.core.study import Trial
from surgeme.core.types import Array

_RATER = re.compile(r"(rater|judge|assessor|reviewer|observer|examiner|expert).*|r?_?\d+|[a-z]")
_ITEM = re.compile(
    "item|tissue|handling|time|motion|flow|overall|quality|product|knowledge|assist|depth|"
    "dexterity|efficiency|force|autonomy|control|economy|safety"
)


class Marks(NamedTuple):
    """Each has a value for every trial, NaN where there is none."""

    total: Array
    items: dict[str, Array]
    raters: dict[str, Array]
    scale: tuple[float, float]  # infinite where it is not known

    @property
    def item_scale(self) -> tuple[float, float]:
        return _scale(np.array(list(self.items.values())))


def read_marks(trials: Sequence[Trial], settings: SkillSettings) -> Marks:
    """With no `rating` at all, the total is the raters' mean, or else the items' sum."""
    names = dict.fromkeys(name for trial in trials for name in trial.ratings if name)
    columns = {n: np.array([t.ratings.get(n, np.nan) for t in trials]) for n in names}
    total = np.array([trial.rating for trial in trials], dtype=float)
    raters = {name: columns[name] for name in _raters(columns, total, settings)}
    items = {name: marks for name, marks in columns.items() if name not in raters}
    summed = np.sum(list(items.values()), axis=0)
    if columns and np.isnan(total).all():
        total = _mean(list(raters.values())) if raters else summed
    scale = _scale(total)
    if len(items) > 1 and _agree(total, summed, 0.01):
        low, high = _scale(np.array(list(items.values())))
        scale = len(items) * low, len(items) * high
    if settings.scale:
        scale = settings.scale
        for trial, rating in zip(trials, total, strict=True):
            if rating < scale[0] or rating > scale[1]:
                raise InputError(
                    f"Trial {trial.name} is rated {rating:g}, outside the scale of {scale[0]:g} "
                    f"to {scale[1]:g}. Correct the rating, or [skill] scale."
                )
    return Marks(total, items, raters, scale)


def _raters(columns: dict[str, Array], total: Array, settings: SkillSettings) -> list[str]:
    if settings.raters is not None:
        names = [name.strip().lower().removeprefix("rating_") for name in settings.raters]
        if columns and (unknown := [name for name in names if name not in columns]):
            remedy = suggest(unknown[0], columns)
            raise InputError(f"[skill] raters: there is no column rating_{unknown[0]}. {remedy}")
        return [name for name in names if name in columns]
    if len(columns) > 1 and _agree(total, np.sum(list(columns.values()), axis=0), 0.01):
        return []
    if named := [name for name in columns if _RATER.fullmatch(name)]:
        return named
    if len(columns) < 2 or any(_ITEM.search(name) for name in columns):
        return []
    same_scale = np.isnan(total).all() or _agree(total, _mean(list(columns.values())), 0.2)
    return list(columns) if same_scale else []


def _mean(columns: list[Array]) -> Array:
    counts = np.isfinite(columns).sum(axis=0)
    return np.asarray(np.nansum(columns, axis=0) / np.where(counts, counts, np.nan))


def _agree(total: Array, other: Array, tolerance: float) -> bool:
    both = np.isfinite(total + other)
    apart = np.abs(total - other)[both].sum()
    return bool(both.any() and apart <= tolerance * np.abs(total[both]).sum())


def _scale(marks: Array) -> tuple[float, float]:
    """Marks from 1 to 4 or 5 are taken for a five-point scale; else only 0 is a known end."""
    seen = marks[np.isfinite(marks)]
    if len(seen) and 1 <= seen.min() < 2 and 4 <= seen.max() <= 5:
        return 1.0, 5.0
    return 0.0 if (seen >= 0).all() else -math.inf, math.inf
