"""Plain motion and force tables, and any lab's logger through a column mapping."""

from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.types import Array
from surgeme.core.units import QUANTITIES, UNKNOWN, standard
from surgeme.io.columns import AXES, DEFAULT_TOOL, KNOWN, TIME, layout, parse_key
from surgeme.io.devices.clocks import given_rate, ordered_stream
from surgeme.io.rows import distinct
from surgeme.io.sheets import IsHeader, read_table
from surgeme.io.table import Table, split_name
from surgeme.io.timeline import refuse_lone_time

_INVALID = ("0", "0.0", "0,0", "false", "no", "n", "invalid")


def recognise(path: Path, head: str) -> bool:
    """Tried last, so whatever is left gets this reader's explanation."""
    return True


def read(path: Path, source: Source) -> Recording:
    table = read_table(path, _header_test(source), sheet=source.sheet)
    shared, tools = layout(table, source)
    if not tools:
        found = ", ".join(filter(None, table.header[:12]))[:200] or "no header"
        raise InputError(
            f"has no motion or force columns (found: {found}). Name them time and any of "
            f"{' '.join(KNOWN)}, or map them under [motion.columns] or [force.columns].",
            path,
        )
    streams = {}
    for tool, columns in tools.items():
        clock = columns.pop("time", shared.get("time"))
        groups = _groups(table, columns)
        counted = [] if clock is None or table.is_clock(clock) else [[clock]]
        blocks = table.blocks([*groups.values(), *counted])
        stamps = blocks.pop()[:, 0] if counted else None
        time = _time(table, clock, stamps, shared.get("frame"), source)
        channels, units = _channels(table, columns, dict(zip(groups, blocks, strict=True)), source)
        if "valid" in shared:
            words, codes = table.words(shared["valid"])
            lost = np.array([word.lower() in _INVALID for word in words])[codes]
            for values in channels.values():
                values[lost] = np.nan
        for name, rows in _rows_by_tool(table, shared.get("tool"), tool).items():

            def error(row: int, message: str, rows: Array | slice = rows) -> InputError:
                return table.error(np.arange(len(table))[rows][row], message)

            own = _filled({channel: values[rows] for channel, values in channels.items()})
            streams[name] = ordered_stream(time[rows], own, units, error)
            refuse_lone_time(time[rows], streams[name].time, error)
    return Recording(streams, notes=tuple(dict.fromkeys(table.notes)))


def _header_test(source: Source) -> IsHeader | None:
    mappings = (source.columns, *source.tools.values())
    named = {split_name(c)[0] for mapping in mappings for c in mapping.values() if type(c) is str}
    if any(mappings) and not named:
        return None

    def is_header(row: list[str]) -> bool:
        keys = [split_name(cell)[0] for cell in row if len(cell) < 80]
        if named:
            return 2 * len(named.intersection(keys)) > len(named)
        found = [key for key in keys if parse_key(key)]
        return len(found) > 1 or (bool(found or "force" in keys) and not set(TIME).isdisjoint(keys))

    return is_header


def _time(
    table: Table, column: int | None, stamps: Array | None, frame: int | None, source: Source
) -> Array:
    """`stamps` are the numbers in the time's `column`, unless it holds clock times."""
    if column is None:
        rate = given_rate(source, table.path, "has no time column (name one `time`, or map it)")
        return (np.arange(len(table)) if frame is None else table.numbers(frame)) / rate
    if stamps is None:
        time, date = table.seconds(column), table.find("date")
        dated = date not in (None, column) and np.nanmax(time, initial=0) < 86400
        return time + 86400 * table.days(date or 0) if dated else time
    if unit := table.unit(column) or source.units.get("time"):
        return stamps * _standard(table, "time", unit)[0]
    steps = np.diff(np.unique(stamps[:10_000]))
    step = np.median(steps[steps > 0]) if np.sum(steps > 0) >= 10 else 0
    remedy = "State the unit in the header, as in `time (ms)`, or as units.time in the settings."
    if step > 2 and np.nanmedian(np.diff(np.unique(stamps))) > 2:
        raise InputError(
            f"its samples would be over 2 s apart, so the time may not be in seconds. {remedy}",
            table.path,
        )
    if step in (1, 2) and len(steps) > 0.9 * min(len(stamps), 10_000):
        table.notes.append(f"{table.path.name} steps by {step:g}, taken as seconds. {remedy}")
    return stamps


