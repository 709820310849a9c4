"""The current gesture: readings, under the names that a causal model knows, into its stream."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.stream import Stream
from surgeme.core.types import PathArg
from surgeme.gestures.inputs import find_inputs
from surgeme.gestures.recogniser import Recogniser
from surgeme.io.devices.transforms import roles_by_name
from surgeme.live.events import Event, Reporter
from surgeme.live.igtl.contents import Reading
from surgeme.live.intake import Channel
from surgeme.live.monitor import GRACE, SILENT, Monitor
from surgeme.live.motion import pose_stream
from surgeme.pipeline.gestures import load_recogniser


class RunningGesture:
    def __init__(self, model: Recogniser | PathArg, monitor: Monitor, report: Reporter) -> None:
        self._model = model if isinstance(model, Recogniser) else load_recogniser(model)
        self._monitor, self._report = monitor, report
        self._warm_up()
        self._stream = self._model.stream()
        self._offered: dict[str, set[str]] = {}
        self._names: dict[tuple[str, str], str] = {}  # our tool and channel; the model's tool
        self._problem = ""
        self._waiting: list[Reading] = []
        self._earlier = Segments()
        self._time = -np.inf
        self._label: str | None = None
        self._confidence: float | None = None

    def add(self, batch: Sequence[Reading], channels: Mapping[str, Channel]) -> None:
        if not self._names:
            self._match(batch, channels)
            batch, self._waiting = [*self._waiting, *batch], []
            if not self._names:
                self._waiting = [r for r in batch if r.time > batch[-1].time - GRACE]
                if batch[-1].time > GRACE:
                    self._report.error(f"No gestures yet: {self._problem}")
                return
        for reading in sorted(self._placed(batch), key=lambda reading: reading.time):
            sample: dict[str, dict[str, Sequence[float]]] = {}
            for channel, values in reading.channels.items():
                if tool := self._names.get((reading.tool, channel)):
                    sample.setdefault(tool, {})[channel] = values
            if sample:
                self._push(max(self._time, reading.time), sample)

    def figures(self, now: float) -> Event:
        if now - self._time > SILENT:
            return {"gesture": None, "confidence": None}
        return {"gesture": self._label, "confidence": self._confidence}

    def segments(self) -> Segments:
        return Segments([*self._earlier, *self._stream.segments()])

    def _push(self, time: float, sample: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
        if time - self._time > 600:  # catching up on a long silence would stall the session
            self._earlier, self._stream = self.segments(), self._model.stream()
        self._time = time
        label, self._confidence = self._stream.push(time, sample) or (None, None)
        if label != self._label:
            self._label = label
            self._report.tell("gesture", time=time, gesture=label, confidence=self._confidence)

    def _match(self, batch: Sequence[Reading], channels: Mapping[str, Channel]) -> None:
        for reading in batch:
            self._offered.setdefault(reading.tool, set()).update(reading.channels)
        units = {name: channel.unit for name, channel in channels.items()}
        streams = {
            tool: Stream(np.zeros(1), {c: np.zeros((1, channels[c].width)) for c in own}, units)
            for tool, own in self._offered.items()
        }
        streams = roles_by_name(streams)
        if marker := self._monitor.reference:
            streams[marker] = replace(streams[marker], role="reference")
        try:
            found = find_inputs(self._stream.inputs, Recording(streams))
        except InputError as error:
            self._problem = f"{error} A device can take the model's name with --rename."
            return
        pairs = list(zip(found, self._stream.inputs, strict=True))
        # A tool may stand in for one of another name only once the right one has had its chance.
        if batch[-1].time > GRACE / 2 or all(ours.stream == its.stream for ours, its in pairs):
            self._names = {(ours.stream, ours.channel): its.stream for ours, its in pairs}

    def _placed(self, batch: Sequence[Reading]) -> list[Reading]:
        poses: dict[str, list[Reading]] = {}
        others = []
        for reading in batch:
            if "position" not in reading.channels:
                others.append(reading)
            elif not self._monitor.motions[reading.tool].frozen:
                poses.setdefault(reading.tool, []).append(reading)
        tips = self._monitor.placed({tool: pose_stream(own) for tool, own in poses.items()})
        return others + [
            replace(reading, channels={name: own[row] for name, own in tip.channels.items()})
            for tool, tip in tips.items()
            for row, reading in enumerate(poses[tool])
        ]

    def _warm_up(self) -> None:
        """Load or compile the model's code now, and not while messages wait."""
        stream = self._model.stream()
        for time in np.arange(0, 1, 0.05).tolist():
            for needed in stream.inputs:
                stream.push(time, {needed.stream: {needed.channel: np.full(needed.width, 0.5)}})
