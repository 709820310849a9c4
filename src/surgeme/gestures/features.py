"""What the default recogniser sees of each frame, whatever the channels are."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.gestures.frames import stretches
from surgeme.gestures.inputs import Input, Series, shared_inputs
from surgeme.signals import rotations

WORLD = "world"

# The kinds of feature.
PLACE = "place"  # means something only beside its usual value in the same trial
AXIS = "axis"  # the same, of an instrument's orientation
GRIP = "grip"  # the same, and also beside its usual range
LEVEL = "level"  # means the same in every trial
LOAD = "load"  # a level whose small values matter as much as its large ones
RATE = "rate"  # a change within the frame, with its direction
SIZE = "size"  # an amount, from nothing to very large
UNUSED = "unused"

MAX_COLUMNS = 200


class Block(NamedTuple):
    """Columns that are scaled, and in training disturbed, together."""

    kind: str  # one of the kinds above
    frame: str  # of a vector: WORLD or its tool; empty for anything that does not turn
    source: int  # the input that it comes from
    start: int
    stop: int

    @property
    def columns(self) -> slice:
        return slice(self.start, self.stop)


DERIVED_FROM = {"velocity": "position", "angular_velocity": "orientation"}
_Part = tuple[str, str, int, Array]


def choose_inputs(recordings: Sequence[Recording], wanted: Sequence[str]) -> list[Input]:
    """Unless `wanted`, no hand controller is read, and no rate that a pose already gives."""
    inputs = shared_inputs(recordings, wanted)
    if not wanted:
        inputs = [i for i in inputs if i.role != "master"] or inputs
        held = {(i.stream, i.channel) for i in inputs}
        inputs = [i for i in inputs if (i.stream, DERIVED_FROM.get(i.channel)) not in held]
    if (columns := sum(i.width for i in inputs)) > MAX_COLUMNS:
        raise InputError(
            f"the channels have {columns} columns, and the limit is {MAX_COLUMNS}. "
            "Choose some with --channels."
        )
    return inputs


def without_trial_context(blocks: Sequence[Block]) -> list[Block]:
    """For training on recordings of one gesture, whose usual values are not a procedure's."""
    kinds = {PLACE: UNUSED, GRIP: UNUSED, AXIS: LEVEL}
    return [block._replace(kind=kinds.get(block.kind, block.kind)) for block in blocks]


def column_kinds(blocks: Sequence[Block]) -> list[str]:
    return [block.kind for block in blocks for _ in range(block.start, block.stop)]


def describe(
    inputs: Sequence[Input], series: Sequence[Series], ticks: Array, step: float, causal: bool
) -> tuple[Array, list[Block]]:
    """A row of raw features for each tick, NaN where its input is missing, and their layout."""
    width = step / 2 if causal else step  # with no future to see, the freshest samples count
    points = [
        stretches(s, ticks, width, causal, i.channel == "orientation")
        for i, s in zip(inputs, series, strict=True)
    ]
    parts = list(_parts(inputs, points, -1 if causal else points[0].shape[1] // 2))
    stops = np.cumsum([part[3].shape[1] for part in parts]).tolist()
    blocks = [
        Block(kind, frame, source, stop - values.shape[1], stop)
        for (kind, frame, source, values), stop in zip(parts, stops, strict=True)
    ]
    return np.concatenate([part[3] for part in parts], axis=1), blocks


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]


def _parts(inputs: Sequence[Input], points: Sequence[Array], now: int) -> Iterator[_Part]:
    turns = {
        i.stream: p[:, now]
        for i, p in zip(inputs, points, strict=True)
        if i.channel == "orientation"
    }
    for source, (i, p) in enumerate(zip(inputs, points, strict=True)):
        if i.channel == "position":
            parts = _position(p, now, i.stream, turns.get(i.stream))
        elif i.channel == "orientation":
            parts = _orientation(p, now, i.stream)
        else:
            parts = _signal(p, i)
        yield from ((kind, frame, source, values) for kind, frame, values in parts)
    tips = [n for n, i in enumerate(inputs) if i.channel == "position"]
    for a, b in combinations(tips[:4], 2):
        if inputs[a][2:] == inputs[b][2:]:
            apart = points[a][:, now] - points[b][:, now]
            yield PLACE, WORLD, a, apart


def _position(
    points: Array, now: int, tool: str, turn: Array | None
) -> Iterator[tuple[str, str, Array]]:
    move = points[:, -1] - points[:, 0]
    yield PLACE, WORLD, points[:, now]
    yield RATE, WORLD, move
    if turn is not None and move.shape[1] == 3:
        yield RATE, tool, rotations.rotate(rotations.inverse(turn), move)
    yield from _activity(np.diff(points, axis=1))


def _orientation(points: Array, now: int, tool: str) -> Iterator[tuple[str, str, Array]]:
    axes = rotations.to_matrix(points[:, now])
    for axis in range(3):
        yield AXIS, WORLD, axes[:, :, axis]
    steps = rotations.multiply(rotations.inverse(points[:, :-1]), points[:, 1:])
    steps = 2 * steps[..., 1:] * np.sign(steps[..., :1])
    spin = steps.sum(axis=1)
    yield RATE, tool, spin
    yield RATE, WORLD, np.einsum("nij,nj->ni", axes, spin)
    yield from _activity(steps)


def _signal(points: Array, source: Input) -> Iterator[tuple[str, str, Array]]:
    load = source.channel in ("force", "torque")
    frame = source.stream if load and source.width == 3 else ""
    mean = points[:, 1:].mean(axis=1)
    yield LOAD if load else LEVEL, frame, mean
    yield GRIP if source.channel == "gripper" else PLACE, frame, mean
    yield RATE, frame, points[:, -1] - points[:, 0]
    if source.channel != "gripper":
        yield from _activity(np.diff(points, axis=1))
    if load:
        yield SIZE, "", _length(mean)


def _activity(steps: Array) -> Iterator[tuple[str, str, Array]]:
    """How far a channel travelled within the frame, and how much it shook."""
    yield SIZE, "", _length(steps).sum(axis=1)
    yield SIZE, "", _length(np.diff(steps, axis=1)).sum(axis=1)
