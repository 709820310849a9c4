"""Skill models, scores and feedback; progress and reliability."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surgeme.api.inputs import RecordingArg, SettingsArg, StudyArg, as_settings, as_study, as_trial
from surgeme.core.errors import InputError, Unmeasurable, suggest
from surgeme.core.recording import Recording
from surgeme.core.study import Study, Trial
from surgeme.core.types import Mapper, PathArg, Progress, silent
from surgeme.io.atomic import refuse_overwrite, write_text
from surgeme.io.settings import named_files
from surgeme.pipeline.analysis import is_light, measure_study
from surgeme.pipeline.cache import default_cache
from surgeme.pipeline.results import Results
from surgeme.pipeline.skill_file import load_model, save_model
from surgeme.pipeline.skill_inputs import by_column
from surgeme.pipeline.skill_scoring import score_recording, score_trial
from surgeme.pipeline.workers import workers
from surgeme.skill.model.model import SkillModel
from surgeme.skill.model.score import Score

if TYPE_CHECKING:
    from surgeme.pipeline.skill_cohort import Cohort
    from surgeme.skill.progress.cohort import CohortProgress
    from surgeme.skill.progress.reliability import Reliability

__all__ = [
    "evaluate_skill", "feedback_sheet", "learning_progress", "load_skill_model", "reliability",
    "score", "train_skill",
]  # fmt: skip


def train_skill(
    study: StudyArg,
    out: PathArg | None = None,
    *,
    task: str | None = None,
    settings: SettingsArg = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SkillModel:
    """Learn a study's ratings and groups, validate on held-out surgeons, and save to `out`.

    The model's `validation` is as from `evaluate_skill`. `task` keeps one task's trials.
    """
    from surgeme.pipeline.skill import train_to_keep

    study = _of_task(as_study(study, settings), task)
    _check_output(out, study)
    with workers(jobs, scheduler) as mapper:
        model = train_to_keep(_cohort(study, mapper, progress), mapper, progress)
    if out is not None:
        save_model(model, out)
    return model


def evaluate_skill(
    study: StudyArg,
    split: str = "surgeon",
    *,
    task: str | None = None,
    settings: SettingsArg = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """How well skill is judged on held-out trials: `spearman`, `mae`, `accuracy` (%) and more.

    `split` is "surgeon", "specimen", "repetition", "trial" or "65/35". Only the first tells how a
    new surgeon would fare. Each figure has its `_interval` and its `_chance` level.
    """
    from surgeme.pipeline.skill import check_split, evaluate_model

    split, study = check_split(split), _of_task(as_study(study, settings), task)
    if not any(trial.group or trial.ratings or trial.rating is not None for trial in study.trials):
        raise InputError(
            "has no ratings or groups. Add a column `rating` or `group`.", study.folder
        )
    with workers(jobs, scheduler) as mapper:
        return evaluate_model(_cohort(study, mapper, progress), split, mapper, progress)


def load_skill_model(path: PathArg) -> SkillModel:
    """A model that `train_skill` saved. Opening it runs no code."""
    return load_model(path)


def score(
    source: RecordingArg | Sequence[PathArg],
    model: SkillModel | PathArg,
    out: PathArg | None = None,
    *,
    settings: SettingsArg = None,
    task: str | None = None,
    target: str | None = None,
    start: float | None = None,
    end: float | None = None,
    unfinished: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Score:
    """Rate one trial and say what to practise; write its feedback sheet to `out`.

    `source` is a recording or video, or a list of the trial's files; `options` are as for `read`.
    The result has `rating`, `rating_interval`, `group`, `feedback` and the table `metrics`. Where
    there is no rating, `reason` says why. `summary()` gives it all as JSON values.
    """
    inputs = [] if isinstance(model, SkillModel) else [model]
    model = model if isinstance(model, SkillModel) else load_model(model)
    if isinstance(source, Recording):
        given = [name for name, value in options.items() if value is not None]
        if given or start is not None or end is not None:
            raise InputError("This recording is read already. Give its files and times to read.")
        trial = Trial("recording", settings=as_settings(settings))
    elif isinstance(source, list | tuple):
        lead, others = by_column([Path(p) for p in source], as_settings(settings), model, options)
        options.update(others)
        trial = as_trial(lead, settings, **options)
    else:
        trial = as_trial(source, settings, **options)  # type: ignore[arg-type]
    changes: dict[str, Any] = {"task": task, "target": target, "start": start, "end": end}
    changes["completed"] = False if unfinished else None
    trial = replace(trial, **{key: value for key, value in changes.items() if value is not None})
    if out is not None:
        own = [settings] if isinstance(settings, str | Path) else []
        refuse_overwrite(out, [*inputs, *own, *trial.files.values()])
    if isinstance(source, Recording):
        result = score_recording(source, trial, model)
    else:
        result = score_trial(trial, model, default_cache(), progress)
    if out is not None:
        write_text(out, feedback_sheet(result))
    return result


def feedback_sheet(score: Score) -> str:
    """A score as one page of HTML that needs no other file."""
    from surgeme.report.feedback import feedback_sheet

    return feedback_sheet(score)


def learning_progress(
    study: StudyArg | Results,
    out: PathArg | None = None,
    *,
    surgeon: str | None = None,
    settings: SettingsArg = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "CohortProgress":
    """Learning curves, proficiency and CUSUM; `out` is a page of them, for one `surgeon` or all.

    The result has the data frames `cohort`, `trials`, `values`, `curves` and `benchmarks`.
    """
    from surgeme.pipeline.skill_progress import study_progress

    results = measured(study, settings, jobs, progress, out)
    try:
        found = study_progress(results)
    except Unmeasurable as reason:
        raise InputError(str(reason), results.study.folder) from None
    found = found if surgeon is None else found.of(surgeon)
    if out is not None:
        from surgeme.report.progress import progress_page

        write_text(out, progress_page(results, found))
    return found


def reliability(
    study: StudyArg | Results,
    *,
    parts: bool = False,
    settings: SettingsArg = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> "Reliability":
    """Test–retest ICC of each metric (`retest`), and agreement of `raters`, `pairs` and `items`.

    `parts` adds the metrics of each gesture and stage.
    """
    from surgeme.pipeline.skill_progress import study_reliability

    return study_reliability(measured(study, settings, jobs, progress), parts=parts)


def _of_task(study: Study, task: str | None) -> Study:
    if task is None:
        return study
    if not (trials := [t for t in study.trials if (t.task or "").casefold() == task.casefold()]):
        tasks = {trial.task for trial in study.trials if trial.task}
        remedy = suggest(task, sorted(tasks)) if tasks else "Fill in the column `task`."
        raise InputError(f"has no trial of the task '{task}'. {remedy}", study.folder)
    return replace(study, trials=tuple(trials))


def _cohort(study: Study, mapper: Mapper, progress: Progress) -> "Cohort":
    from surgeme.pipeline.skill_cohort import load_cohort

    return load_cohort(study, default_cache(), map if is_light(study) else mapper, progress)


def _check_output(out: PathArg | None, study: Study) -> None:
    """Before the work, and not after it."""
    if out is not None:
        if Path(out).is_dir():
            raise InputError("is a folder. Give the name of a file to write.", out)
        own = [
            *study.folder.glob("trials.*"),
            *study.folder.glob("meta_file*"),
            study.folder / "study.toml",
        ]
        files = [path for trial in study.trials for path in trial.files.values()]
        refuse_overwrite(out, [*own, *files, *named_files(study.settings).values()])


def measured(
    study: StudyArg | Results,
    settings: SettingsArg,
    jobs: int | None,
    progress: Progress,
    out: PathArg | None = None,
) -> Results:
    """The study measured, unless it is already. `out` is checked first."""
    if isinstance(study, Results):
        _check_output(out, as_study(study.study, settings))
        return study
    study = as_study(study, settings)
    _check_output(out, study)
    with workers(1 if jobs is None and is_light(study) else jobs) as mapper:
        return measure_study(study, (), default_cache(), mapper, progress)
