"""The skill model's one file, and the settings and pictures that travel in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from surgeme.core.errors import InputError
from surgeme.core.study import Trial
from surgeme.core.types import PathArg
from surgeme.gestures.recogniser import pack, unpack
from surgeme.io.archive import read_archive, write_archive
from surgeme.io.settings import changed, named_files, validated
from surgeme.pipeline.cache import fingerprint
from surgeme.skill.model.model import Judge, Scenario, SkillModel

if TYPE_CHECKING:
    from surgeme.pipeline.skill_cohort import Cohort

_KIND, _VERSION = "skill model", 1
_PICTURES = ("anatomy.lumen", "video.empty")
_MOST_BYTES = 2**28
_NOT_KEPT = ("gestures", "analysis", "skill", "name", "label_names")
#: What a metric means depends on these, so a new trial cannot have its own.
_FIXED = ("smoothing", "max_gap", "min_valid", "idle_speed", "force_threshold")
_LUMENS = {"lumen", "threshold", "outlines"}


@cache
def _learned() -> TypeAdapter[tuple[list[Judge], list[Scenario]]]:
    config = ConfigDict(arbitrary_types_allowed=True)
    return TypeAdapter(tuple[list[Judge], list[Scenario]], config=config)


def save_model(model: SkillModel, path: PathArg) -> None:
    judges, scenarios = _learned().dump_python((model.judges, model.scenarios))
    recogniser = model.recogniser and pack(model.recogniser)
    state = {**vars(model), "judges": judges, "scenarios": scenarios, "recogniser": recogniser}
    write_archive(path, _KIND, _VERSION, state)


def load_model(path: PathArg) -> SkillModel:
    state = read_archive(path, _KIND, _VERSION)
    try:
        judges, scenarios = _learned().validate_python((state["judges"], state["scenarios"]))
        recogniser = state["recogniser"] and unpack(state["recogniser"])
        if named_files(validated(state["settings"])) or not (judges and scenarios):
            raise ValueError("its settings name a file, or it is empty")
        parts: dict[str, Any] = {"judges": judges, "scenarios": scenarios, "recogniser": recogniser}
        return SkillModel(**state | parts)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"is a damaged {_KIND} ({cause}). Train it again.", path) from None


def with_setup(model: SkillModel, cohort: Cohort) -> SkillModel:
    """With the study's settings, and its lumen and empty phantom if all trials share them."""
    settings = cohort.settings.model_dump(mode="json", exclude_unset=True, exclude=set(_NOT_KEPT))
    paths = {key: path for key, path in named_files(cohort.settings).items() if key in _PICTURES}
    for key in paths:
        table, name = key.split(".")
        del settings[table][name]
    lumens = [trial.files.get("lumen") for trial in cohort.trials]
    if lumens[0] and all(lumens) and len(set(map(fingerprint, lumens))) == 1:
        anatomy = {k: v for k, v in settings.get("anatomy", {}).items() if k not in _LUMENS}
        settings["anatomy"] = anatomy if lumens[0].is_file() else {**anatomy, "lumen": "auto"}
        paths["anatomy.lumen"] = lumens[0]
    files = {
        key: np.fromfile(path, np.uint8)
        for key, path in paths.items()
        if path.is_file() and path.stat().st_size <= _MOST_BYTES
    }
    return replace(model, settings=settings, files=files)


@contextmanager
def as_trained(trial: Trial, model: SkillModel) -> Iterator[Trial]:
    """The trial with the model's settings, under any of its own that say how to read its files."""
    own = trial.settings.model_dump(mode="json", exclude_unset=True, exclude={*_NOT_KEPT, *_FIXED})
    merged: dict[str, Any] = dict(model.settings)
    pictures = [key for key in _PICTURES if key in model.files.keys() - named_files(trial.settings)]
    if own.get("anatomy", {}).keys() & _LUMENS:
        merged["anatomy"] = {k: v for k, v in merged.get("anatomy", {}).items() if k not in _LUMENS}
        pictures = [key for key in pictures if key != "anatomy.lumen"]
    for key, value in own.items():
        merged[key] = {**merged.get(key, {}), **value} if isinstance(value, dict) else value
    with TemporaryDirectory(prefix="surgeme-") as folder:
        paths = {key: Path(folder, f"the model's {key.partition('.')[2]}") for key in pictures}
        for key, path in paths.items():
            path.write_bytes(model.files[key].tobytes())
        settings = changed(validated(merged), {key: str(path) for key, path in paths.items()})
        yield replace(trial, settings=settings)
