"""From a bag's topics to streams: a dVRK arm's pose, wrench, joints and jaw become one."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.stream import Stream
from surgeme.io.devices.clocks import ordered_stream
from surgeme.signals.correlation import sample_step

#: A message's own stamp (0 if it has none), when the bag received it, and its numbers.
Sample = tuple[float, float, Sequence[float]]

_UNITS = {"position": "m", "force": "N", "torque": "N·m", "gripper": "rad"}
_COMMAND = re.compile(
    r"(^|[/_])(setpoint|servo|move|interpolate|desired|goal|set|cmd|command)(_|$)"
)
_PARTS = ("local", "body", "spatial", "jaw", "gripper")
_ARM = re.compile(r"(?:^|/)((?:PSM|MTM|ECM)\w*)(?:/|$)")


def is_command(topic: str) -> bool:
    """What a robot was told to do, or a copy of its state from the motors' side."""
    return bool(_COMMAND.search(topic.rpartition("/")[2]) or re.search(r"/(io|pid)/", topic))


def streams_of(samples: Mapping[tuple[str, str], list[Sample]], path: Path) -> dict[str, Stream]:
    groups: dict[str, list[tuple[str, Stream]]] = defaultdict(list)
    for topic, kind in sorted(samples, key=_precedence):
        if (stream := _stream(topic, kind, samples[topic, kind], path)) is not None:
            groups[_owner(topic)].append((topic, stream))
    streams = {}
    for owner, ((first, lead), *others) in groups.items():
        arm = bool(_ARM.search(owner))
        siblings = not arm and any(other.main == lead.main for _, other in others)
        for topic, other in others:
            new = other.channels.keys().isdisjoint(lead.channels)
            # A much faster sensor would lose its peaks on the pose's clock.
            slower = sample_step(other) > 0.6 * sample_step(lead)
            if new and not siblings and (slower or (arm and "force" not in other.channels)):
                lead = _merged(lead, other)
            elif new or not arm:  # an arm's second pose or wrench is the first in another frame
                streams[_name(topic)] = _in_role(owner, other)
        streams[_name(first) if siblings else owner] = _in_role(owner, lead)
    return dict(sorted(streams.items()))


def _precedence(key: tuple[str, str]) -> tuple[int, bool, bool, int, str]:
    topic, kind = key
    aside, other_frame = (
        not re.search("measured|current", topic),
        bool(re.search("local|spatial", topic)),
    )
    return ("pose", "wrench", "joints").index(kind), aside, other_frame, topic.count("/"), topic


def _name(topic: str) -> str:
    return topic.strip("/").replace("/", "_")


def _owner(topic: str) -> str:
    if (arm := _ARM.search(topic)) and "SUJ" not in topic:
        return arm[1]
    *spaces, last = topic.strip("/").split("/")
    return "_".join(space for space in spaces if space not in _PARTS) or last or "tool"


def _in_role(owner: str, stream: Stream) -> Stream:
    if owner.startswith("MTM"):
        return replace(stream, role="master")
    return replace(stream, role="reference") if re.search("^ECM|SUJ", owner) else stream


def _stream(topic: str, kind: str, samples: list[Sample], path: Path) -> Stream | None:
    stamps, received, rows = zip(*samples, strict=True)
    width = Counter(filter(None, map(len, rows))).most_common(1)
    if not width:
        return None
    blank = [np.nan] * width[0][0]
    values = np.array([row if len(row) == len(blank) else blank for row in rows])
    time, stamped = np.array(received), np.array(stamps) > 0
    if len(set(stamps) - {0}) > stamped.sum() / 10:
        # Among stamped messages, a stamp of 0 is how the dVRK says that a value is not valid.
        delay = np.median((time - stamps)[stamped])
        time, values[~stamped] = np.where(stamped, stamps, time - delay), np.nan
    if kind == "pose":
        channels = {"position": values[:, :3], "orientation": values[:, 3:]}
    elif kind == "wrench":
        channels = {"force": values[:, :3], "torque": values[:, 3:]}
    elif re.search("jaw|gripper", topic):
        channels = {"gripper": values[:, 0]}
    else:
        channels = {"joints": values}
    channels = {name: part for name, part in channels.items() if part.size}
    units = {name: _UNITS[name] for name in channels.keys() & _UNITS}
    return ordered_stream(time, channels, units, lambda _, m: InputError(f"in {topic}, {m}", path))


def _merged(lead: Stream, other: Stream) -> Stream:
    """With the other's channels at the lead's times, and missing where it fell silent."""
    index = np.interp(lead.time, other.time, np.arange(len(other)))
    before, after = np.floor(index).astype(int), np.ceil(index).astype(int)
    span = np.maximum(other.time[after], lead.time) - np.minimum(other.time[before], lead.time)
    share = np.where(span <= 3 * sample_step(other), index - before, np.nan)
    for name, values in other.channels.items():
        between = values[before] + ((values[after] - values[before]).T * share).T
        lead = lead.with_channel(name, between, other.units.get(name))
    return lead
