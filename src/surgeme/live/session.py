"""A live session: receive, record, report; and at the end, measure the recording."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event as Flag
from time import perf_counter
from typing import TYPE_CHECKING

from surgeme.api.inputs import SettingsArg, as_settings
from surgeme.api.recordings import measurements
from surgeme.core.errors import InputError
from surgeme.core.measurement import Measurement
from surgeme.core.segments import Segments
from surgeme.core.settings import Settings
from surgeme.core.settings.source import Source
from surgeme.core.types import PathArg
from surgeme.io.export import write_labels
from surgeme.live.events import Listener, Reporter
from surgeme.live.igtl.contents import Reading
from surgeme.live.intake import Intake
from surgeme.live.link import Arrivals, Link
from surgeme.live.monitor import Monitor
from surgeme.live.recorder import Recorder
from surgeme.live.stopping import stopped_by_signals
from surgeme.pipeline.results import measurement_frame

if TYPE_CHECKING:
    import pandas as pd

    from surgeme.gestures.recogniser import Recogniser

_GATHER = 0.005  # seconds between updates, at least, so that fast devices are taken in batches
_IDLE = 0.1  # and at most
_DRAIN = 1.0  # seconds to take what had already come when the end was called


@dataclass(frozen=True)
class Session:
    """How a live session ended. `rows` are those of `surgeme metrics` on the recording."""

    reason: str
    rows: list[Measurement]
    recording: Path | None
    labels: Path | None
    gestures: Segments
    messages: int
    left_out: int  # messages that were malformed, or past a limit
    reconnections: int
    notes: tuple[str, ...]

    @property
    def metrics(self) -> "pd.DataFrame":
        return measurement_frame(self.rows)


def follow(
    address: str,
    *,
    model: "Recogniser | PathArg | None" = None,
    record: PathArg | None = None,
    settings: SettingsArg = None,
    rename: Mapping[str, str] | None = None,
    duration: float | None = None,
    wait: float = 30.0,
    on_event: Listener | None = None,
    stop: Flag | None = None,
) -> Session:
    """Follow the OpenIGTLink server at `address` ("HOST:PORT"), and measure what it sent.

    `on_event` is called with a dict for each update, gesture, alert, note and error, and must
    return quickly. `model` is a causal gesture model, `record` a folder for the recording, and
    `rename` gives devices other names. It ends after `duration` seconds, after `wait` seconds
    with no connection, at the end of a replay, on Ctrl-C, or when the `threading.Event` `stop` is
    set. The result has the closing `metrics`, the `gestures` and the path of the `recording`.
    """
    if not (duration is None or duration > 0) or not wait >= 0:
        raise InputError("The duration must be above 0 seconds, and the wait 0 or more.")
    own = as_settings(settings)
    run = _Run(address, own, model, rename or {}, Reporter(on_event))
    with TemporaryDirectory(prefix="surgeme-") as scratch:
        recorder = Recorder(Path(scratch if record is None else record))
        kept = None if record is None else recorder.path
        with closing(run.link), closing(recorder):
            if kept:
                run.report.tell("recording", path=str(kept), text=f"Recording to {kept}")
            reason = run.until_end(recorder, duration or math.inf, wait, stop or Flag())
        if not recorder.rows:
            raise InputError(run.why_empty(reason))
        gestures, labels = run.gestures(recorder.first), None
        if kept and gestures.labels:
            write_labels(labels := kept.with_stem(f"{kept.stem}_gestures"), gestures)
        run.report.tell("closing", text=f"Measuring: {reason}.")
        # The recording is a plain table, whatever the settings say of the study's own files.
        sources = {"motion": Source(keep=own.motion.keep), "force": Source()}
        rows, recording = measurements(recorder.path, own.model_copy(update=sources))
    return Session(
        reason, rows, kept, labels, gestures, run.intake.messages, run.report.left_out,
        run.link.connections - 1, (*run.report.said, *recording.notes),
    )  # fmt: skip


class _Run:
    def __init__(
        self,
        address: str,
        settings: Settings,
        model: "Recogniser | PathArg | None",
        rename: Mapping[str, str],
        report: Reporter,
    ) -> None:
        self.report, self.link = report, Link(address, report)
        self.intake = Intake(report, settings.force.units, rename)
        self._monitor = Monitor(settings, report)
        self._gesture = None
        if model is not None:
            from surgeme.live.gestures import RunningGesture

            self._gesture = RunningGesture(model, self._monitor, report)
        self._updated = 0.0

    def until_end(self, recorder: Recorder, duration: float, wait: float, stop: Flag) -> str:
        """Why it ended."""
        try:
            with stopped_by_signals(stop):
                reason = self._follow(recorder, duration, wait, stop)
                end = perf_counter() + _DRAIN
                while perf_counter() < end and (arrivals := self.link.receive(0)) is not None:
                    self._take(self.intake.take(arrivals), recorder)
                self._take(self.intake.rest(), recorder)
                for _ in self._monitor.motions:
                    self._monitor.refresh()
                self._update()
        except _Unwritable as error:
            self.report.error(f"{recorder.path}: {error}. What came before is kept.")
            return "the recording could not be written"
        return reason

    def _follow(self, recorder: Recorder, duration: float, wait: float, stop: Flag) -> str:
        link = self.link
        link.since = start = perf_counter()
        while not stop.is_set():
            first = not link.connections
            link.maintain(self.intake.posed)
            start = link.since if first else start
            was_connected = link.connected
            self._take(self.intake.take(self._gathered()), recorder)
            self._update()
            self._monitor.refresh()
            if self.intake.ended:
                return "the replay ended"
            if was_connected and not link.connected:
                self.report.tell("disconnected", text=f"Lost the connection ({link.problem}).")
            if perf_counter() - start >= duration:
                return "the time was up"
            if not link.connected and perf_counter() - link.since >= wait:
                return "the server was gone"
            if recorder.full:
                self.report.error("The recording is as large as a trial may be. Start another.")
                return "the recording was full"
        return "it was stopped"

    def _gathered(self) -> Arrivals:
        arrivals = self.link.receive(_IDLE) or []
        while (left := self._updated + _GATHER - perf_counter()) > 0:
            arrivals += self.link.receive(left) or []
        return arrivals

    def _take(self, batch: list[Reading], recorder: Recorder) -> None:
        if not batch:
            return
        try:
            recorder.write(batch, self.intake.channels)
        except OSError as error:
            raise _Unwritable(error.strerror) from error
        self._monitor.add(batch, self.intake.channels)
        if self._gesture:
            self._gesture.add(batch, self.intake.channels)

    def _update(self) -> None:
        self._updated = perf_counter()
        now = self.intake.clock.now(self._updated)
        self.report.tell(
            "update",
            time=self.intake.clock.latest,
            connected=self.link.connected,
            messages=self.intake.messages,
            left_out=self.report.left_out,
            **(self._gesture.figures(now) if self._gesture else {}),
            tools=self._monitor.figures(now),
        )

    def gestures(self, origin: float) -> Segments:
        own = self._gesture.segments() if self._gesture else Segments()
        return Segments(s._replace(start=s.start - origin, end=s.end - origin) for s in own)

    def why_empty(self, reason: str) -> str:
        if not self.link.connections:
            return (
                f"No server answered at {self.link.address} ({self.link.problem or reason}). "
                "Start it, and check the host and the port."
            )
        errors = [text for text, event in self.report.said.items() if event == "error"]
        advice = "Check that it sends TRANSFORM, TDATA, POSITION or SENSOR messages."
        return f"No pose or force came from {self.link.address}. {(*errors, advice)[0]}"


class _Unwritable(Exception):
    """The disk is full, or gone."""
