"""What the surgeons did, in which order, and how well in each gesture."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from surgeme.core.segments import BREAK, Segments
from surgeme.core.types import Array
from surgeme.core.words import counted, listed
from surgeme.pipeline.results import Results, TrialResult
from surgeme.report.figures.ribbons import draw_ribbons
from surgeme.report.figures.transitions import draw_transitions
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import stratum
from surgeme.report.outline import MOST_DRAWN, Task, names_of, tasks_of, undrawn
from surgeme.report.style import PALETTE, colours, legend, legend_height, panels
from surgeme.report.tabulate import MOST_ROWS, affordable, exploratory_tables, grouped, tests_of
from surgeme.report.words import number, short
from surgeme.skill.comparisons import EXPLORATORY
from surgeme.skill.table import in_order

TITLE = "Gestures"
_MOST_RIBBONS, _MOST_PARTS = 40, 6
_RARE = 0.1  # transitions a trial, below which no arrow is drawn

Parts = Mapping[str, Sequence[TrialResult]]


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    labelled = {r.trial.name: r for r in results.measured if _performed(r)}
    tasks = [
        task for task in tasks_of(results) if labelled.keys() & set(task.table.design["trial"])
    ]
    if not tasks:
        return None
    names, summary = names_of(results), results.study.settings.analysis.summary
    tests = grouped(tests_of(results.findings, EXPLORATORY.values()), lambda test: test.task)
    shown = []
    for task in tasks[:MOST_DRAWN]:
        parts = {
            stratum(within) or "all trials": own
            for within, part in task.table.split("condition", "group")
            if (own := [labelled[name] for name in part.design["trial"] if name in labelled])
        }
        trials = [result for own in parts.values() for result in own]
        uses = Counter(label for result in trials for label in _performed(result))
        key = colours(in_order(label for label, _ in uses.most_common(len(PALETTE))))
        every = exploratory_tables(task.table, tests.get(task.name, []), "gesture", summary, names)
        tables, cut = affordable(every, MOST_ROWS // min(len(tasks), MOST_DRAWN))
        first = dict(list(parts.items())[:_MOST_PARTS])
        shown.append(
            {
                "title": task.title,
                "origin": _origin(trials, len(task.table)),
                "pictures": [
                    _ribbons(task, parts, key, gallery),
                    *_diagrams(task, first, key, gallery),
                ],
                "header": ["Gesture", "Total", *(f"{name}, a trial" for name in first)],
                "counts": [
                    [names.label(label), f"{uses[label]:,}", *map(number, row)]
                    for label, row in _counts(first, in_order(uses)[:60]).items()
                ],
                "tables": tables,
                "cut": cut,
            }
        )
    return {"tasks": shown, "notes": undrawn(tasks)}


def _performed(result: TrialResult) -> list[str]:
    """The labels of the gestures within the task, in order."""
    start, end = result.span
    segments = result.segments.get("gesture", ())
    return [s.label for s in segments if s.label != BREAK and s.end > start and s.start < end]


def _origin(trials: Sequence[TrialResult], finished: int) -> list[str]:
    predicted = [r.trial.name for r in trials if r.segments["gesture"].predicted]
    given = len(trials) - len(predicted)
    sentences = [f"Gestures come from the study's labels in {counted(given, 'trial')}."] * bool(
        given
    )
    if predicted:
        sentences.append(
            f"In {counted(len(predicted), 'trial')} they were predicted by a model, whose mistakes "
            f"pass into every figure below: {listed(predicted, 30)}."
        )
    else:
        sentences.append("None was predicted.")
    if bare := finished - len(trials):
        sentences.append(f"There are none for {counted(bare, 'other trial')}.")
    return sentences


def _weights(trials: Sequence[TrialResult]) -> list[float]:
    """For a mean in which every surgeon counts the same."""
    each = Counter(result.trial.surgeon for result in trials)
    return [1 / (each[result.trial.surgeon] * len(each)) for result in trials]


def _counts(parts: Parts, labels: Sequence[str]) -> dict[str, list[float]]:
    means = []
    for trials in parts.values():
        uses = [Counter(_performed(result)) for result in trials]
        means.append(
            np.array([[own[label] for own in uses] for label in labels]) @ _weights(trials)
        )
    return dict(zip(labels, np.round(means, 2).T.tolist(), strict=True))


def transition_rates(trials: Sequence[TrialResult], labels: Sequence[str]) -> Array:
    """How often in a trial each label (rows) is followed by each (columns)."""
    index = {label: i for i, label in enumerate(labels)}
    rates = np.zeros((len(labels), len(labels)))
    for result, weight in zip(trials, _weights(trials), strict=True):
        for earlier, later in pairwise(_performed(result)):
            if earlier in index and later in index:
                rates[index[earlier], index[later]] += weight
    return rates


def _ribbons(task: Task, parts: Parts, key: Mapping[str, str], gallery: Gallery) -> Picture:
    total = sum(map(len, parts.values()))
    paired = any("predicted" in result.segments for own in parts.values() for result in own)
    room = _MOST_RIBBONS // (1 + paired)
    ribbons: list[tuple[str, Segments]] = []
    for name, trials in list(parts.items())[:room]:
        count = len(trials) if total <= room else min(len(trials), max(1, room // len(parts)))
        for i in np.linspace(0, len(trials) - 1, count).round().astype(int):
            ribbons += _rows(trials[i], name if len(parts) > 1 else "")
        ribbons.append(("", Segments()))
    ribbons.pop()
    top = 0.15 + legend_height(key)
    figure, (axes,) = panels(1, 1, 0.125 * len(ribbons) + 0.1, left=1.8, top=top)
    draw_ribbons(axes, ribbons, key)
    legend(figure, key)
    caption = (
        "The gestures of each trial."
        if total <= room
        else f"The gestures of an even sample of the {total:,} trials."
    )
    caption += " Blank time is unlabelled."
    if paired:
        caption += (
            " The model's prediction lies under a trial's own labels. Agreement proves little if "
            "the model was trained on that trial."
        )
    return gallery.add(task.named("gesture ribbons"), figure, task.named(caption))


def _rows(result: TrialResult, part: str) -> Iterator[tuple[str, Segments]]:
    gestures = result.segments["gesture"]
    remark = "predicted" if gestures.predicted else short(part, 14)
    yield (
        " · ".join(filter(None, [short(result.trial.name, 17 if remark else 34), remark])),
        gestures,
    )
    if "predicted" in result.segments:
        yield "predicted", result.segments["predicted"]


def _diagrams(task: Task, parts: Parts, key: Mapping[str, str], gallery: Gallery) -> list[Picture]:
    rates = [transition_rates(trials, list(key)) for trials in parts.values()]
    most = float(np.max(rates))
    if most < _RARE:
        return []
    across = 2 if len(parts) in (1, 2, 4) else 3
    numbered = max(map(len, key)) > 3
    figure, axes = panels(len(parts), across, 2.25, left=0.1, gap=(0.05, 0.3), top=0.3, bottom=0.05)
    for panel, name, own in zip(axes, parts, rates, strict=True):
        draw_transitions(panel, np.where(own >= _RARE, own, 0), key, most)
        panel.set_title(short(name, 36), loc="center")
    caption = (
        "Which gesture follows which. An arrow's width shows how often that step is made in a "
        f"trial, up to {number(most, 2)} times. Those rarer than one trial in ten are left out."
    )
    if numbered:
        caption += " " + "; ".join(f"{i}: {label}" for i, label in enumerate(key, 1)) + "."
    return [gallery.add(task.named("gesture transitions"), figure, task.named(caption))]
