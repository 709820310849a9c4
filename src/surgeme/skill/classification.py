"""How well the metrics tell the groups apart, against labels shuffled between surgeons."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.core.words import listed
from surgeme.skill import splits
from surgeme.skill.discriminant import discriminant
from surgeme.skill.effects import wilson
from surgeme.skill.features import feature_table
from surgeme.skill.resampling import Shuffles, against_chance, shuffles_between, surgeon_bootstrap
from surgeme.skill.svm import paper_svm
from surgeme.skill.table import MetricTable

#: From training features, their surgeons, labelings × trials and new features, to predictions.
type Classifier = Callable[[Array, Array, Array, Array], Array]

MOST_GROUPS = 6
TRIAL_SPLIT_WARNING = (
    "Trials of one surgeon are on both sides of this split, so a model can score by recognising "
    "the person. It says nothing about a new surgeon."
)
_SVM_WORK = 2e6  # shuffles × trials², which keeps a large study's SVM to seconds
_FEW_SHUFFLES = 49
_MOST_SVM_TRIALS = 3000  # its kernel grows with their square


def classify(table: MetricTable, settings: AnalysisSettings) -> dict[str, Any]:
    """The default classifier's result with surgeons held out, and under `models` all results."""
    features, missing = feature_table(table, settings.features)
    features, left_out = comparable_groups(features)
    held = splits.by_surgeon(features.design["surgeon"], settings.seed)
    headline = {
        "model": "discriminant",
        "split": "surgeon",
        "features_missing": missing,
        **validate(discriminant, features, held, settings.permutations, settings.seed),
    }
    notes = [f"Left out: {listed(left_out)}. {_WHY_LEFT_OUT}"] if left_out else []
    try:
        others = paper_results(table, settings)
    except Unmeasurable as reason:
        others, notes = [], [*notes, f"The SVM could not be run. {reason}"]
    return {**headline, "reason": None, "notes": notes, "models": [headline, *others]}


def paper_results(table: MetricTable, settings: AnalysisSettings) -> list[dict[str, Any]]:
    """The guidewire paper's SVM on its nine features: surgeons held out, and its own splits."""
    if len(table) > _MOST_SVM_TRIALS:
        raise Unmeasurable(f"It takes at most {_MOST_SVM_TRIALS:,} trials.")
    features, missing = feature_table(table, ["guidewire"])
    features, _ = comparable_groups(features)
    trials, seed = len(features), settings.seed
    affordable = min(settings.permutations, max(_FEW_SHUFFLES, int(_SVM_WORK / trials**2)))
    brief = min(affordable // 5, 99)  # these give only a chance level, which settles quickly
    plans = {
        "surgeon": (splits.by_surgeon(features.design["surgeon"], seed), affordable),
        "65/35": (splits.hold_out(trials, seed=seed), brief),
        "5-fold": (splits.k_fold(trials, seed=seed), brief),
    }
    results = []
    for split, (held, shuffles) in plans.items():
        result: dict[str, Any] = {"model": "svm", "split": split, "features_missing": missing}
        result |= validate(paper_svm, features, held, shuffles, seed)
        if split != "surgeon":
            unsound = ("p", "least_p", "accuracy_interval")
            result |= {"warning": TRIAL_SPLIT_WARNING, **dict.fromkeys(unsound)}
        results.append(result)
    return results


_WHY_LEFT_OUT = "A surgeon needs one group, and a group two surgeons."


def comparable_groups(table: MetricTable) -> tuple[MetricTable, list[str]]:
    """The trials of groups with two surgeons or more, and the surgeons left out."""
    if not table.columns:
        raise Unmeasurable("None of the features was measured in enough trials, in one unit.")
    everyone = table.design["surgeon"]
    table = table.rows(table.design["group"] != "")
    surgeon, group = table.design["surgeon"], table.design["group"]
    memberships = np.unique(np.stack([surgeon, group]), axis=1)
    names, groups_each = np.unique(memberships[0], return_counts=True)
    settled = np.isin(memberships[0], names[groups_each == 1])
    groups, sizes = np.unique(memberships[1, settled], return_counts=True)
    kept = table.rows(np.isin(surgeon, memberships[0, settled]) & np.isin(group, groups[sizes > 1]))
    if not 2 <= (sizes > 1).sum() <= MOST_GROUPS:
        raise Unmeasurable(f"It needs 2 to {MOST_GROUPS} groups of at least two surgeons each.")
    return kept, np.setdiff1d(everyone, kept.design["surgeon"]).tolist()


def group_shuffles(table: MetricTable, limit: int, seed: int) -> Shuffles:
    """Group codes of the surgeons, in order of name: as observed, then shuffled."""
    groups = table.levels("group")
    first = np.unique(table.design["surgeon"], return_index=True)[1]
    codes = np.array([groups.index(group) for group in table.design["group"][first]], np.int8)
    return shuffles_between(codes, limit, seed)


def validate(
    classifier: Classifier, table: MetricTable, held: Array, limit: int, seed: int
) -> dict[str, Any]:
    """The accuracy, in %, over the folds of `held` (folds × trials), and what chance gives."""
    names, surgeons = np.unique(table.design["surgeon"], return_inverse=True)
    shuffles = group_shuffles(table, limit, seed)
    labels, x = shuffles.rows[:, surgeons], table.values
    folds = [classifier(x[~out], surgeons[~out], labels[:, ~out], x[out]) for out in held]
    rows = np.nonzero(held)[1]
    predicted = np.concatenate(folds, axis=1)
    right = predicted == labels[:, rows]
    chance, p = against_chance(100 * right.mean(axis=1))
    groups = table.levels("group")
    confusion = np.zeros((len(groups), len(groups)), dtype=int)
    np.add.at(confusion, (labels[0, rows], predicted[0]), 1)
    tested = confusion.sum(axis=1)
    return {
        "accuracy": 100 * float(right[0].mean()),
        "accuracy_interval": accuracy_interval(right[0], surgeons[rows], seed),
        "accuracy_chance": chance,
        "p": p,
        "least_p": 1 / len(labels),
        "shuffles": len(labels) - 1,
        "balanced_accuracy": 100
        * float((confusion.diagonal() / tested.clip(1))[tested > 0].mean()),
        "largest_group": 100 * float(tested.max() / tested.sum()),
        "groups": groups,
        "confusion": confusion.tolist(),
        "surgeons": len(names),
        "trials": len(table),
        "folds": len(held),
        "features": [column._asdict() for column in table.columns],
    }


def accuracy_interval(right: Array, surgeons: Array, seed: int = 0) -> list[float]:
    """In %: the surgeon bootstrap, widened to Wilson's interval for that many people.

    The bootstrap alone has no width when a handful of surgeons are all classified rightly.
    """
    low, high = surgeon_bootstrap(surgeons, lambda w: w @ right / w.sum(axis=1), seed=seed)
    floor, ceiling = wilson(float(right.mean()), len(np.unique(surgeons)))
    return [100 * min(low, float(floor)), 100 * max(high, float(ceiling))]
