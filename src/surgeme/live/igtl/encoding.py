"""A recording as the messages that its devices would have sent."""

from collections.abc import Iterator

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.stream import Stream
from surgeme.core.units import UNKNOWN
from surgeme.live.igtl.contents import AXES, END, IDENTITY, POSE_STATUS, SENSOR, STATUS, UNIT
from surgeme.live.igtl.framing import TICKS, Message, pack
from surgeme.live.igtl.units import field_of
from surgeme.signals.rotations import to_matrix

FAREWELL = pack(Message("STATUS", END, 0, STATUS.pack(1, 0, b"") + b"\0", {}))
_MOST_VALUES = 255


class Script:
    """Every sample in order of time: a TRANSFORM for its pose, and a SENSOR for each other channel.

    Only what the plain messages cannot say goes into metadata, so old clients can read the rest.
    """

    def __init__(self, recording: Recording) -> None:
        self._devices = [_Device(name, stream) for name, stream in recording.streams.items()]
        times = [stream.time for stream in recording.streams.values()]
        time = np.concatenate(times)
        order = np.argsort(time, kind="stable")
        self.time = time[order] - time.min()
        self._device = np.repeat(np.arange(len(times)), list(map(len, times)))[order]
        self._row = np.concatenate([np.arange(len(own)) for own in times])[order]

    def encode(self, samples: slice, epoch: int) -> bytes:
        """These samples, stamped as if the recording began `epoch` seconds after 1970."""
        columns = (self.time[samples], self._device[samples], self._row[samples])
        return b"".join(
            pack(message)
            for time, device, row in zip(*(column.tolist() for column in columns), strict=True)
            for message in self._devices[device].messages(row, epoch * TICKS + round(time * TICKS))
        )


class _Device:
    def __init__(self, name: str, stream: Stream) -> None:
        self._name, self._metadata, self._matrices = name, {}, None
        channels = dict(stream.channels)
        if (position := channels.pop("position", None)) is not None:
            matrices = np.tile(np.array(IDENTITY, float), (len(stream), 1))
            matrices[:, 9 : 9 + position.shape[1]] = position
            if position.shape[1] == 3 and "orientation" in channels:
                turns = to_matrix(channels.pop("orientation"))
                matrices[:, :9] = turns.transpose(0, 2, 1).reshape(-1, 9)
            else:
                self._metadata[AXES] = str(position.shape[1])
            if stream.unit("position") != "mm":
                self._metadata[UNIT] = stream.unit("position")
            self._seen = np.isfinite(matrices).all(axis=1)
            matrices[~self._seen] = IDENTITY  # with a status, as PLUS does
            self._matrices = matrices.astype(">f4")
            self._blank = (self._matrices == IDENTITY).all(axis=1)
        self._sensors = []
        for channel, values in channels.items():
            if values.ndim > 2 or values[0].size > _MOST_VALUES or values.dtype.kind not in "fiub":
                continue
            unit = stream.unit(channel)
            field = field_of(unit) if channel in ("force", "torque", "gripper") else 0
            bare = channel == "force" and position is None
            self._sensors.append((
                name if bare else f"{name}.{channel}",
                SENSOR.pack(values[0].size, 0, field),
                values.reshape(len(stream), -1).astype(">f8"),
                {} if field or unit == UNKNOWN else {UNIT: unit},
            ))  # fmt: skip

    def messages(self, row: int, stamp: int) -> Iterator[Message]:
        if self._matrices is not None:
            metadata = self._metadata
            if self._blank[row]:
                metadata = metadata | {POSE_STATUS: "OK" if self._seen[row] else "MISSING"}
            yield Message("TRANSFORM", self._name, stamp, self._matrices[row].tobytes(), metadata)
        for name, start, values, metadata in self._sensors:
            yield Message("SENSOR", name, stamp, start + values[row].tobytes(), metadata)
