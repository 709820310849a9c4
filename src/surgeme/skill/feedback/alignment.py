"""A trial beside the reference trial that is most like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.segments import Segment, Segments
from surgeme.core.types import Array
from surgeme.skill.model.attempt import Attempt
from surgeme.skill.model.signature import POINTS, Course
from surgeme.skill.model.warping import accumulate, matched_points, step_costs

_OTHER_LABEL = 0.5  # the cost of matching two points of different gestures or stages
_LINKS = 10  # for trials that have neither


class Timeline(NamedTuple):
    """As much of a trial as it takes to draw it, and to align another with it."""

    trial: str
    span: tuple[float, float]
    parts: list[Segment]
    speed: Array
    course: Course


class Link(NamedTuple):
    label: str
    own: tuple[float, float]
    theirs: tuple[float, float]


class Alignment(NamedTuple):
    own: Timeline
    nearest: Timeline
    links: list[Link]


def timeline(attempt: Attempt) -> Timeline:
    kind = min(attempt.kinds, default=None)  # gestures before stages
    parts = [Segment(e.start, e.end, e.label) for e in attempt.episodes if e.kind == kind]
    own = attempt.signature
    return Timeline(attempt.trial.name, attempt.span, parts, own.speed, own.course)


def align(own: Timeline, references: Sequence[Timeline]) -> Alignment:
    costs = step_costs(own.course, [reference.course for reference in references])
    labels = Segments(own.parts).labels
    codes = [Segments(t.parts).codes(t.course.time, labels) for t in (own, *references)]
    costs += _OTHER_LABEL * (codes[0][:, None, None] != np.array(codes[1:]))
    if not own.course.blocks:  # with no instrument to follow, time is matched evenly
        costs += np.abs(np.arange(POINTS)[:, None, None] - np.arange(POINTS)) / POINTS
    totals = accumulate(costs)
    best = int(totals[-1].min(axis=1).argmin())
    nearest = references[best]
    matched = nearest.course.time[matched_points(totals[:, best])]

    def mapped(start: float, end: float) -> tuple[float, float]:
        first, last = np.interp([start, end], own.course.time, matched).tolist()
        return first, last

    if not (own.parts and nearest.parts):
        edges = own.course.time[np.linspace(0, POINTS - 1, _LINKS + 1).astype(int)].tolist()
        spans = zip(edges[::2], edges[1::2], strict=False)
        return Alignment(own, nearest, [Link("", span, mapped(*span)) for span in spans])
    claims: dict[Segment, tuple[float, Link]] = {}
    for part in own.parts:
        start, end = mapped(part.start, part.end)
        shared = {
            other: min(end, other.end) - max(start, other.start)
            for other in nearest.parts
            if other.label == part.label
        }
        if (
            shared
            and shared[other := max(shared, key=shared.__getitem__)] > claims.get(other, (0,))[0]
        ):
            claims[other] = shared[other], Link(part.label, part[:2], other[:2])
    return Alignment(own, nearest, [link for _, link in claims.values()])
