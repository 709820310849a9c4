"""A first trials sheet from a folder: what a file is comes from its content, whose it is from
its name."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.study import FILE_COLUMNS
from surgeme.core.words import counted, listed
from surgeme.io import jigsaws
from surgeme.io.atomic import write_text
from surgeme.io.export import write_csv
from surgeme.io.formats import read_head, read_recording
from surgeme.io.labels import read_labels
from surgeme.io.paths import locate
from surgeme.io.study import MAX_TRIALS, SETTINGS_FILE, SHEETS, find_sheet
from surgeme.io.video import PICTURE_SUFFIXES, is_video, picture_files

_RECORDINGS = ("video", "motion", "force")
_KIND_WORD = re.compile(
    r"(video|motion|force|master|label|stage|lumen|mask|pose|kinematic|track|gesture|point|shape|"
    r"annotation|transcription|frame|log|ndi|ati)s?",
    re.IGNORECASE,
)
_GROUP = r"novice|intermediate|expert"
_PERSON = rf"(?:s|p|surgeon|participant|subject|user|trainee|operator|{_GROUP})_?\d+"
_REPETITION = r"(?:trial|rep|repetition|run|attempt|take|t|r)_?(\d+)"
_FEWEST_FRAMES = 10
_SETTINGS = """\
# Every setting is optional. Remove the # before a line to use it.
version = 1
# name = "My study"
# pixel_size = 0.25       # millimetres per pixel
# smoothing = "auto"      # a cut-off in Hz, or "none" for the papers' raw formulas
# force_threshold = 2.0   # newtons

[motion]
# rate = 30               # rows a second, for files with no time column
# units = {{ position = "mm" }}
# columns = {{ time = "Stamp", x = "PosX", y = "PosY", z = "PosZ" }}

[force]
# units = {{ force = "N" }}

[video]
# fps = 30                # for folders of pictures
# screen = true           # the video shows a filmed monitor
{view_only}view_only = true        # show videos in `surgeme review`, but track nothing

