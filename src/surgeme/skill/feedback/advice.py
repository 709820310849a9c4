"""The three things most worth practising."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from surgeme.skill.feedback import phrases
from surgeme.skill.feedback.phrases import PHRASES, SAFETY, THEMES, amount, clock
from surgeme.skill.feedback.reference import Band, Reference
from surgeme.skill.model.attempt import STRETCH, Attempt, Episode
from surgeme.skill.model.domains import OCCURRENCES
from surgeme.skill.model.inputs import direction
from surgeme.skill.table import ANY_TOOL

PLACES = 3
_SAME = 0.8  # Spearman's ρ over the study, above which two metrics tell of one fault
_LEAST_SPREAD = 0.15
_UNSAFE = 1.4  # times the band's edge; a smaller excess of force is ranked with the other faults


class Advice(NamedTuple):
    text: str
    title: str
    tip: str
    theme: str
    safety: bool  # a safety fault, which goes before all else
    metric: str
    tool: str
    kind: str  # `gesture` or `stage`, or `all` where the trial has neither
    stage: str
    start: float  # of the time that shows it best
    end: float
    value: float
    unit: str
    reference: tuple[float, float]


class _Fault(NamedTuple):
    unsafe: bool
    size: float  # from the reference's median, in deviations of the study
    place: int  # among the reference's bands
    sign: int
    value: float


def advise(attempt: Attempt, reference: Reference, names: Mapping[str, str]) -> list[Advice]:
    """Safety faults, then the rest by size; one of a theme, and none that repeats another."""
    chosen: list[tuple[int, Advice]] = []
    faults = sorted(_faults(attempt, reference), reverse=True)
    columns = (reference.bands[fault.place].column for fault in faults)
    slow = {column.stage for column in columns if column.metric == "duration"}
    for fault in faults:
        advice = _advice(attempt, reference.bands[fault.place], fault, names)
        if advice.metric == "mean_force" and advice.stage in slow:
            continue  # lingering under a usual load raises the mean; the peak tells if it is more
        correlations = reference.ranks @ reference.ranks[fault.place]
        if not any(_repeats(advice, old, correlations[place]) for place, old in chosen):
            chosen.append((fault.place, advice))
        if len(chosen) == PLACES:
            break
    return [advice for _, advice in chosen]


def _faults(attempt: Attempt, reference: Reference) -> Iterator[_Fault]:
    signs = direction([band.column.metric for band in reference.bands]).tolist()
    parted = any(band.column.kind in attempt.kinds for band in reference.bands)
    for place, (band, sign) in enumerate(zip(reference.bands, signs, strict=True)):
        column, value = band.column, attempt.value(band.column)
        phrase = PHRASES.get(column.metric)
        # Where gestures or stages can say where the time and the way went, the total stays out.
        if not phrase or (column.kind != "all") != bool(phrase.in_part and parted):
            continue
        if column.metric == "idle_time" and column.tool != ANY_TOOL:
            continue  # one of two hands may rightly wait for the other
        edge = band.low if sign > 0 else band.high
        excess = band.ratio(value, edge) ** -sign
        harms = column.metric in ("collisions", "time_above_force") and value > edge
        once = column.metric == OCCURRENCES and value < 2
        if harms or (excess >= phrase.least_ratio and not once):
            unsafe = harms or (phrase.theme in SAFETY and excess >= _UNSAFE)
            size = -sign * math.log(band.ratio(value, band.median))
            yield _Fault(unsafe, size / max(band.spread, _LEAST_SPREAD), place, sign, value)


def _repeats(new: Advice, old: Advice, correlation: float) -> bool:
    if new.theme == old.theme:
        return True
    if new.safety or old.safety:
        return False
    # Time, way and corrections grow together wherever one part of the task goes badly.
    together = {new.theme, old.theme}.isdisjoint(("tremor", *SAFETY))
    return abs(correlation) > _SAME or (together and new.stage == old.stage != "all")


def _advice(attempt: Attempt, band: Band, fault: _Fault, names: Mapping[str, str]) -> Advice:
    column, theme = band.column, PHRASES[band.column.metric].theme
    own = [e for e in attempt.episodes if column.kind == "all" or e[:2] == column[1:3]]
    whole = column._replace(kind="all", stage="all")
    worst = Episode(STRETCH, "", *attempt.span, None, {})
    if column.metric == OCCURRENCES:
        first, again = min(pairwise(own), key=lambda pair: pair[1].start - pair[0].end)
        worst = first._replace(end=again.end)
    elif measured := [episode for episode in own if whole in episode.values]:
        worst = min(measured, key=lambda episode: fault.sign * episode.values[whole])
    kind, stage = ("all", "all") if worst.kind == STRETCH else worst[:2]
    part = phrases.part_name(kind, stage, names)
    text = phrases.finding(column, fault.value, part, len(own) > 1)
    if column.kind == "all" and kind != "all":
        text += f", notably {phrases.during(part)}"
    low, high = amount(band.low), amount(band.high, column.unit)
    usual = high if low == amount(band.high) else f"{low} to {high}"
    verb = "takes" if column.metric == "duration" else "is"
    text += (
        f"; the reference {verb} {usual}. See {clock(worst.start)}–{clock(math.ceil(worst.end))}."
    )
    return Advice(
        text, *THEMES[theme], theme, fault.unsafe, column.metric, column.tool, kind, stage,
        worst.start, worst.end, fault.value, column.unit, (band.low, band.high),
    )  # fmt: skip
