"""JIGSAWS (Gao et al. 2014): da Vinci kinematics, gesture transcriptions and ratings."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings import Settings
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.study import Study, Trial
from surgeme.core.types import Array
from surgeme.io.sheets import read_table
from surgeme.io.text import read_text
from surgeme.signals.rotations import from_matrix

RATE = 30.0
COLUMNS = 76
# The readme calls columns 39-57 "slave left", but they follow the right master and hand.
_FIRST_COLUMN = {"left": 57, "right": 38, "master_left": 0, "master_right": 19}
_UNITS = {"position": "m", "velocity": "mm/s", "angular_velocity": "rad/s", "gripper": "rad"}
_GROUPS = {"N": "novice", "I": "intermediate", "E": "expert"}
_ITEMS = (
    "respect_for_tissue", "suture_needle_handling", "time_and_motion", "flow_of_operation",
    "overall_performance", "quality_of_final_product",
)  # fmt: skip
GESTURES = {
    "G1": "reaching for the needle with the right hand",
    "G2": "positioning the needle",
    "G3": "pushing the needle through tissue",
    "G4": "passing the needle from left to right",
    "G5": "moving to the centre with the needle",
    "G6": "pulling the suture with the left hand",
    "G7": "pulling the suture with the right hand",
    "G8": "orienting the needle",
    "G9": "tightening the suture with the right hand",
    "G10": "loosening more suture",
    "G11": "dropping the suture and finishing",
    "G12": "reaching for the needle with the left hand",
    "G13": "making a C loop",
    "G14": "reaching for the suture with the right hand",
    "G15": "pulling the suture with both hands",
}
_TRANSCRIPTION = re.compile(r"\s*(\d+)\s+(\d+)\s+(G\d+)\s*")


def recognise(path: Path, head: str) -> bool:
    """Rows of 76 numbers, with a rotation matrix where each of the four arms has one."""
    try:
        row = np.array(head.lstrip().split("\n", 1)[0].split(), dtype=float).reshape(4, 19)
    except ValueError:
        return False
    return bool(np.all(np.abs(np.square(row[:, 3:12]).sum(axis=1) - 3) < 0.1))


def read(path: Path, source: Source) -> Recording:
    values, notes = _numbers(path)
    time = np.arange(len(values)) / (source.rate or RATE)
    values, streams = np.asfortranarray(values), {}  # NumPy is quickest along the long axis
    for tool, first in _FIRST_COLUMN.items():
        arm = values[:, first : first + 19]
        channels = {
            "position": arm[:, :3],
            "orientation": from_matrix(arm[:, 3:12].reshape(-1, 3, 3)),
            "velocity": arm[:, 12:15] * 1000,
            "angular_velocity": arm[:, 15:18].copy("F"),
            "gripper": arm[:, 18].copy(),
        }
        streams[tool] = Stream(time, channels, _UNITS, "master" if "master" in tool else "tool")
    return Recording(streams, notes=notes)


def _numbers(path: Path) -> tuple[Array, tuple[str, ...]]:
    from surgeme.io.scanned import Lines, ScannedRows

    lines = Lines(path)
    rows = ScannedRows(lines, 1, " ")
    if lines.closed and len(rows) and (parsed := rows.parse(0, [range(COLUMNS)], ".", "F")):
        whole = rows.longer_than(COLUMNS) is None and not np.isnan(parsed.blocks[0][:, -1]).any()
        if whole and not parsed.odd:
            return parsed.blocks[0], ()
    # Saved again by another program, or damaged: the general reader copes, or names the line.
    table = read_table(path, separator=" ")
    if len(table.header) != COLUMNS:
        raise InputError(f"has {len(table.header)} columns, but JIGSAWS has {COLUMNS}.", path)
    for row in range(len(table)):
        if len(table.rows.cells(row)) != COLUMNS:
            raise table.error(row, f"does not hold {COLUMNS} numbers. Copy the file again.")
    return table.block(0, COLUMNS), tuple(table.notes)


def is_transcription(head: str) -> bool:
    return bool(_TRANSCRIPTION.fullmatch(head.lstrip().split("\n", 1)[0]))


def read_transcription(path: Path) -> Segments:
    """Frames count from 1 and include the last; a first frame of 0 stands for 1."""
    segments = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if match := _TRANSCRIPTION.fullmatch(line):
            first, last = max(int(match[1]), 1), int(match[2])
            segments.append(Segment((first - 1) / RATE, last / RATE, match[3]))
        elif line.strip():
            raise InputError("expected a first frame, a last frame and a gesture.", path, number)
    return Segments(segments)


def find_meta(folder: Path) -> Path | None:
    return next(iter(sorted(folder.glob("meta_file*.txt"))), None)


def read_study(meta: Path, settings: Settings) -> Study:
    """A task folder as it is downloaded. The meta file decides which trials there are."""
    folder = meta.parent
    kinematics = folder / "kinematics" / "AllGestures"
    trials = []
    for number, line in enumerate(read_text(meta).split("\n"), 1):
        if not line.strip():
            continue
        match = re.fullmatch(r"\s*((\w+)_([A-Z])(\d+))\s+([NIE])((?:\s+\d+){7})\s*", line)
        if not match:
            raise InputError("expected a trial, N, I or E, and seven ratings.", meta, number)
        name, task, surgeon, repetition, level, scores = match.groups()
        rating, *items = map(float, scores.split())
        files = {"motion": kinematics / f"{name}.txt"}
        if (labels := folder / "transcriptions" / f"{name}.txt").exists():
            files["labels"] = labels
        trials.append(
            Trial(
                name, surgeon, _GROUPS[level], task, order=int(repetition), rating=rating,
                files=files, ratings=dict(zip(_ITEMS, items, strict=True)), settings=settings,
            )
        )  # fmt: skip
    unlisted = sorted({path.stem for path in kinematics.glob("*.txt")} - {t.name for t in trials})
    notes = [f"Not listed in {meta.name}, and so skipped: {', '.join(unlisted)}."] * bool(unlisted)
    return Study(folder, tuple(trials), settings, tuple(notes), GESTURES | settings.label_names)
