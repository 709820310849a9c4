"""A study's validation: the rating, its items and the groups, over the same folds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.skill.model.attempt import Attempt
from surgeme.skill.model.domains import WHOLE_TRIAL
from surgeme.skill.model.group_validation import grouped, validate_groups
from surgeme.skill.model.inputs import Fold, Table, tabulate
from surgeme.skill.model.marks import Marks, read_marks
from surgeme.skill.model.rating_validation import validate_ratings
from surgeme.skill.model.scenarios import scenarios_of
from surgeme.skill.model.verdict import Verdict

_ITEM_SHUFFLES, _FEW_SHUFFLES = 199, 99
_MOST_CELLS = 400_000  # trials × shuffles, which bounds the memory of a large study
_HEADLINE = {"rating": ("spearman", "mae"), "group": ("accuracy",)}
_OF_ITEMS = ("status", "spearman", "spearman_interval", "spearman_chance", "p", "mae", "margin")


class View(NamedTuple):
    """Every trial as one fold sees it, which differs in the predicted gestures."""

    name: str
    attempts: Sequence[Attempt]
    held: Array


def table_of(attempts: Sequence[Attempt], settings: Settings, parts: Sequence[str]) -> Table:
    codes = scenarios_of([attempt.trial for attempt in attempts])[1]
    return tabulate(attempts, codes, settings.skill.metrics or WHOLE_TRIAL, parts)


def evaluate(views: Sequence[View], settings: Settings, parts: Sequence[str]) -> dict[str, Any]:
    attempts = views[0].attempts
    trials = [attempt.trial for attempt in attempts]
    folds = [Fold(name, table_of(own, settings, parts), held) for name, own, held in views]
    marks = read_marks(trials, settings.skill)
    rating, items = _ratings(folds, marks, settings)
    _name(rating, trials, np.isfinite(marks.total), marks.total.tolist())
    try:
        if not any(trial.group for trial in trials):
            raise Unmeasurable("The study has no groups.")
        design, rows = grouped(attempts, settings.analysis)
        group = validate_groups([fold.rows(rows) for fold in folds], design, settings.analysis)
        _name(group, trials, rows, [trial.group for trial in trials])
    except Unmeasurable as why:
        group = _declined("group", str(why))
    models = {"rating": rating, "group": group}
    return {
        **{
            key + ending: models[model].get(key + ending)
            for model, keys in _HEADLINE.items()
            for key in keys
            for ending in ("", "_interval", "_chance")
        },
        "trials": len(trials),
        "surgeons": len({trial.surgeon for trial in trials}),
        "parts": list(parts),
        **models,
        "items": {name: {key: own.get(key) for key in _OF_ITEMS} for name, own in items.items()},
    }


def _declined(model: str, why: str) -> dict[str, Any]:
    return Verdict("declined", f"No {model} is given. {why}")._asdict()


def _ratings(
    folds: Sequence[Fold], marks: Marks, settings: Settings
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Ratings that the same trials have share one pass through the folds."""
    targets = {**marks.items, "": marks.total}
    together, results = defaultdict(list), {}
    for name, y in targets.items():
        if len(seen := set(y[np.isfinite(y)])) > 1:
            together[np.isfinite(y).tobytes()].append(name)
        else:
            why = "All trials have the same rating." if seen else "The study has no ratings."
            results[name] = _declined("rating", why)
    for names in together.values():
        rows = np.isfinite(targets[names[0]])
        most = min(settings.analysis.permutations, max(_FEW_SHUFFLES, _MOST_CELLS // len(rows)))
        try:
            figures = validate_ratings(
                [fold.rows(rows) for fold in folds],
                [targets[name][rows] for name in names],
                [marks.item_scale if name else marks.scale for name in names],
                [min(most, _ITEM_SHUFFLES) if name else most for name in names],
                settings.analysis,
            )
        except Unmeasurable as why:
            figures = [_declined("rating", str(why))] * len(names)
        results.update(zip(names, figures, strict=True))
    return results.pop(""), results


def _name(figures: dict[str, Any], trials: Sequence[Trial], rows: Array, truth: list[Any]) -> None:
    """Put each prediction's trial and true value in the place of its row."""
    places, named = np.flatnonzero(rows), []
    for prediction in figures.get("predictions", ()):
        i = places[prediction.pop("row")]
        named.append({"trial": trials[i].name, "surgeon": trials[i].surgeon, "true": truth[i]})
        named[-1] |= prediction
    figures["predictions"] = named
