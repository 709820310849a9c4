"""Training, using and evaluating a gesture recogniser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surgeme.api.inputs import (
    RecordingArg,
    SettingsArg,
    StudyArg,
    as_recording,
    as_study,
    as_trial,
    frame,
)
from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.study import Study, Trial
from surgeme.core.types import PathArg, Progress, silent
from surgeme.gestures.labels import merge_gestures, vocabulary
from surgeme.gestures.recogniser import Recogniser, make_recogniser
from surgeme.io.atomic import refuse_overwrite
from surgeme.io.export import write_labels
from surgeme.io.settings import named_files
from surgeme.pipeline.cache import default_cache
from surgeme.pipeline.gestures import load_recogniser, save_recogniser
from surgeme.pipeline.workers import workers

if TYPE_CHECKING:
    import pandas as pd

    from surgeme.pipeline.gestures_study import Labelled

__all__ = ["evaluate_gestures", "load_recogniser", "predict_gestures", "train_gestures"]

_LDA_OPTIONS = ("neighbours", "step", "dimensions")


@dataclass(frozen=True)
class Trained:
    recogniser: Recogniser
    gestures: list[str]
    trials: list[str]  # those learned from
    failed: Mapping[str, str]  # the reason, by trial
    notes: list[str]


@dataclass(frozen=True)
class Predicted:
    segments: Segments
    notes: tuple[str, ...]

    @property
    def table(self) -> "pd.DataFrame":
        """`start`, `end`, `label` and `confidence`."""
        return frame(self.segments)


@dataclass(frozen=True)
class Evaluated:
    summary: Mapping[str, Any]  # as the command's JSON
    scores: Mapping[str, float | None]
    rows: Mapping[str, list[dict[str, Any]]]  # of each table
    page: Path | None

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """`folds`, `trials`, `gestures`, and those of the method."""
        return {name: frame(rows) for name, rows in self.rows.items()}

    @property
    def confusion(self) -> "pd.DataFrame":
        """Samples by labelled gesture (rows) and predicted gesture; None is no prediction."""
        labels, samples = (self.summary["confusion"][key] for key in ("labels", "samples"))
        return frame(samples).set_axis(labels).set_axis([*labels, None], axis=1)


def train_gestures(
    study: StudyArg,
    out: PathArg | None = None,
    *,
    surgeons: Sequence[str] = (),
    settings: SettingsArg = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Trained:
    """Train a recogniser on a study's labelled trials, and save it as `out`.

    `options` change the study's `[gestures]` settings: `method`, `causal`, `effort`, `channels`,
    `merge`, `seed`, and for lda-bayes `neighbours`, `step` and `dimensions`. `surgeons` limits
    the trials. The result has `recogniser`, `gestures`, `trials`, `failed` and `notes`.
    """
    given, study = [study, settings], _configured(study, settings, options)
    recogniser = make_recogniser(study.settings.gestures)
    if out is not None:
        own = (p for p in study.folder.glob("*") if p.stem.lower() in ("trials", "study"))
        _check_output(out, [*given, *own], study.trials)
    labelled = _load(study, surgeons, jobs, scheduler, progress)
    recordings = merge_gestures(labelled.recordings, study.settings.gestures.merge)
    recogniser.train(recordings, [trial.surgeon for trial in labelled.trials], progress)
    if out is not None:
        save_recogniser(recogniser, out)
    names = [trial.name for trial in labelled.trials]
    return Trained(recogniser, vocabulary(recordings), names, labelled.failed, labelled.notes)


def predict_gestures(
    source: RecordingArg,
    model: Trained | Recogniser | PathArg,
    out: PathArg | None = None,
    *,
    settings: SettingsArg = None,
    progress: Progress = silent,
    **options: Any,
) -> Predicted:
    """The gestures of a whole recording, each with a confidence. `out` is a labels file to write.

    `source` and `options` are those of `read`. The result has `segments`, `table` and `notes`.
    """
    given, trials = [model, settings], []
    if not isinstance(source, Recording):
        source, settings, options = as_trial(source, settings, **options), None, {}
        trials.append(source)
    if out is not None:
        _check_output(out, given, trials)
    model = model.recogniser if isinstance(model, Trained) else model
    recogniser = model if isinstance(model, Recogniser) else load_recogniser(model)
    recording = as_recording(source, settings, progress, **options)
    try:
        segments = recogniser.predict(recording)
    except InputError as error:
        raise InputError(
            str(error), next(iter(trials[0].files.values())) if trials else None
        ) from None
    if out is not None:
        write_labels(out, segments)
    return Predicted(segments, recording.notes)


def evaluate_gestures(
    study: StudyArg,
    out: PathArg | None = None,
    *,
    split: str | None = None,
    grid: bool = False,
    paper: bool = False,
    surgeons: Sequence[str] = (),
    settings: SettingsArg = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Evaluated:
    """Cross-validate a recogniser, and write a page, figures and tables into the folder `out`.

    `split` is "surgeon" (the default), "specimen", "repetition", "trial", "pairs" or "combined".
    `options` are those of `train_gestures`, with `tolerance` and `margin`. `grid` and `paper`
    run lda-bayes over its grid, and by the protocol of Lin et al. The result has `scores`,
    `tables` and `confusion` (data frames), `summary` and `page`.
    """
    from surgeme.pipeline.gestures_evaluation import evaluate_study

    if grid or paper:
        options["method"] = options.get("method") or "lda-bayes"
        if options["method"] != "lda-bayes":
            raise InputError("--grid and --paper belong to lda-bayes. Leave out --method.")
    study = _configured(study, settings, options)
    make_recogniser(study.settings.gestures)  # to refuse a bad method before the long work
    if out is not None and Path(out).is_file():
        raise InputError("is a file. Give a folder for the evaluation.", out)
    labelled = _load(study, surgeons, jobs, scheduler, progress)
    split = split.lower() if split else "pairs" if paper else "surgeon"
    with workers(jobs, scheduler) as mapper:
        result = evaluate_study(
            study, labelled, split, grid=grid, paper=paper, mapper=mapper, progress=progress
        )
    page = None
    if out is not None:
        from surgeme.report.gesture_evaluation import write_evaluation

        progress("Writing the page", 0, None)
        page = write_evaluation(result, Path(out))
    return Evaluated(result.summary(), result.evaluation.scores, result.evaluation.tables, page)


def _configured(study: StudyArg, settings: SettingsArg, options: Mapping[str, Any]) -> Study:
    changes = {
        f"gestures.{'lda_bayes.' * (name in _LDA_OPTIONS)}{name}": value
        for name, value in options.items()
    }
    return as_study(study, settings, **changes)


def _load(
    study: Study,
    surgeons: Sequence[str],
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> "Labelled":
    from surgeme.pipeline.analysis import is_light
    from surgeme.pipeline.gestures_study import load_labelled

    surgeons = [surgeons] if isinstance(surgeons, str) else surgeons
    with workers(1 if jobs is None and is_light(study) else jobs, scheduler) as mapper:
        return load_labelled(study, surgeons, default_cache(), mapper, progress)


def _check_output(out: PathArg, given: Sequence[Any], trials: Sequence[Trial]) -> None:
    if Path(out).is_dir():
        raise InputError("is a folder. Give the name of a file to write.", out)
    inputs = [path for path in given if isinstance(path, str | Path)]
    for trial in trials:
        named = named_files(trial.settings)
        inputs += [*trial.files.values(), *(p for key, p in named.items() if "model" not in key)]
    refuse_overwrite(out, inputs)
