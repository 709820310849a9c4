"""Cross-validation of any recogniser: train on some trials, and score the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.study import Trial
from surgeme.core.types import Array, Mapper, Progress, silent
from surgeme.gestures import scoring
from surgeme.gestures.inputs import sample_times
from surgeme.gestures.labels import runs, true_codes, vocabulary
from surgeme.gestures.recogniser import Outcome, Tables, make_recogniser
from surgeme.gestures.splits import Fold

SCORES = ("accuracy", "edit", "f1_10", "f1_25", "f1_50", "boundary_f1", "boundary_error")


@dataclass(frozen=True)
class Evaluation:
    """`scores` are means over held-out trials. `confusion` counts samples, as in `scoring`."""

    scores: dict[str, float | None]
    labels: list[str]
    confusion: Array
    tables: Tables  # `folds`, `trials`, `gestures`, and the method's own
    outcomes: list[Outcome]


def evaluate(
    settings: GestureSettings,
    trials: Sequence[Trial],
    recordings: Sequence[Recording],
    held_out: Sequence[Fold],
    mapper: Mapper = map,
    progress: Progress = silent,
) -> Evaluation:
    labels, outcomes = vocabulary(recordings), []
    untrained = make_recogniser(settings)
    work = partial(_run_fold, settings, [trial.surgeon for trial in trials], recordings)
    progress("Training and scoring", 0, len(held_out))
    for done, (fold, answers) in enumerate(zip(held_out, mapper(work, held_out), strict=True)):
        for i, (predicted, details) in zip(fold.test, answers, strict=True):
            outcomes.append(Outcome(trials[i].name, fold.name, recordings[i], predicted, details))
        progress("Training and scoring", done + 1, len(held_out))
    rows, matrices, occurrences = [], [], np.zeros(len(labels), int)
    for outcome in outcomes:
        time = sample_times(outcome.recording)
        truth = true_codes(outcome.recording, time, labels)
        guess = outcome.predicted.codes(time, labels)
        scores = scoring.score(time, truth, guess, settings.tolerance, settings.margin / 10)
        rows.append({"trial": outcome.trial, "fold": outcome.fold, **scores})
        matrices.append(scoring.confusion(truth, guess, len(labels)))
        occurrences += np.bincount(runs(truth[truth >= 0])[2], minlength=len(labels))
    confusion = np.sum(matrices, axis=0)
    commonest = confusion.sum(axis=1).argmax()
    chance = scoring.average(100 * own[commonest].sum() / own.sum() for own in matrices)
    tables = {
        "folds": [_fold_row(fold.name, rows) for fold in held_out],
        "trials": rows,
        "gestures": _gesture_rows(labels, confusion, occurrences),
        **untrained.tables(outcomes, settings.tolerance),
    }
    means = {**_means(rows), "accuracy_chance": chance}
    return Evaluation(means, labels, confusion, tables, outcomes)


def _run_fold(
    settings: GestureSettings, surgeons: Sequence[str], recordings: Sequence[Recording], fold: Fold
) -> list[tuple[Any, Any]]:
    try:
        recogniser = make_recogniser(settings).fit(
            [recordings[i] for i in fold.train], [surgeons[i] for i in fold.train]
        )
        return [
            (recogniser.predict(_unlabelled(recordings[i])), recogniser.examine(recordings[i]))
            for i in fold.test
        ]
    except InputError as error:
        raise InputError(f"with {fold.name} held out, {error}") from None


def _unlabelled(recording: Recording) -> Recording:
    kept = {kind: own for kind, own in recording.segments.items() if kind != "gesture"}
    return replace(recording, segments=kept)


def _means(rows: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    return {key: scoring.average(row[key] for row in rows) for key in SCORES}


def _fold_row(fold: str, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    own = [row for row in rows if row["fold"] == fold]
    return {"fold": fold, "trials": len(own), **_means(own)}


def _gesture_rows(
    labels: Sequence[str], confusion: Array, occurrences: Array
) -> list[dict[str, Any]]:
    def share(part: int, whole: int) -> float | None:
        return float(100 * part / whole) if whole else None

    right, true, guessed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return [
        {
            "gesture": label,
            "occurrences": int(occurrences[n]),
            "samples": int(true[n]),
            "precision": share(right[n], guessed[n]),
            "recall": share(right[n], true[n]),
            "f1": share(2 * right[n], true[n] + guessed[n]),
        }
        for n, label in enumerate(labels)
    ]
