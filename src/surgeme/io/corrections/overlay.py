"""A study with its marks laid over it."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.study import Study, Trial
from surgeme.core.words import counted, listed
from surgeme.io.corrections.files import SUFFIXES, mark_file
from surgeme.io.corrections.marks import CATEGORIES, CELLS, RATING, SETTINGS, decoded
from surgeme.io.paths import locate
from surgeme.io.settings import changed

Marks = Mapping[str, Mapping[str, str]]  # JSON text by trial and key


class Overlay:
    """`files` is the folder for marks that are files."""

    def __init__(self, study: Study, files: Path) -> None:
        self._study, self._files = study, files
        self._own = {trial.name: trial for trial in study.trials}
        self._settings: dict[Any, Settings] = {}  # a camera's trials share theirs

    def trials(self, marks: Marks) -> list[Trial]:
        """Every trial, those left out too. One whose marks cannot be used has a problem."""
        added = [name for name, own in marks.items() if "added" in own and name not in self._own]
        trials = []
        for name in (*self._own, *added):
            try:
                trials.append(self.trial(name, marks.get(name, {})))
            except InputError as error:
                trials.append(replace(self._own.get(name, Trial(name)), problem=str(error)))
        return _spelled_alike(trials) if marks else trials

    def study(self, marks: Marks) -> Study:
        trials = self.trials(marks)
        out = {name for name, own in marks.items() if own.get("left_out") == "true"}
        names = {trial.name for trial in trials}
        counts = Counter(key for name in names - out for key in marks.get(name, ()))
        kinds = [
            f"{k} ({counted(n, 'trial')})" for k, n in sorted(counts.items()) if k != "left_out"
        ]
        notes = {
            "Entered or corrected by hand": kinds,
            "Left out by hand": sorted(out & names),
            "Manual work is kept, but not used, for trials no longer listed": sorted(
                marks.keys() - names
            ),
        }
        return replace(
            self._study,
            trials=tuple(trial for trial in trials if trial.name not in out),
            notes=(*self._study.notes, *(f"{k}: {listed(v, 20)}." for k, v in notes.items() if v)),
        )

    def trial(self, name: str, marks: Mapping[str, str]) -> Trial:
        if name not in self._own and "added" not in marks:
            raise InputError(f"the study has no trial '{name}'.")
        trial = self._own.get(name) or self._added(name, marks["added"])
        if not marks:
            return trial
        values = {key: decoded(key, text) for key, text in marks.items() if key not in SUFFIXES}
        files = {key: mark_file(self._files, key, marks[key]) for key in marks.keys() & SUFFIXES}
        ratings = {k.removeprefix(RATING): v for k, v in values.items() if k.startswith(RATING)}
        cells = {key: values[key] for key in CELLS if key in values}
        if "surgeon" in cells or name not in self._own:
            cells["surgeon"] = cells.get("surgeon") or ""
            cells["problem"] = _problem(cells["surgeon"], trial)
        return replace(
            trial,
            **cells,
            files=_present({**trial.files, **files}),
            ratings=_present({**trial.ratings, **ratings}),
            settings=self._changed(trial.settings, values, files.get("lumen", True) is None),
        )

    def _added(self, name: str, text: str) -> Trial:
        files = {k: locate(self._study.folder, v) for k, v in decoded("added", text).items()}
        return Trial(name, files=files, settings=self._study.settings)

    def _changed(self, settings: Settings, values: Mapping[str, Any], no_lumen: bool) -> Settings:
        changes = {name: values[key] for key, name in SETTINGS.items() if key in values}
        if scale := values.get("scale"):
            changes["pixel_size"] = scale.mm / math.dist(*scale.ends)
        key = (id(settings), repr(changes), no_lumen)
        if key not in self._settings:
            settings = changed(settings, changes)
            if no_lumen:  # taking away the trial's mask must not bring out the study's
                none: dict[str, Any] = {"lumen": None, "threshold": None, "outlines": []}
                anatomy = settings.anatomy.model_copy(update=none)
                settings = settings.model_copy(update={"anatomy": anatomy})
            self._settings[key] = settings
        return self._settings[key]


def _present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _problem(surgeon: str, trial: Trial) -> str | None:
    if not trial.files.keys() & {"motion", "video", "force"}:
        return "The trials sheet names no recording for it. Fill one in."
    return None if surgeon else "It has no surgeon. Fill one in with `surgeme review`."


def _spelled_alike(trials: list[Trial]) -> list[Trial]:
    """`Expert` and `expert` are one group, as they are in the sheet."""
    for key in CATEGORIES:
        spellings: dict[str, str] = {}
        for i, trial in enumerate(trials):
            word = getattr(trial, key)
            if word and spellings.setdefault(word.casefold(), word) != word:
                change: dict[str, Any] = {key: spellings[word.casefold()]}
                trials[i] = replace(trial, **change)
    return trials
