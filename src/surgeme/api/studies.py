"""Drafting, loading and analysing a study."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from surgeme.api.inputs import SettingsArg, StudyArg, as_study
from surgeme.api.recordings import Smoothing
from surgeme.core.errors import InputError, suggest
from surgeme.core.measurement import Measurement
from surgeme.core.study import Study
from surgeme.core.types import Mapper, PathArg, Progress, silent
from surgeme.io.atomic import refuse_overwrite
from surgeme.io.export import write_csv
from surgeme.metrics.registry import Metric, catalogue
from surgeme.pipeline.analysis import is_light, measure_study
from surgeme.pipeline.cache import Cache, default_cache, fingerprint
from surgeme.pipeline.results import Results
from surgeme.pipeline.workers import workers

__all__ = ["analyze", "demo", "init", "load_study"]

DEMO_KINDS = ("guidewire", "suturing", "drilling")
_OUTPUTS = ("report.html", "metrics.csv", "comparisons.csv", "validation.json", "figures")
_DEMO_MARK = ".simulated"
_FAILURES_SHOWN = 5


def load_study(path: PathArg, *, settings: SettingsArg = None) -> Study:
    """A study's trials and settings, with the corrections made in `review`. No recording is read.

    `path` is its folder or trials sheet. `settings` take the place of its study.toml.
    """
    return as_study(path, settings)


def init(folder: PathArg) -> list[str]:
    """Draft trials.csv and study.toml from the files in a folder. Returns what to check."""
    from surgeme.pipeline.draft import write_draft

    return write_draft(Path(folder))


def analyze(
    study: StudyArg,
    out: PathArg | None = None,
    *,
    settings: SettingsArg = None,
    smoothing: Smoothing = None,
    metrics: Iterable[Metric] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Results:
    """Measure and compare a study's trials, and write the report and tables into `out`.

    The result has `metrics` and `comparisons` (data frames), `validation`, `report`, and `failed`,
    the reason for each trial that could not be measured. `metrics` adds your own. `jobs` limits
    the processes, and `scheduler` is the address of a Dask cluster to use instead.
    """
    study, metrics = as_study(study, settings, smoothing=smoothing), tuple(metrics)
    if study.settings.analysis.model_fields_set:
        from surgeme.skill.findings import check_settings

        check_settings(study.settings.analysis, catalogue(metrics))
    if out is not None:
        _prepare(Path(out), study)
    cache = default_cache(out)
    with workers(1 if jobs is None and is_light(study) else jobs, scheduler) as mapper:
        results = measure_study(study, metrics, cache, mapper, progress)
        if not results.measured:
            reasons = [f"\n  {name}: {why}" for name, why in results.failed.items()]
            raise InputError(f"No trial could be measured.{''.join(reasons[:_FAILURES_SHOWN])}")
        if out is not None:
            _write(results, Path(out), cache, mapper, progress)
    return results


def _prepare(out: Path, study: Study) -> None:
    """Find out before the work, and not after it, that the output cannot be written."""
    if out.exists() and not out.is_dir():
        raise InputError("is a file. Give a folder for the report.", out)
    out.mkdir(parents=True, exist_ok=True)
    inputs = [p for t in study.trials for p in t.files.values() if p.name.lower() in _OUTPUTS]
    for name in _OUTPUTS:
        refuse_overwrite(out / name, inputs)


def _write(results: Results, out: Path, cache: Cache, mapper: Mapper, progress: Progress) -> None:
    """Unless the files there were made from the same results and are still as they were."""
    study = results.study
    design = [{**vars(trial), "files": None, "settings": None} for trial in study.trials]
    made_from = (results.key, results.notes, design, study.name, study.settings, study.label_names)
    outputs = [out / name for name in _OUTPUTS]
    if cache.get("report", fingerprint(made_from, outputs)) is None:
        from surgeme.report.write import write_report

        progress("Comparing", 0, None)
        results.find(mapper)
        progress("Writing the report", 0, None)
        rows = ((r.trial.name, *row) for r in results.trials for row in r.rows)
        write_csv(out / "metrics.csv", ["trial", *Measurement._fields], rows)
        write_report(results, out)
        key = fingerprint(made_from, outputs)
        cache.put("report", key, {})
        cache.keep_only("report", {key})
    results.report = outputs[0]


def demo(
    out: PathArg | None = None,
    *,
    kind: str = "guidewire",
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Results:
    """Simulate a study in `out`/study, and analyse it into `out`, by default surgeme-demo/KIND.

    `kind` is "guidewire" (videos and force logs), "suturing" (robot kinematics) or "drilling"
    (tracker poses and force logs).
    """
    kind = kind.lower()
    out = Path("surgeme-demo", kind) if out is None else Path(out)
    if kind not in DEMO_KINDS:
        raise InputError(f"There is no demo of kind '{kind}'. {suggest(kind, DEMO_KINDS)}")
    folder = out / "study"
    mark, recipe = folder / _DEMO_MARK, f"{kind} {seed}"
    # A user may have edited the demo study since, so a finished one is never written over.
    if not (mark.is_file() and mark.read_text("utf-8") == recipe and _has_sheet(folder)):
        taken = any((out / name).exists() for name in (*_OUTPUTS, "study"))
        if _has_sheet(folder) or (taken and not mark.is_file()):
            raise InputError("holds another study or report. Give --out a new folder.", out)
        folder.mkdir(parents=True, exist_ok=True)
        mark.write_text(recipe, "utf-8")
        simulator = import_module(f"surgeme.simulate.{kind}_study")
        with workers(jobs if jobs or kind == "guidewire" else 1) as mapper:
            simulator.write_study(folder, seed, mapper, progress)
    return analyze(folder, out, jobs=jobs, progress=progress)


def _has_sheet(folder: Path) -> bool:
    return (folder / "trials.csv").exists()
