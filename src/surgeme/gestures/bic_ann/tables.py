"""The paper's Tables 4, 5 and 6, from trials that the model was not trained on."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.gestures.bic_ann.model import NOT_IDENTIFIED, Model, complete, steady
from surgeme.gestures.labels import gestures_of, in_order, runs, true_codes
from surgeme.gestures.recogniser import Outcome, Tables

_ALL = "all"
_Row = dict[str, Any]


class Action(NamedTuple):
    """A labelled segment, and what the networks made of it."""

    label: str
    start: float
    named: str
    fired: int
    unusual: list[list[str]] | None  # of the boundary and of the action features


class Examination(NamedTuple):
    """Times are in seconds on a clock that stops wherever there is no label."""

    actions: list[Action]
    truth: Array  # between one action and the next
    found: Array  # by ΔBIC, before neighbours of the same name are joined
    judged: Array  # which of them lie clear of unlabelled time
    summary: _Row  # what was fitted


class _Boundary(NamedTuple):
    name: str
    trial: str
    error: float | None  # None if missed
    false: int  # the false boundaries that are nearer to this one than to any other


def examine(model: Model, recording: Recording) -> Examination:
    times, scaled = model.describe(recording)
    labels = gestures_of(recording).labels
    codes = true_codes(recording, times, labels)
    truth, found, judged = model.search(scaled).against(codes, model.penalty)
    labelled = np.flatnonzero(codes >= 0)
    actions = []
    for a, b, code in zip(*runs(codes[labelled]), strict=True):
        rows = scaled[labelled[a:b][steady(b - a, model.options)]]
        verdict = model.identify(rows)
        named = [*model.labels, NOT_IDENTIFIED][verdict.code]
        unusual = _unusual(model, labels[code], complete(rows))
        actions.append(
            Action(labels[code], float(times[labelled[a]]), named, verdict.fired, unusual)
        )
    summary = {
        "penalty": model.penalty,
        "boundary_features": ", ".join(model.boundary_features),
        "action_features": ", ".join(model.action_features),
    }
    hop = model.options.hop
    return Examination(actions, truth * hop, found * hop, judged, summary)


def paper_tables(outcomes: Sequence[Outcome], tolerance: float) -> Tables:
    boundaries: list[_Boundary] = []
    anomalies: list[_Row] = []
    for outcome in outcomes:
        errors, false = _pair(outcome.details, tolerance)
        boundaries += _boundaries(outcome.trial, outcome.details, errors, false)
        anomalies += _anomalies(outcome.trial, outcome.details, false)
    actions = [action for outcome in outcomes for action in outcome.details.actions]
    fitted = {outcome.fold: outcome.details.summary for outcome in outcomes}
    return {
        "boundaries": [_table_4(*group) for group in _grouped(boundaries)],
        "identification": [_table_5(*group) for group in _grouped(actions)],
        "anomalies": anomalies,
        "fitted": [{"fold": fold, **summary} for fold, summary in fitted.items()],
    }


def _unusual(model: Model, label: str, rows: Array) -> list[list[str]] | None:
    """The features whose mean is over one standard deviation from this action's in training."""
    if label not in model.labels or not len(rows):
        return None
    usual, spread = (table[model.labels.index(label)] for table in (model.usual, model.spread))
    if np.isnan(spread).any():
        return None
    beyond = dict(zip(model.features, np.abs(rows.mean(axis=0) - usual) > spread, strict=True))
    return [list(filter(beyond.get, n)) for n in (model.boundary_features, model.action_features)]


def _pair(trial: Examination, tolerance: float) -> tuple[dict[int, float], Array]:
    """The error of each true boundary that was found, and the times of the false ones."""
    from scipy.optimize import linear_sum_assignment

    distance = np.abs(np.subtract.outer(trial.truth, trial.found))
    near = distance <= tolerance + 1e-6
    rows, columns = linear_sum_assignment(np.where(near, distance, 1 + distance[near].sum()))
    rows, columns = rows[near[rows, columns]], columns[near[rows, columns]]
    errors = dict(zip(rows.tolist(), distance[rows, columns].tolist(), strict=True))
    return errors, np.delete(trial.found, np.union1d(columns, np.flatnonzero(~trial.judged)))


def _boundaries(
    name: str, trial: Examination, errors: Mapping[int, float], false: Array
) -> Iterator[_Boundary]:
    nearest = ((trial.truth[:-1] + trial.truth[1:]) / 2).searchsorted(false)
    for i, (before, after) in enumerate(pairwise(trial.actions)):
        kind = f"{before.label}:{after.label}"
        yield _Boundary(kind, name, errors.get(i), int((nearest == i).sum()))
    if len(false) and not len(trial.truth):
        yield _Boundary("", name, None, len(false))  # counts only towards the total of false ones


def _anomalies(name: str, trial: Examination, false: Array) -> Iterator[_Row]:
    """Table 6: the segments that were named wrongly or not at all, or hold a false boundary."""
    within = np.bincount(trial.truth.searchsorted(false), minlength=len(trial.actions))
    for action, count in zip(trial.actions, within.tolist(), strict=False):
        if count or action.named != action.label:
            bic, ann = action.unusual or (None, None)
            yield {
                "trial": name,
                "action": action.label,
                "start": round(action.start, 3),
                "named": action.named,
                "false_boundaries": count,
                "bic_features_beyond_1_sd": None if bic is None else len(bic),
                "ann_features_beyond_1_sd": None if ann is None else len(ann),
                "features": ", ".join(dict.fromkeys((bic or []) + (ann or []))),
            }


def _grouped(items: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    """By their first field, and then all together."""
    for name in in_order(item[0] for item in items if item[0]):
        yield name, [item for item in items if item[0] == name]
    yield _ALL, items


def _table_4(name: str, boundaries: Sequence[_Boundary]) -> _Row:
    cases = sum(bool(b.name) for b in boundaries)
    errors = [b.error for b in boundaries if b.error is not None]
    return {
        "boundary": name,
        "cases": cases,
        "found": len(errors),
        "missed": cases - len(errors),
        "false": sum(b.false for b in boundaries),
        "trials_with_false": len({b.trial for b in boundaries if b.false}),
        "mean_error": round(float(np.mean(errors)), 3) if errors else None,
    }


def _table_5(name: str, actions: Sequence[Action]) -> _Row:
    right = sum(a.named == a.label for a in actions)
    unnamed = sum(a.named == NOT_IDENTIFIED != a.label for a in actions)
    return {
        "action": name,
        "cases": len(actions),
        "identified": right,
        "not_identified": unnamed,
        "misidentified": len(actions) - right - unnamed,
        "several_fired": sum(a.fired > 1 for a in actions),
    }
