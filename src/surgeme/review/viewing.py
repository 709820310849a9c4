"""An open trial. Its video shows at once; its track, results and samples follow as they load."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.study import Trial
from surgeme.core.track import Track
from surgeme.core.types import Progress
from surgeme.io.settings import named_files

# Not on first use: two threads that import PyAV at once each find it half made.
from surgeme.io.video.seek import FrameReader
from surgeme.metrics.measure import prepare
from surgeme.pipeline.cache import Cache
from surgeme.pipeline.load import load_trial
from surgeme.pipeline.results import Trace, TrialResult
from surgeme.pipeline.summaries import trace
from surgeme.pipeline.video import open_trial_video, track_trial
from surgeme.review.jobs import PATIENCE, Job
from surgeme.review.measured import measured, remember_failure

_EVERY_SAMPLE = 2**62
_SAME_TIME = 1e-6  # seconds
_versions = count(1)


def file_stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """They change when a file does, and cost no reading."""
    found = ((path, path.stat()) for path in paths if path.exists())
    return [(path.name, status.st_size, status.st_mtime_ns) for path, status in found]


@dataclass(frozen=True)
class Loaded:
    """What is known so far. After an edit, each part stays until its successor is ready."""

    version: int = 0
    track: Track | None = None
    result: TrialResult | None = None
    recording: Recording | None = None
    traces: dict[str, Trace] | None = None  # with every sample

    @property
    def error(self) -> str:
        return (self.result.error if self.result else None) or ""


class Viewing:
    trial: Trial
    job: Job

    def __init__(self, cache: Cache) -> None:
        self.loaded, self._cache = Loaded(), cache
        self._news, self._opening = threading.Condition(), threading.Lock()
        self._loading = threading.Lock()
        self._inputs: object = None
        self._source: object = None
        self._reader: tuple[object, FrameReader] | None = None

    def show(self, trial: Trial) -> None:
        self.trial = trial = replace(trial, problem=None)  # no surgeon is needed to look at it
        files = [*trial.files.values(), *named_files(trial.settings).values()]
        inputs = (trial, file_stamps(files))
        if inputs == self._inputs:
            return
        video = trial.settings.video
        videos = [trial.files["video"]] if "video" in trial.files else []
        source = (videos, file_stamps(videos), video.fps, video.interlace, video.view_only)
        with self._news:
            if self._inputs is not None:
                self.job.cancel()
            if source != self._source:  # the old track's frames are not this video's
                self.loaded = Loaded(next(_versions))
            self._inputs, self._source = inputs, source
            self.job = Job(partial(self._load_in_turn, trial))

    def news(self, version: int) -> tuple[Loaded, dict[str, Any]]:
        """What is loaded and how the work stands, after a short wait for something newer."""
        with self._news:
            self._news.wait_for(lambda: self.loaded.version != version, PATIENCE * self.job.running)
            job, whole = self.job, self.loaded.traces is not None
        job.wait(0.01 * whole)  # to spare the page one more request, for the last word
        status = job.status()
        return self.loaded, status

    def whole(self) -> Loaded:
        """Once the loading has ended."""
        while (job := self.job).running:
            job.wait()
        if error := job.error or self.loaded.error:
            raise InputError(error)
        return self.loaded

    def reader(self, track: Track | None) -> FrameReader:
        """It numbers frames as `track` does; with none, by the rate in the video's header."""
        if "video" not in self.trial.files:
            raise InputError("This trial has no video.")
        with self._opening:
            if self._reader is None or not self._fits(track):
                self._close_reader()
                times = None if track is None else track.time
                self._reader = self._source, FrameReader(open_trial_video(self.trial), times)
            return self._reader[1]

    def _fits(self, track: Track | None) -> bool:
        """At a steady rate the header's numbering is the track's, so the frames that were made
        ready during tracking still serve."""
        assert self._reader
        source, reader = self._reader
        if source != self._source or track is None:
            return source == self._source
        return len(track) == len(reader) and np.abs(track.time - reader.times).max() < _SAME_TIME

    def close(self) -> None:
        self.job.cancel()
        with self._opening:
            self._close_reader()

    def _close_reader(self) -> None:
        if self._reader:
            self._reader[1].close()
            self._reader = None

    def _load_in_turn(self, trial: Trial, progress: Progress) -> None:
        """So that a run of quick edits holds one copy of a long recording, and not one each."""
        with self._loading:
            progress("Opening", 0, None)
            self._load(trial, progress)

    def _load(self, trial: Trial, progress: Progress) -> None:
        def publish(**parts: Any) -> None:
            with self._news:
                progress("Measuring", 0, None)  # a job that was replaced ends here
                self.loaded = replace(self.loaded, version=next(_versions), **parts)
                self._news.notify_all()

        known = measured(trial, self._cache, work=False)
        if known and not known.error:
            publish(result=known)
        if "video" in trial.files and not trial.settings.video.view_only:
            try:
                publish(track=track_trial(trial, self._cache, progress))
            except InputError as error:
                remember_failure(failed := TrialResult(trial, str(error)), self._cache)
                publish(result=failed, recording=None, traces={})
                return
        if not known or known.error:
            publish(result=measured(trial, self._cache, work=True))
        parts: dict[str, Any] = {"recording": None, "traces": {}}
        with suppress(InputError):  # the result has the reason
            parts["recording"] = recording = load_trial(trial, self._cache, progress)
            for tool in prepare(recording, trial.settings):
                if tool.stream.role == "tool" and (own := trace(tool, _EVERY_SAMPLE)):
                    parts["traces"][tool.name] = own
        publish(**parts)
