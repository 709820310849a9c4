"""The running figures of every tool, in memory that does not grow."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.io.devices.transforms import find_tool
from surgeme.live.events import Event, Reporter
from surgeme.live.force import RunningForce
from surgeme.live.igtl.contents import Reading
from surgeme.live.intake import Channel
from surgeme.live.motion import RunningMotion, pose_stream
from surgeme.pipeline.setup import place_tip
from surgeme.signals.dropouts import drop_frozen

GRACE = 2.0  # seconds for every device to show itself, before one is missed
SILENT = 1.0  # seconds without a sample, after which a tool has no current value
_REFRESH = 0.25  # seconds between runs of a tool's filter


class Monitor:
    def __init__(self, settings: Settings, report: Reporter) -> None:
        self.motions: dict[str, RunningMotion] = {}
        self._forces: dict[str, RunningForce] = {}
        self._samples: Counter[str] = Counter()
        self._times: dict[str, float] = {}
        self._settings, self._report = settings, report

    @property
    def reference(self) -> str | None:
        """The marker on the anatomy, if the settings name one and it has come."""
        with suppress(InputError):
            if (name := self._settings.pose.reference) is not None:
                return find_tool(name, self.motions)
        return None

    def add(self, batch: Sequence[Reading], channels: Mapping[str, Channel]) -> None:
        for reading in batch:
            tool = reading.tool
            self._samples[tool] += bool(reading.kind) or reading.time != self._times.get(tool)
            self._times[tool] = reading.time
            if "position" in reading.channels:
                if tool not in self.motions:
                    self.motions[tool] = RunningMotion(reading)
                self.motions[tool].add(reading)
            elif tool in self.motions and reading.channels.keys() & {"gripper", "joints"}:
                self.motions[tool].robot = True
            if "force" in reading.channels:
                if tool not in self._forces:
                    unit = channels["force"].unit
                    self._forces[tool] = RunningForce(tool, unit, self._settings, self._report)
                self._forces[tool].add(reading.time, reading.channels["force"])

    def refresh(self) -> None:
        """Filter the tool that has waited longest. One at a time keeps each pause short."""
        waits = {tool: own.latest.time - own.refreshed for tool, own in self.motions.items()}
        tool = max(waits, key=waits.__getitem__, default=None)
        if tool is not None and waits[tool] >= _REFRESH:
            tips = self.placed({tool: drop_frozen(self.motions[tool].poses())})
            self.motions[tool].refresh(tips.get(tool), self._settings)

    def placed(self, poses: dict[str, Stream]) -> dict[str, Stream]:
        """These poses as `[pose]` asks: at the tip, on the anatomy. Empty if they cannot be."""
        if not self._settings.pose.model_fields_set:
            return poses
        # The other tools stand by with one pose each, as the settings may name them.
        streams = {
            tool: pose_stream([own.seen or own.latest]) for tool, own in self.motions.items()
        }
        streams |= poses
        try:
            if reference := self.reference:
                streams[reference] = drop_frozen(self.motions[reference].poses())
            placed = place_tip(Recording(streams), self._settings).streams
        except InputError as error:
            if max(self._times.values()) > GRACE:
                self._report.error(f"No running figures for now: {error}")
            return {}
        return {tool: placed[tool] for tool in poses if placed[tool].role != "reference"}

    def figures(self, now: float) -> dict[str, Event]:
        return {tool: self._figures(tool, now) for tool in self._times}

    def _figures(self, tool: str, now: float) -> Event:
        status = "ok" if now - self._times[tool] < SILENT else "silent"
        own: Event = {"status": status, "samples": self._samples[tool]}
        if motion := self.motions.get(tool):
            if status == "ok" and (motion.frozen or motion.seen is not motion.latest):
                own["status"] = "frozen" if motion.frozen else "lost"
            own |= motion.figures | {"unit": motion.latest.units["position"]}
            own["position"] = motion.latest.channels["position"]
            if own["status"] != "ok":
                own["position"] = own["speed"] = None
        if force := self._forces.get(tool):
            own |= force.figures(now - force.time < SILENT)
        return own
