"""Manual work without the browser: list it, add to it, undo it, and choose what to label next.

The web app itself starts with `surgeme.review.serve`.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from surgeme.api.inputs import StudyArg, as_study, frame
from surgeme.core.errors import InputError
from surgeme.core.types import PathArg, Progress, silent
from surgeme.io.corrections.editor import Editor
from surgeme.io.corrections.files import mask_mark
from surgeme.io.study import read_study
from surgeme.pipeline.cache import default_cache

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["correct", "corrections", "least_certain", "undo"]

COLUMNS = ("trial", "key", "value", "file")


def corrections(study: PathArg) -> "pd.DataFrame":
    """A row for each mark: `trial`, `key`, `value`, and the `file` that holds it, if any."""
    return frame(correction_rows(study)).reindex(columns=COLUMNS)


def correction_rows(study: PathArg) -> list[dict[str, Any]]:
    editor = _editor(study)
    return [
        dict(zip(COLUMNS, (trial, key, json.loads(text), editor.file(key, text)), strict=True))
        for trial, marks in sorted(editor.store.read()[1].items())
        for key, text in sorted(marks.items())
    ]


def correct(study: PathArg, trial: str, *, reset: Iterable[str] = (), **marks: Any) -> None:
    """Set marks on a trial as one edit, as in `rating=21` or `points={40: (212.5, 96)}`.

    Each takes the place of the trial's whole value for that key. A `lumen` may be an array.
    The keys in `reset` lose their marks, so that the study's own files count again.
    """
    if isinstance(marks.get("lumen"), np.ndarray):
        marks["lumen"] = mask_mark(marks["lumen"].astype(bool))
    values = {(trial, key): value for key, value in marks.items()}
    cleared = [(trial, key) for key in ([reset] if isinstance(reset, str) else reset)]
    title = f"Set {', '.join(key for _, key in (*values, *cleared))}"
    _editor(study).edit(Editor.page(trial), title, values, cleared)


def undo(study: PathArg, trial: str, *, redo: bool = False) -> str | None:
    """Take back a trial's last edit, or `redo` it. Returns its title, or None if there was none."""
    return _editor(study).step(Editor.page(trial), redo)


def least_certain(
    study: StudyArg, *, column: str = "labels", progress: Progress = silent
) -> "pd.DataFrame":
    """The unlabelled trials, with the `certainty` of a quick recogniser; the least comes first.

    `column` is "labels" for gestures, or "stages".
    """
    from surgeme.pipeline.labelling import suggest_labels

    if column not in ("labels", "stages"):
        raise InputError(f"column is '{column}'. Choose labels or stages.")
    found = suggest_labels(as_study(study), column, default_cache(), progress)  # type: ignore[arg-type]
    rows = [{"trial": name, "certainty": value} for name, value in found.certainty.items()]
    return frame(rows).reindex(columns=["trial", "certainty"])


def _editor(study: PathArg) -> Editor:
    return Editor(read_study(study, corrected=False))