[analysis]
# primary = ["duration", "path_length"]
"""

Row = dict[str, str]


def write_draft(folder: Path) -> list[str]:
    """Write what is missing of trials.csv and study.toml, and say what the user should check."""
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that holds the recordings.", folder)
    if sheet := find_sheet(folder):
        raise InputError("exists already. Move it away to draft a new one.", sheet)
    if jigsaws.find_meta(folder):
        return [f"{folder} is a JIGSAWS task, and so a study as it stands. Nothing was written."]
    notes: list[str] = []
    rows = draft_rows(folder, notes)
    header = ["trial", "surgeon", "group", "order", "rating"]
    header += [column for column in FILE_COLUMNS if any(column in row for row in rows)]
    write_csv(folder / SHEETS[0], header, ([row.get(key) for key in header] for row in rows))
    if not locate(folder, SETTINGS_FILE).exists():
        filmed = [row for row in rows if "video" in row]
        viewed = bool(filmed) and all("motion" in row for row in filmed)
        write_text(folder / SETTINGS_FILE, _SETTINGS.format(view_only="" if viewed else "# "))
    if any("surgeon" in row for row in rows):
        notes.append("Surgeons, groups and order are guesses from the files' names. Check them.")
    if not all("surgeon" in row for row in rows):
        notes.append("Fill in each trial's surgeon: the statistics count people, not trials.")
    return [
        f"Wrote {folder / SHEETS[0]} with {counted(len(rows), 'trial')}.",
        *notes,
        f"Add groups or ratings, then run: surgeme analyze {folder} --out report",
    ]


def draft_rows(folder: Path, notes: list[str] | None = None) -> list[Row]:
    """A row for each trial, with paths from the folder. `notes` gains what was passed over."""
    notes = [] if notes is None else notes
    rows: dict[str, Row] = {}
    for path in _candidates(folder):
        relative = path.relative_to(folder)
        if (column := _column(path, notes)) is None:
            continue
        words = re.findall(r"[^\W_]+", str(relative.with_name(relative.stem)))
        name = "_".join(dict.fromkeys(w for w in words if not _KIND_WORD.fullmatch(w)))
        if column in rows.get(name.casefold(), {}):
            name = "_".join(re.findall(r"[^\W_]+", str(relative)))
        row = rows.setdefault(name.casefold(), {"trial": name or folder.resolve().name})
        row[column] = relative.as_posix()
    trials = {key: row for key, row in rows.items() if row.keys() & _RECORDINGS}
    if not trials:
        causes = "".join(f"\n  {note}" for note in notes[:5])
        raise InputError(f"holds no video, motion or force file. Check the path.{causes}", folder)
    unmatched = []
    for key, row in sorted(rows.items(), reverse=True):  # the nearest mask comes first
        if key in trials:
            continue
        sharing = [t for k, t in trials.items() if f"{k}_".startswith(f"{key}_".lstrip("_"))]
        for trial in sharing if "lumen" in row else ():
            trial.setdefault("lumen", row["lumen"])
        unmatched += [row[c] for c in FILE_COLUMNS if c in row and (c != "lumen" or not sharing)]
    if unmatched:
        notes.append(f"No recording has a name like {listed(unmatched[:10])}; add them by hand.")
    _guess_people(list(trials.values()))
    return list(trials.values())


def _candidates(folder: Path) -> Iterator[Path]:
    count = 0
    for root, folders, files in os.walk(folder):
        here = Path(root)
        folders[:] = sorted(f for f in folders if not f.startswith((".", "_", "surgeme-")))
        if "report.html" in files and here != folder:
            folders.clear()
        elif here != folder and ("metadata.yaml" in files or _is_film(here)):
            yield here
        else:
            if (count := count + len(files)) > MAX_TRIALS:
                raise InputError(f"holds over {MAX_TRIALS:,} files. Give a study's own.", folder)
            yield from (here / name for name in sorted(files, key=_natural) if name[0] not in ".~")


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def _is_film(folder: Path) -> bool:
    masks = re.search("lumen|mask", folder.name, re.IGNORECASE)
    return not masks and len(picture_files(folder)) >= _FEWEST_FRAMES


def _column(path: Path, notes: list[str]) -> str | None:
    name = f"{path.parent.name} {path.stem}".casefold()
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return "lumen" if "lumen" in name or "mask" in name else None
    if not (path.is_file() or path.is_dir()) or path.suffix.lower() == ".toml":
        return None
    if is_video(path):
        return "video"
    with suppress(InputError, OSError):
        read_labels(path)
        return "stages" if "stage" in name else "labels"
    if marked := re.search(r"[\W_](points|shapes)$", name):
        return marked[1]
    try:
        moves = bool(read_recording(path).tools)
    except OSError:
        return None
    except InputError as error:
        # Rows of numbers are a recording that only needs its rate or its columns named.
        lines = Counter(bool(re.fullmatch(r"[\W\deE]+", x)) for x in read_head(path).split("\n"))
        if lines[True] < 3 * lines[False] + 3:
            return None
        notes.append(f"Needs a setting: {error}")
        moves = "force" not in name
    return "force" if not moves else "master" if "master" in path.stem.casefold() else "motion"


def _guess_people(rows: list[Row]) -> None:
    """Only where a name says so: a wrong surgeon would count one person as several."""
    for row in rows:
        for column, pattern in (("surgeon", _PERSON), ("order", _REPETITION)):
            if match := re.search(rf"(?:^|_)({pattern})(?=_|$)", row["trial"], re.IGNORECASE):
                row[column] = match.groups()[-1]
        if group := re.search(_GROUP, row["trial"], re.IGNORECASE):
            row["group"] = group[0].lower()
            if "surgeon" in row and row["group"] not in row["surgeon"].lower():
                row["surgeon"] = f"{group[0]}_{row['surgeon']}"  # each group may count from 1
