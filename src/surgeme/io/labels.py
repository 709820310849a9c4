"""Labels and stages files."""

from pathlib import Path

import numpy as np

from surgeme.core.segments import BREAK, Segment, Segments
from surgeme.core.types import Array, PathArg
from surgeme.core.units import standard
from surgeme.io import jigsaws
from surgeme.io.export import from_cell
from surgeme.io.formats import read_head
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table

_START = ("start", "start_time", "begin", "onset", "from")
_END = ("end", "end_time", "stop", "offset", "to")
_LABEL = ("label", "stage", "gesture", "action", "name")


def read_labels(path: PathArg) -> Segments:
    """Segments in seconds, from our own layout or another tool's, whichever the content shows."""
    path = Path(path)
    head = read_head(path)
    if jigsaws.is_transcription(head):
        return jigsaws.read_transcription(path)
    table = read_table(path, having(_START, _END))
    start, end = _seconds(table, _START), _seconds(table, _END)
    labels = table.texts(table.require(*_LABEL))
    column = table.find("confidence")
    confidence = np.full(len(table), np.nan) if column is None else table.numbers(column)
    spellings = {BREAK: BREAK}
    segments = []
    for row, label in enumerate(labels):
        if not label or np.isnan(start[row] + end[row]):
            raise table.error(row, "a start, an end and a label are all needed. Fill them in.")
        if end[row] < start[row]:
            raise table.error(row, f"ends at {end[row]:g}, before it starts. Correct the times.")
        label = spellings.setdefault(label.casefold(), from_cell(label))
        sure = None if np.isnan(confidence[row]) else float(confidence[row])
        segments.append(Segment(float(start[row]), float(end[row]), label, sure))
    return Segments(segments)


def _seconds(table: Table, names: tuple[str, ...]) -> Array:
    column = table.require(*names)
    try:
        factor = standard("time", table.unit(column) or "s")[0]
    except ValueError as error:
        if not table.is_clock(column):
            raise table.error(0, str(error)) from None
    return table.seconds(column) * (1 if table.is_clock(column) else factor)
