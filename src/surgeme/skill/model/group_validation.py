"""The group model on trials that it never saw, and experts against novices as the paper has it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.types import Array
from surgeme.skill import splits
from surgeme.skill.classification import (
    accuracy_interval,
    comparable_groups,
    group_shuffles,
    paper_results,
)
from surgeme.skill.model.attempt import Attempt
from surgeme.skill.model.groups import Grouper, predict_groups
from surgeme.skill.model.inputs import Fold, Table
from surgeme.skill.model.verdict import decide
from surgeme.skill.resampling import against_chance
from surgeme.skill.table import Column, MetricTable, metric_table

PAPER_ACCURACY = 97.02  # the guidewire paper's, on its own data, with trials split 65/35


def grouped(attempts: Sequence[Attempt], settings: AnalysisSettings) -> tuple[MetricTable, Array]:
    """The whole-trial metrics of the trials whose groups can be learned, and which those are."""
    rows = [(a.trial.name, *column, value) for a in attempts for column, value in a.whole.items()]
    frame = pd.DataFrame(rows, columns=["trial", *Column._fields, "value"])
    everyone = metric_table(frame, [a.trial for a in attempts], settings.group_order)
    design, _ = comparable_groups(everyone)
    return design, np.isin(everyone.design["trial"], design.design["trial"])


def group_codes(design: MetricTable) -> Array:
    groups = design.levels("group")
    return np.array([groups.index(group) for group in design.design["group"]])


def validate_groups(
    folds: Sequence[Fold], design: MetricTable, settings: AnalysisSettings
) -> dict[str, Any]:
    """`design` has the same trials as the folds. Accuracies are in %."""
    surgeons = np.unique(design.design["surgeon"], return_inverse=True)[1]
    groups = design.levels("group")
    labels = group_shuffles(design, settings.permutations, settings.seed).rows[:, surgeons]
    folds = [fold for fold in folds if fold.held.any() and not fold.held.all()]
    if not folds:
        raise Unmeasurable("This split leaves no trial with a group to learn from.")
    guesses, each = [], []
    for _, table, held in folds:
        guesses.append(predict_groups(table.rows(~held), labels[:, ~held], table.rows(held)))
        grouper = Grouper.fit(table.rows(~held), labels[0, ~held], groups)
        each.append(grouper.chances(grouper.scores(table.rows(held))))
    rows, chances = np.nonzero(np.stack([fold.held for fold in folds]))[1], np.vstack(each)
    guessed, truth = np.hstack(guesses), np.eye(len(groups))[labels[0, rows]]
    right = guessed == labels[:, rows]
    accuracy, shares = 100 * float(right[0].mean()), truth.mean(axis=0)
    chance, p = against_chance(100 * right.mean(axis=1))
    count, least_p, largest = int(surgeons.max()) + 1, 1 / len(labels), 100 * float(shares.max())
    words = f"{accuracy:.0f}% right, against {largest:.0f}% for naming the largest group"
    verdict = decide("group", words, p, least_p, accuracy > largest, count, settings.alpha)
    return {
        **verdict._asdict(),
        "accuracy": accuracy,
        "accuracy_interval": accuracy_interval(right[0], surgeons[rows], settings.seed),
        "accuracy_chance": chance,
        "largest_group": largest,
        "p": p,
        "least_p": least_p,
        "shuffles": len(labels) - 1,
        "confidence": 100 * float(chances.max(axis=1).mean()),
        "brier": float(((chances - truth) ** 2).sum(axis=1).mean()),
        "brier_chance": float(1 - shares @ shares),
        "groups": groups,
        "confusion": (truth.T @ np.eye(len(groups))[guessed[0]]).astype(int).tolist(),
        "surgeons": count,
        "predictions": [
            {"row": int(row), "estimate": groups[code], "probability": float(own[code])}
            for row, code, own in zip(rows, guessed[0], chances, strict=True)
        ],
    }


def expert_against_novice(
    table: Table, design: MetricTable, settings: AnalysisSettings
) -> dict[str, Any]:
    """The first and the last group, from whole-trial metrics, by our model and the paper's SVM."""
    first, *_, last = design.levels("group")
    ends = np.isin(design.design["group"], [first, last])
    table, design = table.rows(ends), design.rows(ends)
    labels, results = group_codes(design), []
    plans = {
        "surgeon": splits.by_surgeon(table.surgeons, settings.seed),
        "65/35": splits.hold_out(len(design), seed=settings.seed),
    }
    for split, folds in plans.items():
        right = [
            predict_groups(table.rows(~held), labels[None, ~held], table.rows(held)) == labels[held]
            for held in folds
        ]
        accuracy = 100 * float(np.hstack(right).mean())
        results.append({"model": "surgeme", "split": split, "accuracy": accuracy})
    for result in paper_results(design, settings.model_copy(update={"permutations": 1})):
        if result["split"] in plans:
            results.append({key: result[key] for key in results[0]})
    return {
        "groups": [first, last],
        "largest_group": 100 * float(np.bincount(labels).max() / len(labels)),
        "results": results,
        "paper_accuracy": PAPER_ACCURACY,
    }