def _groups(table: Table, columns: dict[str, int]) -> dict[str, list[int]]:
    """Each channel's columns."""
    absent = [axis for axis in AXES["orientation"] if axis not in columns]
    if 0 < len(absent) < 4:
        raise InputError(f"its orientation lacks the column {absent[0]}. Add it.", table.path)
    groups = {name: [columns[a] for a in axes if a in columns] for name, axes in AXES.items()}
    others = {name: [column] for name, column in columns.items() if name not in (*KNOWN, *AXES)}
    return {name: own for name, own in (groups | others).items() if own}


def _channels(
    table: Table, columns: dict[str, int], blocks: dict[str, Array], source: Source
) -> tuple[dict[str, Array], dict[str, str]]:
    channels, units = {}, {}
    for channel, values in blocks.items():
        if channel not in AXES:
            units[channel] = table.unit(columns[channel]) or UNKNOWN
        elif channel in QUANTITIES:
            own = [columns[axis] for axis in AXES[channel] if axis in columns]
            factors, units[channel] = _factors(table, channel, own, source)
            if (factors != 1).any():
                values *= factors
        if channel == "position":
            values = _flat_or_deep(table, values, [axis for axis in "xyz" if axis in columns])
        channels[channel] = values if len(AXES.get(channel, ())) > 1 else values[:, 0]
    return channels, units


def _flat_or_deep(table: Table, values: Array, axes: list[str]) -> Array:
    """In two or three dimensions. The tool does not move along an axis that the table lacks."""
    if axes[1:] and axes[-1] == "z" and _is_empty(values[:, -1]):
        values, axes = values[:, :-1], axes[:-1]
    places = ["xyz".index(axis) for axis in axes]
    width = max(2, places[-1] + 1)
    if width == len(axes):
        return values
    table.notes.append(f"{table.path.name} gives motion along {' and '.join(axes)} alone.")
    position = np.zeros((len(values), width))
    position[:, places] = values
    return position


def _factors(table: Table, channel: str, own: list[int], source: Source) -> tuple[Array, str]:
    """Each column's factor to the channel's unit. A unit on one axis holds for the others."""
    stated = [table.unit(column) for column in own]
    usual = next(filter(None, stated), source.units.get(channel, UNKNOWN))
    factors, names = zip(*(_standard(table, channel, u or usual) for u in stated), strict=True)
    if len(set(names)) > 1:
        raise InputError(f"its {channel} mixes {' and '.join(set(names))}. Use one.", table.path)
    return np.array(factors), names[0]


def _standard(table: Table, quantity: str, unit: str) -> tuple[float, str]:
    try:
        return standard(quantity, unit)
    except InputError as error:
        raise InputError(str(error), table.path) from None


def _rows_by_tool(table: Table, column: int | None, tool: str) -> dict[str, Array | slice]:
    if column is None or tool != DEFAULT_TOOL:
        return {tool: slice(None)}
    words, codes = table.words(column)
    spellings: dict[str, str] = {}
    names, merged = distinct(spellings.setdefault(w.casefold(), w) or tool for w in words)
    if len(names) > 64:
        raise InputError("its column `tool` names over 64 tools. Rename the column.", table.path)
    return {name: np.flatnonzero(merged[codes] == names.index(name)) for name in sorted(names)}


def _is_empty(values: Array) -> bool:
    return bool(np.isnan(values[:1]).all() and np.isnan(values).all())


def _filled(channels: dict[str, Array]) -> dict[str, Array]:
    """Without the channels that are empty for this tool, unless all are."""
    return {name: values for name, values in channels.items() if not _is_empty(values)} or channels
