"""A study's cross-validation, with the experiments of Lin et al. where they are asked for."""

from dataclasses import dataclass
from typing import Any

from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.study import Study
from surgeme.core.types import Mapper, Progress, silent
from surgeme.core.words import listed
from surgeme.gestures.evaluation import Evaluation, evaluate
from surgeme.gestures.labels import gestures_of, in_order, merge_gestures, vocabulary
from surgeme.gestures.lda_bayes import experiments
from surgeme.gestures.splits import Fold, folds
from surgeme.pipeline.gestures_study import Labelled

_MAX_CLOUDS = 4


@dataclass(frozen=True)
class StudyEvaluation:
    study: Study
    labelled: Labelled
    split: str
    evaluation: Evaluation
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        """Everything but the predictions, as JSON values."""
        settings, evaluation = self.study.settings.gestures, self.evaluation
        return {
            **settings.model_dump(include={"method", "causal", "tolerance", "margin"}),
            "split": self.split,
            **evaluation.scores,
            **evaluation.tables,
            "confusion": {"labels": evaluation.labels, "samples": evaluation.confusion.tolist()},
            "failed": self.labelled.failed,
            "notes": self.notes,
        }

    def clouds(self) -> dict[str, experiments.Cloud]:
        """The LDA projection of each group of surgeons, or of all if there are no groups."""
        settings, trials = self.study.settings.gestures, self.labelled.trials
        recordings = merge_gestures(self.labelled.recordings, settings.merge)
        groups = [trial.group or "no group" for trial in trials]
        if not 1 < len(set(groups)) <= _MAX_CLOUDS:
            groups = ["all trials"] * len(trials)
        members = {
            group: [r for r, own in zip(recordings, groups, strict=True) if own == group]
            for group in in_order(groups)
        }
        return {
            group: experiments.cloud(own, settings)
            for group, own in members.items()
            if len({label for r in own for label in gestures_of(r).labels}) > 1
        }


def evaluate_study(
    study: Study,
    labelled: Labelled,
    split: str,
    *,
    grid: bool = False,
    paper: bool = False,
    mapper: Mapper = map,
    progress: Progress = silent,
) -> StudyEvaluation:
    settings, trials = study.settings.gestures, labelled.trials
    recordings, held_out = merge_gestures(labelled.recordings, settings.merge), folds(trials, split)
    evaluation = evaluate(settings, trials, recordings, held_out, mapper, progress)
    notes = labelled.notes + _caveats(labelled, held_out, settings)
    if paper:
        progress("Combining surgeons", 0, None)
        rates = experiments.recognition_rates(trials, recordings, settings)
        evaluation.tables["recognition_rates"] = rates
    if grid:
        merges: list[Any] = settings.lda_bayes.grid_merges or [settings.merge]
        evaluation.tables["grid"] = [
            {"classes": merge if isinstance(merge, str) else "as given", **row}
            for merge in merges
            for row in experiments.grid(
                merge_gestures(labelled.recordings, merge), held_out, settings, mapper, progress
            )
        ]
        notes.append("The grid's best setting is chosen on the held-out trials, so it flatters.")
    return StudyEvaluation(study, labelled, split, evaluation, notes)


def _caveats(labelled: Labelled, held_out: list[Fold], settings: GestureSettings) -> list[str]:
    trials, notes = labelled.trials, []
    recordings = merge_gestures(labelled.recordings, settings.merge)
    unseen: set[str] = set()
    for fold in held_out:
        tested = {label for i in fold.test for label in gestures_of(recordings[i]).labels}
        unseen |= tested - set(vocabulary(recordings[i] for i in fold.train))
    if unseen:
        notes.append(
            f"Some folds had no example of {listed(in_order(unseen))} to learn from, "
            "and are scored as wrong there."
        )
    if any(
        trials[i].surgeon == trials[fold.test[0]].surgeon for fold in held_out for i in fold.train
    ):
        notes.append("Surgeons were in both training and test, so a new surgeon will score lower.")
    tested_trials = {i for fold in held_out for i in fold.test}
    if spare := [t.name for i, t in enumerate(trials) if i not in tested_trials and not t.action]:
        notes.append(f"Never held out, as their surgeons have too few trials: {listed(spare)}.")
    return notes
