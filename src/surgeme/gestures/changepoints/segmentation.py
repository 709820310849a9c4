"""From a recording to its boundaries and recurring segments, with no labels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segment, Segments
from surgeme.core.types import Array, Progress, silent
from surgeme.gestures.changepoints.confirm import confirm
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.features import INDEPENDENT_RATE, default_penalty, frame_cost
from surgeme.gestures.changepoints.frames import to_frames
from surgeme.gestures.changepoints.recurring import group_segments
from surgeme.gestures.changepoints.search import choose_search
from surgeme.gestures.inputs import whole_span

_FEWEST_FRAMES = 5


class Segmentation(NamedTuple):
    boundaries: list[float]  # seconds
    segments: Segments  # labelled `group1`, `group2` and so on, with the recording's breaks


def segment_recording(
    recording: Recording,
    *,
    penalty: float = 1.0,
    min_duration: float = 0.7,
    search: str = "auto",
    groups: int | None = None,
    channels: Sequence[str] = (),
    progress: Progress = silent,
) -> Segmentation:
    """`penalty` is a multiple of the default one: more gives fewer boundaries."""
    _check(penalty, min_duration, groups)
    progress("Finding boundaries", 0, 3)
    frames = to_frames(recording, channels)
    length, step = len(frames.time), max(1, round(frames.rate / INDEPENDENT_RATE))
    cells = np.arange(0, max(length - step + 1, 1), step)
    shortest = int(np.ceil(max(min_duration * frames.rate, _FEWEST_FRAMES) / step - 1e-6))
    run = choose_search(search, len(cells))
    if not frames.channels or len(cells) < 2 * shortest:
        return _labelled(recording, [], [0])
    cost = frame_cost(frames, cells)
    progress("Finding boundaries", 1, 3)
    proposed = cells[run(cost, penalty * default_penalty(frames), shortest)]
    progress("Finding boundaries", 2, 3)
    edges = np.r_[0, confirm(frames, proposed) // step, len(cells)]
    _settle(cost, edges, shortest)
    kinds = group_segments(cost, edges, groups)
    progress("Finding boundaries", 3, 3)
    return _labelled(recording, frames.time[cells[edges[1:-1]]].round(6).tolist(), kinds.tolist())


def _check(penalty: float, min_duration: float, groups: int | None) -> None:
    if not 0 < penalty < 1e9:
        raise InputError(f"the penalty is {penalty}. Give a positive multiple of the default, 1.")
    if not 0 <= min_duration < 1e9:
        raise InputError(f"the shortest duration is {min_duration}. Give 0 or more seconds.")
    if groups is not None and groups < 1:
        raise InputError(f"cannot make {groups} groups. Ask for one or more.")


def _settle(cost: GaussianCost, edges: Array, shortest: int) -> None:
    """Move each boundary to its best place between its neighbours, now that some have gone."""
    for i in range(1, len(edges) - 1):
        places = np.arange(edges[i - 1] + shortest, edges[i + 1] - shortest + 1)
        edges[i] = places[cost.gains(edges[i - 1], places, edges[i + 1]).argmax()]


def _labelled(recording: Recording, boundaries: list[float], kinds: list[int]) -> Segmentation:
    first, last = whole_span(recording)
    start = first if recording.start is None else recording.start
    end = last if recording.end is None else recording.end
    edges = [min([start, *boundaries]), *boundaries, max([end, *boundaries])]
    found = [
        Segment(*span, f"group{kind + 1}")
        for span, kind in zip(pairwise(edges), kinds, strict=True)
    ]
    pauses = [pause._replace(label=BREAK) for pause in recording.breaks]
    return Segmentation(boundaries, Segments(found + pauses))
