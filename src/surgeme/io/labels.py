"""Labels and stages files: our own layout, JIGSAWS, BORIS and ELAN."""

from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.segments import BREAK, Segment, Segments
from surgeme.core.types import Array, PathArg
from surgeme.core.units import standard
from surgeme.io import jigsaws
from surgeme.io.devices import boris, elan
from surgeme.io.export import from_cell
from surgeme.io.formats import read_head
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table

MAX_SEGMENTS, MAX_LABELS = 200_000, 2000
_START = ("start", "start_time", "begin", "onset", "from")
_END = ("end", "end_time", "stop", "offset", "to")
_LABEL = ("label", "stage", "gesture", "action", "name")


def read_labels(path: PathArg, tier: str | None = None) -> Segments:
    """Segments in seconds, from our own layout or another tool's, whichever the content shows.

    `tier` picks one ELAN tier, or one BORIS subject or observation; else all are taken.
    """
    segments = _read(Path(path), tier)
    _check_size(len(segments), MAX_SEGMENTS, "segments", path)
    _check_size(len(segments.labels), MAX_LABELS, "different labels", path)
    return segments


def _check_size(count: int, limit: int, what: str, path: PathArg) -> None:
    if count > limit:
        raise InputError(f"has over the limit of {limit:,} {what}. Check the file.", path)


def _read(path: Path, tier: str | None) -> Segments:
    head = read_head(path)
    if jigsaws.is_transcription(head):
        return jigsaws.read_transcription(path)
    if elan.is_document(head) or elan.is_export(head):
        read = elan.read_document if elan.is_document(head) else elan.read_export
        return _chosen([("", *annotation) for annotation in read(path)], tier, path)
    if boris.is_project(head):
        return _chosen(boris.read_project(path), tier, path)
    ours, theirs = having(_START, _END), having(boris.BEHAVIOUR, ("status", "behavior_type"))
    table = read_table(path, lambda row: ours(row) or theirs(row), typed=True)
    _check_size(len(table), MAX_SEGMENTS, "segments", path)
    if table.find(*boris.BEHAVIOUR) is not None and table.find("label") is None:
        return _chosen(boris.read_export(table), tier, path)
    return _plain(table)


def _chosen(events: boris.Events, tier: str | None, path: Path) -> Segments:
    if not events:
        raise InputError("holds no annotation. Check that it was saved after labelling.", path)
    if tier is not None:
        known = dict.fromkeys(name for event in events for name in event[:2] if name)
        events = [e for e in events if tier.casefold() in (e[0].casefold(), e[1].casefold())]
        if not events:
            raise InputError(f"has no tier or subject '{tier}'. {suggest(tier, known)}", path)
    if len(observations := sorted({event[0] for event in events})) > 1:
        raise InputError(
            f"holds several observations ({', '.join(observations[:5])}). Export each to a file "
            "of its own.",
            path,
        )
    spellings = {BREAK: BREAK}
    return Segments(
        s._replace(label=spellings.setdefault(s.label.casefold(), s.label)) for *_, s in events
    )


def _plain(table: Table) -> Segments:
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
