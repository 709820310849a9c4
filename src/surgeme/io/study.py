"""A study folder: its trials sheet and its settings."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.study import FILE_COLUMNS, Study, Trial
from surgeme.core.types import PathArg
from surgeme.core.units import standard
from surgeme.io import jigsaws
from surgeme.io.cells import MISSING
from surgeme.io.corrections import applied
from surgeme.io.export import from_cell
from surgeme.io.paths import locate
from surgeme.io.settings import changed, read_settings
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table

MAX_TRIALS = 100_000
SHEETS = ("trials.csv", "trials.xlsx", "trials.tsv")
SETTINGS_FILE = "study.toml"
_CATEGORIES = ("surgeon", "group", "task", "target", "condition", "specimen", "action")
_NUMBERS = ("order", "rating")
_FOOTERS = ("total", "sum", "mean", "average", "median", "sd", "count")
_TIMES = ("start", "end")
#: Columns that change a setting for one trial.
SETTING_COLUMNS = {
    "force_offset": "force.offset",
    "master_offset": "master.offset",
    "motion_offset": "motion.offset",
    "video_offset": "video.offset",
    "rate": "motion.rate",
    "force_rate": "force.rate",
    "pixel_size": "pixel_size",
    "fps": "video.fps",
    "force_bias": "force_bias",
    "force_threshold": "force_threshold",
}
_ANSWERS = dict.fromkeys(["", "yes", "y", "true", "1", "1.0", "done", "completed"], True)
_ANSWERS |= dict.fromkeys(["no", "n", "false", "0", "0.0", "unfinished", "incomplete"], False)


def find_sheet(folder: Path) -> Path | None:
    found = [path for name in SHEETS if (path := locate(folder, name)).is_file()]
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise InputError(f"holds both {names}. Remove or rename the one that is old.", folder)
    return found[0] if found else None


def read_study(path: PathArg, settings: Settings | None = None, *, corrected: bool = True) -> Study:
    """From a folder or its trials sheet, with the work done by hand in the web app if `corrected`.

    `settings` take the place of study.toml.
    """
    path = Path(path)
    if not path.exists():
        raise InputError("no such folder. Check the path.", path)
    folder = path if path.is_dir() else path.parent
    if settings is None:
        file = locate(folder, SETTINGS_FILE)
        settings = read_settings(file) if file.exists() else Settings()
    sheet = find_sheet(folder) if path.is_dir() else path
    if sheet:
        study = _read_sheet(sheet, settings)
    elif meta := jigsaws.find_meta(folder):
        study = jigsaws.read_study(meta, settings)
    else:
        raise InputError("has no trials.csv. Draft one with `surgeme init`.", folder)
    return applied(study) if corrected else study


def _read_sheet(sheet: Path, settings: Settings) -> Study:
    table = read_table(sheet, having(("trial", "surgeon"), ("surgeon", *FILE_COLUMNS)), typed=True)
    if len(table) > MAX_TRIALS:
        raise InputError(f"lists over {MAX_TRIALS:,} trials. Split the study.", sheet)
    table.require("trial")
    table.require("surgeon")
    if table.find("motion", "video", "force") is None:
        raise InputError("names no files. Add a column motion, video or force.", sheet)
    columns: dict[str, list[Any]] = {}
    for column, key in enumerate(table.keys):
        if key in columns:
            raise InputError(f"has two columns named '{key}'. Rename one.", sheet)
        if key:
            columns[key] = _column(table, column, key)
    trials: dict[str, Trial] = {}
    for row in range(len(table)):
        try:
            trial = _trial({key: cells[row] for key, cells in columns.items()}, sheet, settings)
        except InputError as error:
            raise table.error(row, str(error)) from None
        if not (trial.surgeon or trial.files) and _folded(trial.name).rstrip(":") in _FOOTERS:
            continue
        if trials.setdefault(trial.name.casefold(), trial) is not trial:
            raise table.error(row, f"trial '{trial.name}' is listed twice. Give each its own name.")
    return Study(sheet.parent, tuple(trials.values()), settings, (), settings.label_names)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _is_rating(key: str) -> bool:
    return key.startswith("rating_") or (key.startswith("rating") and key[6:].isdigit())


def _column(table: Table, column: int, key: str) -> list[Any]:
    """A column's values, None where empty."""
    if key in _TIMES or (key.endswith("_offset") and key in SETTING_COLUMNS):
        unit = "s" if table.is_clock(column) else table.unit(column) or "s"
        numbers = table.seconds(column) * standard("time", unit)[0]
    elif (
        key in _NUMBERS or key in SETTING_COLUMNS or (_is_rating(key) and table.is_numeric(column))
    ):
        numbers = table.numbers(column)
    else:
        texts = [from_cell(" ".join(text.split())) for text in table.texts(column)]
        if key in FILE_COLUMNS:
            return [None if t.lower() in MISSING else t for t in table.texts(column)]
        if key in _CATEGORIES:  # `Expert` and `expert` are one group, under its first spelling
            spellings: dict[str, str] = {}
            texts = [spellings.setdefault(_folded(text), text) for text in texts]
        absent = ("", "n/a", "#n/a") if key in _CATEGORIES else ("",)
        return [None if text.lower() in absent else text for text in texts]
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _trial(cells: Mapping[str, Any], sheet: Path, settings: Settings) -> Trial:
    given = {key: value for key, value in cells.items() if value is not None}
    if "trial" not in given:
        raise InputError("the trial has no name. Fill in the column `trial`.")
    answer = given.pop("completed", "").lower()
    if answer not in _ANSWERS:
        raise InputError(f"`completed` is '{answer}'. Write yes or no.")
    files = {k: locate(sheet.parent, from_cell(given.pop(k))) for k in FILE_COLUMNS if k in given}
    changes = {name: given.pop(key) for key, name in SETTING_COLUMNS.items() if key in given}
    fields = {key: given.pop(key) for key in _CATEGORIES + _NUMBERS + _TIMES if key in given}
    ratings = {
        key.removeprefix("rating").lstrip("_"): given.pop(key)
        for key in list(given)
        if _is_rating(key) and isinstance(given[key], float)
    }
    trial = Trial(
        given.pop("trial"), **fields, completed=_ANSWERS[answer], files=files, ratings=ratings,
        extra=given, settings=changed(settings, changes),
    )  # fmt: skip
    if not trial.surgeon:
        return replace(trial, problem=f"{sheet.name} names no surgeon for it. Fill one in.")
    if not files.keys() & {"motion", "video", "force"}:
        return replace(trial, problem=f"{sheet.name} names no recording for it. Fill one in.")
    return trial
