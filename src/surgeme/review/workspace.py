"""What the server holds between requests: the study, the open trials and the work in hand."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.types import Progress
from surgeme.io import jigsaws
from surgeme.io.corrections.editor import Editor
from surgeme.io.paths import locate
from surgeme.io.study import SETTINGS_FILE, find_sheet, read_study
from surgeme.pipeline.cache import default_cache
from surgeme.review.jobs import Job
from surgeme.review.snapshot import Snapshot
from surgeme.review.viewing import Viewing, file_stamps

RESULTS = "surgeme-results"
_OPEN_TRIALS = 3  # each may hold a long recording and a video's frames


class Workspace:
    def __init__(self, path: Path, out: Path | None = None, processes: int | None = None) -> None:
        if not path.exists():
            raise InputError("no such folder. Give a study, or a folder of recordings.", path)
        self.path = path.absolute()
        self.folder = self.path if path.is_dir() else self.path.parent
        self.out = (out or self.folder / RESULTS).absolute()
        self.cache, self.processes = default_cache(self.out), processes
        self.jobs: dict[str, Job] = {}
        self._lock = threading.RLock()
        self._snapshot: Snapshot | None = None
        self._open: dict[str, Viewing] = {}
        if self.sheet:
            self.snapshot().editor.tidy()

    @property
    def sheet(self) -> Path | None:
        """None for a folder of recordings that is not yet a study."""
        if self.path != self.folder:
            return self.path
        return find_sheet(self.folder) or jigsaws.find_meta(self.folder)

    def snapshot(self) -> Snapshot:
        """The study as it is on disk now, whoever changed it."""
        with self._lock:
            last = self._snapshot
            stamp = file_stamps([self.sheet or self.path, locate(self.folder, SETTINGS_FILE)])
            if last is None or last.stamp != stamp:
                last = Snapshot(Editor(read_study(self.path, corrected=False)), stamp)
            elif last.revision != last.editor.store.revision():
                last = Snapshot(last.editor, stamp)
            self._snapshot = last
            return last

    def viewing(self, id: str) -> Viewing:
        """An open trial, which is being loaded again if it has changed."""
        with self._lock:
            trial = self.snapshot().trial(id)
            viewing = self._open.pop(id, None) or Viewing(self.cache)
            viewing.show(trial)
            self._open[id] = viewing
            if len(self._open) > _OPEN_TRIALS:
                self._open.pop(next(iter(self._open))).close()
            return viewing

    def playing(self, id: str) -> Viewing:
        """The same, but with no look at the disk: this is asked for every frame."""
        return self._open.get(id) or self.viewing(id)

    def start(self, name: str, work: Callable[[Progress], None]) -> Job:
        """Unless a job of this name is running, as when two tabs ask for it."""
        with self._lock:
            if name not in self.jobs or not self.jobs[name].running:
                self.jobs[name] = Job(work)
            return self.jobs[name]

    def shortened(self, message: str) -> str:
        """With paths from the study's folder."""
        return message.replace(f"{self.folder}{os.sep}", "")

    def close(self) -> None:
        for job in self.jobs.values():
            job.cancel()
        while self._open:
            self._open.popitem()[1].close()
