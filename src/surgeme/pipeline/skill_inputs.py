"""Telling a trial's files apart by what is in them, when they are given in a bare list."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.io.formats import read_recording
from surgeme.io.labels import read_labels
from surgeme.io.video import is_video
from surgeme.pipeline.skill_file import as_trained
from surgeme.skill.model.model import SkillModel


def by_column(
    paths: Sequence[Path], settings: Settings, model: SkillModel, named: Mapping[str, Any]
) -> tuple[Path, dict[str, Path]]:
    """The file that leads, and the rest by their columns. `named` are those given by option."""
    if not paths:
        raise InputError("Give a recording or a video to score.")
    if len(paths) == 1:
        return paths[0], {}
    files: dict[str, Path] = {}
    with as_trained(Trial("", settings=settings), model) as trial:
        for path in paths:
            column = _column(path, trial.settings, model)
            if other := files.get(column) or named.get(column):
                raise InputError(
                    f"and {other} are both {column} files. Score one trial at a time; give a "
                    "hand controller's log as --master.",
                    path,
                )
            files[column] = path
    if not (lead := next((c for c in ("motion", "video") if c in files), None)):
        raise InputError("None of the files is a motion recording or a video. Add one.")
    return files.pop(lead), files


def _column(path: Path, settings: Settings, model: SkillModel) -> str:
    if is_video(path):
        return "video"
    try:
        return "motion" if read_recording(path, settings.motion).tools else "force"
    except InputError:
        with suppress(InputError):
            read_recording(path, settings.force)
            return "force"
        with suppress(InputError):
            read_labels(path)
            return "stages" if "stage" in model.judges[0].parts else "labels"
        raise
