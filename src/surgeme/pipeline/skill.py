"""A study in; its skill model, or that model's validation, out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from surgeme.core.errors import InputError, Unmeasurable, suggest
from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.segments import Segments
from surgeme.core.study import Trial
from surgeme.core.types import Array, Mapper, Progress, silent
from surgeme.gestures.recogniser import Recogniser, make_recogniser
from surgeme.gestures.splits import SPLITS, split_keys
from surgeme.pipeline.gestures import load_recogniser
from surgeme.pipeline.skill_cohort import Cohort
from surgeme.pipeline.skill_file import with_setup
from surgeme.skill import splits
from surgeme.skill.feedback.phrases import PHRASES
from surgeme.skill.model import training
from surgeme.skill.model.attempt import PARTS, Attempt
from surgeme.skill.model.evaluation import View, evaluate, table_of
from surgeme.skill.model.group_validation import expert_against_novice, grouped
from surgeme.skill.model.model import SkillModel

PAPER_SPLIT = "65/35"
_USUAL = 0.75  # the share of trials that must have gestures or stages, for a rating to use them
_SAME_PEOPLE = (
    "Trials of one surgeon are on both sides of this split, so it says nothing about a new surgeon."
)


@dataclass(frozen=True)
class Folds:
    views: list[View]
    attempts: list[Attempt]  # as the final recogniser sees them
    recogniser: Recogniser | None
    unseen: bool  # each view's recogniser was trained without what it holds out
    notes: list[str]


def train_model(
    cohort: Cohort, mapper: Mapper = map, progress: Progress = silent, *, recognise: bool = True
) -> SkillModel:
    """Without `recognise`, gestures are the trials' own labels, and no recogniser is kept."""
    folds = make_folds(cohort, "surgeon", mapper, progress, recognise=recognise, final=True)
    progress("Validating", 0, None)
    study, parts = cohort.study, _parts(cohort, folds.attempts)
    found = {"gesture": folds.recogniser, "stage": cohort.settings.anatomy.gates}
    sets = dict.fromkeys([parts, tuple(kind for kind in parts if found[kind])])
    model = training.train(
        study.name, folds.attempts, folds.views, study.settings, list(sets), study.label_names,
        trust_confidence=folds.unseen,
    )  # fmt: skip
    model.validation.update(_context(cohort, folds, "surgeon"))
    return replace(model, recogniser=folds.recogniser)


def train_to_keep(cohort: Cohort, mapper: Mapper = map, progress: Progress = silent) -> SkillModel:
    """A model with all that it takes to read a new recording as these were read."""
    return with_setup(train_model(cohort, mapper, progress), cohort)


def evaluate_model(
    cohort: Cohort, split: str = "surgeon", mapper: Mapper = map, progress: Progress = silent
) -> dict[str, Any]:
    folds = make_folds(cohort, split, mapper, progress)
    progress("Validating", 0, None)
    settings, attempts = cohort.study.settings, folds.views[0].attempts
    results = evaluate(folds.views, settings, _parts(cohort, attempts))
    paper = None
    with suppress(Unmeasurable):
        design, rows = grouped(attempts, settings.analysis)
        table = table_of(attempts, settings, ()).rows(rows)
        paper = expert_against_novice(table, design, settings.analysis)
    return {**results, "expert_against_novice": paper, **_context(cohort, folds, split)}


def check_split(split: str) -> str:
    if split.lower() not in (known := (*SPLITS, PAPER_SPLIT)):
        raise InputError(f"'{split}' is not a split. {suggest(split, known)}")
    return split.lower()


def _context(cohort: Cohort, folds: Folds, split: str) -> dict[str, Any]:
    surgeons = np.array([trial.surgeon for trial in cohort.trials])
    mixed = any(np.isin(surgeons[view.held], surgeons[~view.held]).any() for view in folds.views)
    return {
        "split": split,
        "notes": [*[_SAME_PEOPLE] * mixed, *cohort.study.notes, *folds.notes],
        "left_out": cohort.left_out,
        "failed": cohort.failed,
    }


