"""The channels that a recogniser reads, and finding them again in another recording."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.core.units import UNKNOWN

#: Channels that describe the measuring and not the motion.
BOOKKEEPING = frozenset(
    {"confidence", "error", "quality", "status", "frame", "manual", "likelihood"}
)
#: Channels that would give the answer away.
_ANSWERS = frozenset({"label", "labels", "gesture", "action", "stage", "class", "surgeme"})
_NEED_A_UNIT = ("position", "force", "torque")


class Input(NamedTuple):
    stream: str
    channel: str
    width: int
    unit: str
    role: str

    def __str__(self) -> str:
        return f"{self.stream}.{self.channel}"


class Series(NamedTuple):
    """The valid samples of one input: n times and n × width values."""

    time: Array
    values: Array


def offered(recording: Recording) -> list[Input]:
    """Every channel that holds a number or a row of numbers for each sample."""
    return [
        Input(name, channel, int(np.prod(values.shape[1:])), stream.unit(channel), stream.role)
        for name, stream in sorted(recording.streams.items())
        for channel, values in sorted(stream.channels.items())
        if values.ndim <= 2 and values.dtype.kind in "fiub"
    ]


def shared_inputs(recordings: Sequence[Recording], wanted: Sequence[str] = ()) -> list[Input]:
    """The `wanted` channels (`force`, `left` or `left.force`), or all that every recording has."""
    offers = [offered(recording) for recording in recordings]
    inputs = min(offers, key=len)
    if wanted:
        names = {name for i in inputs for name in (i.stream, i.channel, str(i))}
        if unknown := [name for name in wanted if name not in names]:
            remedy = suggest(unknown[0], sorted(names))
            raise InputError(f"not every trial has a channel '{unknown[0]}'. {remedy}")
        return [i for i in inputs if {i.stream, i.channel, str(i)} & set(wanted)]
    shared = [
        i
        for i in inputs
        if i.role != "reference"
        and i.channel not in BOOKKEEPING | _ANSWERS
        and all(_counterpart(i, inputs, offer) for offer in offers)
    ]
    if not shared:
        raise InputError(
            "the trials have no channel in common. Give their tools the same names and channels."
        )
    return shared


def find_inputs(inputs: Sequence[Input], recording: Recording) -> list[Input]:
    """What each of a model's inputs is called in this recording, which must have them all."""
    offer = offered(recording)
    matches = [_counterpart(i, inputs, offer) for i in inputs]
    if missing := [str(i) for i, match in zip(inputs, matches, strict=True) if not match]:
        raise InputError(
            f"the model needs {', '.join(missing)}, which this recording lacks. It has "
            f"{', '.join(map(str, offer))}. Add the missing files, or train on these channels."
        )
    found = [match for match in matches if match]
    for needed, match in zip(inputs, found, strict=True):
        _refuse_unlike(needed, match)
    return found


def read_inputs(inputs: Sequence[Input], recording: Recording) -> list[Series]:
    series = [_valid(recording.streams[i.stream], i) for i in find_inputs(inputs, recording)]
    if empty := [str(i) for i, s in zip(inputs, series, strict=True) if len(s.time) < 2]:
        raise InputError(
            f"the model needs {', '.join(empty)}, but this recording has under two valid samples "
            "of that. Check the file, or train without it."
        )
    return series


def sample_times(recording: Recording) -> Array:
    """The recording's own clock: that of its first instrument."""
    return next(s.time for s in (recording.tools or recording.streams).values() if len(s))


def whole_span(recording: Recording) -> tuple[float, float]:
    """From the first sample to just past the last, as a segment's end is exclusive."""
    first, last = recording.extent
    steps = np.diff(sample_times(recording)[-100:])
    return first, last + (float(np.median(steps[steps > 0])) if steps.any() else 1e-3)


def _counterpart(needed: Input, inputs: Sequence[Input], offer: Sequence[Input]) -> Input | None:
    """The channel of the same name; or the only one of its kind, whatever its tool is called."""
    alike = [i for i in offer if i.channel == needed.channel]
    if named := [i for i in alike if i.stream == needed.stream]:
        return named[0]
    alike = [i for i in alike if i.role == needed.role]
    rivals = [i for i in inputs if (i.channel, i.role) == (needed.channel, needed.role)]
    # With two instruments, one hand's channel must not stand in for the other's.
    hands = sum((i.channel, i.role) == ("position", needed.role) for i in offer)
    return alike[0] if len(alike) == len(rivals) == 1 and hands < 2 else None


def _refuse_unlike(needed: Input, found: Input) -> None:
    if found.width != needed.width:
        raise InputError(
            f"the model needs {needed} with {needed.width} columns, but this recording has "
            f"{found.width}. Train a model on recordings like this one."
        )
    units = {needed.unit, found.unit}
    if len(units) > 1 and (needed.channel in _NEED_A_UNIT or UNKNOWN not in units):
        raise InputError(
            f"the model needs {needed} in the unit '{needed.unit}', but this recording's is "
            f"'{found.unit}'. State the units of all files, in their headers or in the settings."
        )


def _valid(stream: Stream, source: Input) -> Series:
    values = stream.channels[source.channel].reshape(len(stream), source.width)
    present = stream.present(source.channel)
    if present.all():
        return Series(stream.time, values)
    return Series(stream.time[present], values[present])
