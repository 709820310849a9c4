"""From a study's attempts to its skill model."""

from collections.abc import Mapping, Sequence

import numpy as np

from surgeme.core.settings import Settings
from surgeme.core.types import Array
from surgeme.skill.feedback.alignment import timeline
from surgeme.skill.feedback.reference import Reference, choose_reference
from surgeme.skill.model.attempt import Attempt
from surgeme.skill.model.evaluation import View, evaluate, table_of
from surgeme.skill.model.group_validation import group_codes, grouped
from surgeme.skill.model.groups import Grouper
from surgeme.skill.model.guard import Guard
from surgeme.skill.model.inputs import Table
from surgeme.skill.model.marks import read_marks
from surgeme.skill.model.model import Judge, Rater, Scenario, SkillModel
from surgeme.skill.model.rating import fit_ratings
from surgeme.skill.model.scenarios import scenarios_of
from surgeme.skill.model.verdict import Verdict

_MOST_TIMELINES = 20


def train(
    name: str,
    attempts: Sequence[Attempt],
    views: Sequence[View],
    settings: Settings,
    part_sets: Sequence[Sequence[str]],
    label_names: Mapping[str, str],
    trust_confidence: bool,
) -> SkillModel:
    """A judge for each of `part_sets`, validated on `views`, which hold out each surgeon once.

    The reference and the guard take each trial from the view that held it out, so that they know
    the gestures as a new trainee's will be recognised, mistakes included.
    """
    unseen = list(attempts)
    for view in views:
        for i in np.flatnonzero(view.held).tolist():
            unseen[i] = view.attempts[i]
    keys, codes = scenarios_of([attempt.trial for attempt in attempts])
    ratings = read_marks([attempt.trial for attempt in attempts], settings.skill).total
    scenarios = []
    for code, (task, target) in enumerate(keys):
        own = [unseen[i] for i in np.flatnonzero(codes == code)]
        durations = np.array([attempt.span[1] - attempt.span[0] for attempt in own])
        choice = choose_reference(
            [a.trial for a in own], ratings[codes == code], durations, settings
        )
        best = np.flatnonzero(choice.rows)
        timelines = [timeline(own[i]) for i in best[:: -(-len(best) // _MOST_TIMELINES)]]
        reference = Reference.fit([attempt.sure for attempt in own], choice)
        guard = Guard.fit(own, trust_confidence)
        scenarios.append(Scenario(task, target, guard, reference, timelines))
    judges = [_judge(attempts, views, settings, parts) for parts in part_sets]
    trained_on = [(attempt.trial.name, attempt.digest) for attempt in attempts]
    cut = sum((a.trial.start, a.trial.end) != (None, None) for a in attempts) > len(attempts) / 2
    return SkillModel(name, judges, scenarios, dict(label_names), trained_on, cut)


def _judge(
    attempts: Sequence[Attempt], views: Sequence[View], settings: Settings, parts: Sequence[str]
) -> Judge:
    validation = evaluate(views, settings, parts)
    rating, group = (
        Verdict(validation[model]["status"], validation[model]["reason"])
        for model in ("rating", "group")
    )
    table = table_of(attempts, settings, parts)
    marks = read_marks([attempt.trial for attempt in attempts], settings.skill)
    rater, items, grouper = None, {}, None
    if rating.usable:
        rater = _rater(table, marks.total, validation["rating"]["margin"], marks.scale)
        for name, own in validation["items"].items():
            if own["status"] in ("validated", rating.status):
                items[name] = _rater(table, marks.items[name], own["margin"], marks.item_scale)
    if group.usable:
        design, rows = grouped(attempts, settings.analysis)
        grouper = Grouper.fit(table.rows(rows), group_codes(design), design.levels("group"))
    return Judge(list(parts), rater, items, grouper, rating, group, validation)


def _rater(table: Table, y: Array, margin: float, scale: tuple[float, float]) -> Rater:
    rows = np.isfinite(y)
    fit = fit_ratings(table.rows(rows), y[rows, None])
    return Rater(fit.blend, margin, (float(y[rows].min()), float(y[rows].max())), scale)
