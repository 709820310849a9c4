"""What TRANSFORM, TDATA, POSITION and SENSOR messages say, as channels of a stream."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from struct import Struct, unpack_from

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.units import UNKNOWN, standard
from surgeme.io.devices.transforms import pose_channels
from surgeme.live.igtl.framing import Message, text_of
from surgeme.live.igtl.units import unit_of

MATRIX = Struct(">12f")  # the rotation column by column, then the position
SENSOR = Struct(">BBQ")  # how many values follow, a reserved byte, the unit
STATUS = Struct(">Hq20s")  # a code, a subcode, a name; any text follows
IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)
POSE_STATUS = "TransformStatus"
#: Our own metadata, for what the protocol cannot say: a unit, and the axes of a bare position.
UNIT, AXES = "SurgemeUnit", "SurgemeAxes"
END = "EndOfRecording"  # the device name of the STATUS with which a replay ends

_ELEMENT = Struct(">20sBx12f")  # of TDATA: name, type, matrix
_TIP_ONLY = 3
_QUANTITIES = {"N": "force", "N·m": "torque"}
_DOTTED = re.compile(r"(.+)\.([a-z][a-z0-9_]*)")
_WIDTHS = {"position": (2, 3), "orientation": (4,), "force": (1, 2, 3), "torque": (1, 2, 3)}
_WIDTHS["gripper"] = (1,)


@dataclass(slots=True)
class Reading:
    """One tool's values at one moment. NaN is a missing value."""

    tool: str
    kind: str  # `pose`, the first channel of a sensor, or empty if the name gave the channel
    channels: dict[str, Sequence[float]]
    units: Mapping[str, str]
    matrix: Sequence[float] = ()  # until `with_poses` has made channels of it
    blank: bool = False  # the identity with no status, which may stand for a tool not seen
    time: float = 0.0

    def lose(self) -> None:
        self.channels = {name: [math.nan] * len(own) for name, own in self.channels.items()}


def readings(message: Message, stated: Mapping[str, str]) -> list[Reading]:
    """`stated` are the user's units, for sensors that give none. Raises ValueError."""
    kind, device, _, content, metadata = message
    size = len(content)
    if kind == "TRANSFORM" and size == MATRIX.size:
        return [_transform(device, MATRIX.unpack(content), metadata)]
    if kind == "POSITION" and size in (12, 24, 28):
        return [_position(device, unpack_from(f">{size // 4}f", content), metadata)]
    if kind == "TDATA" and size % _ELEMENT.size == 0:
        return [_element(i, own, metadata) for i, own in enumerate(_ELEMENT.iter_unpack(content))]
    if kind == "SENSOR" and size and size == SENSOR.size + 8 * content[0]:
        return [_sensor(message, stated)] if content[0] else []
    if kind in ("TRANSFORM", "POSITION", "TDATA", "SENSOR") and size:  # empty means "no data"
        raise ValueError(
            f"A {kind} message from {device!r} is malformed: none has {size} bytes of content. "
            "Check the sender."
        )
    return []


def _transform(name: str, matrix: Sequence[float], metadata: Mapping[str, str]) -> Reading:
    axes = {"2": 2, "3": 3}.get(metadata.get(AXES, ""))
    units = {"position": metadata[UNIT] if metadata.get(UNIT) in ("px", UNKNOWN) else "mm"}
    seen, blank = _seen(metadata), matrix == IDENTITY
    matrix = [math.nan] * 12 if seen is False else matrix
    if axes:
        return Reading(
            name, "pose", {"position": matrix[9 : 9 + axes]}, units, (), blank and not seen
        )
    return Reading(name, "pose", {}, units, matrix, blank and not seen)


def _seen(metadata: Mapping[str, str]) -> bool | None:
    if (status := metadata.get(POSE_STATUS, metadata.get("Status"))) is not None:
        return status.upper() == "OK"
    valid = metadata.get("TransformValid")
    return None if valid is None else valid.lower() in ("1", "true")


def _element(index: int, fields: tuple, metadata: Mapping[str, str]) -> Reading:
    name = text_of(fields[0])
    # PLUS cuts long names short, and keys each tool's place and status by the whole name.
    keys = (k for k, place in metadata.items() if k.endswith("Index") and place == str(index))
    name = next((key.removesuffix("Index") for key in keys if key.startswith(name)), name)
    own = {AXES: "3"} if fields[1] == _TIP_ONLY else {}
    if f"{name}Status" in metadata:
        own[POSE_STATUS] = metadata[f"{name}Status"]
    return _transform(name, fields[2:], own)


def _position(name: str, values: Sequence[float], metadata: Mapping[str, str]) -> Reading:
    seen = _seen(metadata)
    reading = Reading(name, "pose", {"position": values[:3]}, {"position": "mm"})
    reading.blank = not seen and not any(values[:6])
    if len(values) > 3:
        x, y, z, *scalar = values[3:]  # the scalar part comes last, or is left out
        w = scalar[0] if scalar else math.sqrt(max(0, 1 - x * x - y * y - z * z))
        length = math.hypot(w, x, y, z)
        seen = seen if 0.5 < length < 2 else False
        reading.channels["orientation"] = [part / (length or 1) for part in (w, x, y, z)]
    if seen is False:
        reading.lose()
    return reading


def _sensor(message: Message, stated: Mapping[str, str]) -> Reading:
    count, _, field = SENSOR.unpack_from(message.content)
    factor, unit = unit_of(field)
    values = [factor * value for value in unpack_from(f">{count}d", message.content, SENSOR.size)]
    tool, channel = message.device, _QUANTITIES.get(unit)
    dotted = _DOTTED.fullmatch(tool)
    if named := bool(dotted and channel in (None, dotted[2])):
        tool, _, channel = tool.rpartition(".")
    elif not field and count in (1, 3, 6):
        channel = "force"
    channel = channel or "sensor"
    if channel == "force" and count == 6:  # one unit field cannot serve both halves
        channels, units = {"force": values[:3], "torque": values[3:]}, {"force": unit}
    else:
        channel = channel if count in _WIDTHS.get(channel, (count,)) else f"{channel}_values"
        channels, units = {channel: values}, {channel: message.metadata.get(UNIT, unit)}
    for quantity in channels.keys() & {"position", "force", "torque", "gripper"}:
        given = units.get(quantity, UNKNOWN)
        try:
            factor, units[quantity] = standard(
                quantity, stated.get(quantity, given) if given == UNKNOWN else given
            )
        except InputError as error:
            raise ValueError(f"In a SENSOR message from {message.device!r}, {error}") from None
        channels[quantity] = [factor * value for value in channels[quantity]]
    return Reading(tool, "" if named else channel, dict(channels), units)


def with_poses(batch: list[Reading]) -> list[Reading]:
    """Turn the matrices of these readings into channels, all in one go."""
    if posed := [reading for reading in batch if reading.matrix]:
        columns = np.array([reading.matrix for reading in posed]).reshape(-1, 4, 3)
        poses = pose_channels(columns.transpose(0, 2, 1))
        for channel, values in poses.items():
            for reading, row in zip(posed, values.tolist(), strict=True):
                reading.channels[channel] = row
    return batch
