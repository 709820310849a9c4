"""A study in, every trial's results out: from the cache where it can, by workers where not."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from surgeme.core.errors import InputError
from surgeme.core.scene import Scene
from surgeme.core.study import Study, Trial
from surgeme.core.types import Mapper, Progress, silent
from surgeme.metrics.registry import Metric, catalogue
from surgeme.pipeline.cache import NO_CACHE, Cache, fingerprint
from surgeme.pipeline.results import Results, TrialResult
from surgeme.pipeline.trial import KIND, added_metrics_key, cached_trial, run_trial, trial_key

MAX_SCENES = 48  # pictures kept for drawing; a report could not show more
_WORKER_START = 3.0  # seconds of work below which starting processes costs more than it saves


def measure_study(
    study: Study,
    extra: Iterable[Metric] = (),
    cache: Cache = NO_CACHE,
    mapper: Mapper = map,
    progress: Progress = silent,
) -> Results:
    """Every trial's metrics under one cut-off. A trial that fails is kept, with its reason."""
    extra = tuple(extra)
    metrics = catalogue(extra)
    if not study.trials:
        raise InputError("lists no trials. Add a row for each to trials.csv.", study.folder)
    batch = _Batch(study, extra, cache, mapper, progress)
    results = batch.run("Measuring trials", study.trials)
    # The slowest rate is known only once all are read, and it seldom lowers the cut-off.
    cutoff = min((r.cutoff for r in results if r.cutoff), default=None)
    notes = study.notes
    if again := [i for i, r in enumerate(results) if r.cutoff not in (None, cutoff)]:
        slowest = next(r.trial.name for r in results if r.cutoff == cutoff)
        notes += (f"The slow rate of trial {slowest} lowers the cut-off to {cutoff:g} Hz for all.",)
        trials = [with_cutoff(study.trials[i], cutoff) for i in again]
        for i, result in zip(again, batch.run("Filtering alike", trials), strict=True):
            results[i] = replace(result, trial=study.trials[i])
    cache.keep_only(KIND, set(batch.keys))
    key = fingerprint(batch.keys, [result.error for result in results])
    return Results(study, tuple(results), metrics, cutoff, notes, key)


def with_cutoff(trial: Trial, cutoff: float | None) -> Trial:
    settings = trial.settings.model_copy(update={"smoothing": cutoff or "none"})
    return replace(trial, settings=settings)


def is_light(study: Study) -> bool:
    """Whether one process would measure the study before others had started."""
    if any("video" in t.files and not t.settings.video.view_only for t in study.trials):
        return False
    files = (path for trial in study.trials for path in trial.files.values() if path.is_file())
    return sum(0.01 + path.stat().st_size / 1e8 for path in files) < _WORKER_START


class _Batch:
    def __init__(
        self,
        study: Study,
        extra: Sequence[Metric],
        cache: Cache,
        mapper: Mapper,
        progress: Progress,
    ) -> None:
        self.cache, self.mapper, self.progress = cache, mapper, progress
        self.work = partial(run_trial, extra=extra, cache=cache)
        self.added = added_metrics_key(extra)
        self.prefix = f"{study.folder.absolute()}{os.sep}"
        self.keys: list[str] = []
        self.scenes: dict[str, Scene] = {}

    def run(self, task: str, trials: Sequence[Trial]) -> list[TrialResult]:
        results: dict[int, TrialResult] = {}
        jobs = {}
        for i, trial in enumerate(trials):
            self.progress(task, len(results), len(trials))
            try:
                key = trial_key(trial, self.added) if self.cache.folder else ""
            except OSError as error:
                results[i] = self._tidied(TrialResult(trial, str(error)), trial)
                continue
            self.keys.append(key)
            if found := cached_trial(trial, key, self.cache):
                results[i] = self._tidied(found, trial)
            else:
                jobs[i] = (trial.portable(), key)
        for i, result in zip(jobs, self.mapper(self.work, jobs.values()), strict=True):
            results[i] = self._tidied(result, trials[i])
            self.progress(task, len(results), len(trials))
        return [results[i] for i in range(len(trials))]

    def _tidied(self, result: TrialResult, trial: Trial) -> TrialResult:
        """With paths from the study's folder, since a report travels, and with shared pictures."""
        return replace(
            result,
            trial=trial,
            error=result.error and result.error.replace(self.prefix, ""),
            notes=tuple(note.replace(self.prefix, "") for note in result.notes),
            scene=self._shared(result.scene),
        )

    def _shared(self, scene: Scene) -> Scene:
        picture = scene.background if scene.lumen is None else scene.lumen
        if picture is None:
            return scene
        key = fingerprint(picture)
        if len(self.scenes) < MAX_SCENES:
            self.scenes.setdefault(key, scene)
        first = self.scenes.get(key, Scene())
        return replace(scene, lumen=first.lumen, background=first.background)
