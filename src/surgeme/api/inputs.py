"""What users pass to the library, as the values that the pipeline takes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.study import FILE_COLUMNS, Study, Trial
from surgeme.core.types import PathArg, Progress, silent
from surgeme.io.settings import changed, read_settings, validated
from surgeme.io.video import is_video
from surgeme.pipeline.cache import default_cache
from surgeme.pipeline.load import load_trial

if TYPE_CHECKING:
    import pandas as pd

#: The path of a TOML file, or its contents as a dict.
type SettingsArg = Settings | Mapping[str, Any] | PathArg | None
type StudyArg = Study | PathArg
type RecordingArg = Recording | Trial | PathArg


def as_settings(settings: SettingsArg = None, **changes: Any) -> Settings:
    """`changes` are by dotted key, as in `**{"motion.rate": 30}`; None changes nothing."""
    if settings is None or isinstance(settings, Mapping):
        settings = validated(dict(settings or {}))
    elif not isinstance(settings, Settings):
        settings = read_settings(settings)
    return changed(settings, changes)


def as_study(study: StudyArg, settings: SettingsArg = None, **changes: Any) -> Study:
    """`settings` take the place of the study's own, and `changes` apply to every trial."""
    from surgeme.io.study import read_study

    if not isinstance(study, Study):
        study = read_study(study, None if settings is None else as_settings(settings))
    elif settings is not None:
        raise InputError("This study is loaded already. Give the settings to load_study.")
    if all(value is None for value in changes.values()):
        return study
    trials = tuple(replace(t, settings=changed(t.settings, changes)) for t in study.trials)
    return replace(study, trials=trials, settings=changed(study.settings, changes))


def as_trial(
    path: Trial | PathArg,
    settings: SettingsArg = None,
    *,
    rate: float | None = None,
    format: str | None = None,
    **files: PathArg | None,
) -> Trial:
    """A lone recording or video, with its other files by column: `force`, `stages` and so on."""
    if unknown := files.keys() - FILE_COLUMNS:
        name = min(unknown)
        raise InputError(f"There is no option '{name}'. {suggest(name, FILE_COLUMNS)}")
    if isinstance(path, Trial):
        trial = path if settings is None else replace(path, settings=as_settings(settings))
    else:
        path, own = Path(path), as_settings(settings)
        column = "video" if format is None and is_video(path) else "motion"
        # Settings that map only a force log's columns are meant for the only file there is.
        mapped = (own.force.columns or own.force.tools) and not own.motion.model_fields_set
        if column == "motion" and mapped and not files.get("force"):
            column = "force"
        trial = Trial(path.stem, files={column: path}, settings=own)
    lead = next((column for column in ("motion", "video") if column in trial.files), "force")
    changes: dict[str, Any] = {"video.fps" if lead == "video" else f"{lead}.rate": rate}
    changes[f"{lead}.format"] = format
    given = {column: file for column, file in files.items() if file is not None}
    if str(given.get("lumen")).lower() == "auto":
        changes["anatomy.lumen"] = str(given.pop("lumen")).lower()
    paths = {**trial.files, **{column: Path(file) for column, file in given.items()}}
    return replace(trial, files=paths, settings=changed(trial.settings, changes))


def as_recording(
    source: RecordingArg, settings: SettingsArg = None, progress: Progress = silent, **options: Any
) -> Recording:
    """`options` are those of `as_trial`."""
    if not isinstance(source, Recording):
        return load_trial(as_trial(source, settings, **options), default_cache(), progress)
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"This recording is read already. Give `{given[0]}` to surgeme.read.")
    return source


def frame(rows: Iterable[Any]) -> "pd.DataFrame":
    """From dicts or named tuples."""
    import pandas as pd

    return pd.DataFrame(list(rows))