def _parts(cohort: Cohort, attempts: Sequence[Attempt]) -> tuple[str, ...]:
    having = Counter(kind for attempt in attempts for kind in attempt.kinds)
    wanted = PARTS if cohort.study.settings.skill.parts else ()
    return tuple(kind for kind in wanted if having[kind] >= _USUAL * len(attempts))


def _held_out(cohort: Cohort, split: str) -> list[tuple[str, Array, list[bool]]]:
    """Each fold's name, the trials that it holds out, and the labelled ones that it may learn."""
    trials, seed = cohort.trials, cohort.study.settings.analysis.seed
    everyone = list({t.name: t for t in (*trials, *(t for t, _ in cohort.labelled))}.values())
    names = [trial.name for trial in everyone]
    by = "trial" if split == PAPER_SPLIT else split
    key = dict(zip(names, split_keys(everyone, by), strict=True))
    keys = np.array([key[trial.name] for trial in trials])
    if split != "surgeon" and len(set(keys)) < 2:
        raise InputError(f"There is only one {by}, so none can be held out. Use another split.")
    if split == PAPER_SPLIT:
        masks = splits.hold_out(len(trials), seed=seed)
    else:
        masks = np.array(sorted(splits.by_surgeon(keys, seed), key=np.argmax))
    folds = []
    for number, held in enumerate(masks, 1):
        out = set(keys[held].tolist())
        name = next(iter(out)) if len(out) == 1 and split != PAPER_SPLIT else str(number)
        folds.append((name, held, [key[trial.name] not in out for trial, _ in cohort.labelled]))
    return folds


def make_folds(
    cohort: Cohort,
    split: str,
    mapper: Mapper = map,
    progress: Progress = silent,
    *,
    recognise: bool = True,
    final: bool = False,
) -> Folds:
    """Every trial as each fold sees it. `final` also trains a recogniser on all of them."""
    plan, settings = _held_out(cohort, split), cohort.study.settings.gestures
    recordings = [replace(o.recording, scene=Scene()) for o in cohort.observers]
    labelled = [(trial, replace(own, scene=Scene())) for trial, own in cohort.labelled]
    if "effort" not in settings.model_fields_set:
        settings = settings.model_copy(update={"effort": "quick"})

    def observed(gestures: Sequence[Segments | None]) -> list[Attempt]:
        pairs = zip(cohort.observers, gestures, strict=True)
        return [observer.attempt(PHRASES, own) for observer, own in pairs]

    notes, recogniser = [], None
    if recognise and labelled:
        work = partial(_learn, make_recogniser(settings), labelled, recordings)
        everything, runs = [True] * len(labelled), []
        apart = all(any(known) for *_, known in plan)
        lessons = [known for *_, known in plan] * apart + [everything] * (final or not apart)
        try:
            for run in mapper(work, lessons):
                runs.append(run)
                progress("Learning gestures", len(runs), len(lessons))
        except InputError as error:
            notes.append(f"No gestures are recognised: {error}")
        else:
            recogniser = runs[-1][0]
            if apart:
                seen = [observed(gestures) for _, gestures in runs]
                views = [View(n, own, held) for (n, held, _), own in zip(plan, seen, strict=False)]
                return Folds(views, seen[-1], recogniser, True, notes)
    elif settings.model:
        recogniser = load_recogniser(settings.model)
    if recogniser:
        notes.append(
            "One recogniser serves all folds, and may know the held-out surgeons' gestures."
        )
    attempts = observed([_predicted(recogniser, r) if recogniser else None for r in recordings])
    views = [View(name, attempts, held) for name, held, _ in plan]
    return Folds(views, attempts, recogniser, False, notes)


def _learn(
    untrained: Recogniser,
    labelled: Sequence[tuple[Trial, Recording]],
    recordings: Sequence[Recording],
    known: Sequence[bool],
) -> tuple[Recogniser, list[Segments]]:
    pairs = [pair for pair, there in zip(labelled, known, strict=True) if there]
    recogniser = replace(untrained).fit([r for _, r in pairs], [t.surgeon for t, _ in pairs])
    return recogniser, [_predicted(recogniser, recording) for recording in recordings]


def _predicted(recogniser: Recogniser, recording: Recording) -> Segments:
    with suppress(InputError):  # a trial that lacks a channel still has its whole-trial metrics
        return recogniser.predict(recording)
    return Segments()
