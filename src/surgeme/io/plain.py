"""Plain motion and force tables, and any lab's logger through a column mapping."""

from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.core.units import QUANTITIES, UNKNOWN, standard
from surgeme.io.columns import AXES, DEFAULT_TOOL, KNOWN, layout, parse_key
from surgeme.io.sheets import IsHeader, read_table
from surgeme.io.table import Table, split_name
from surgeme.io.timeline import in_order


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
        time = _time(table, columns.pop("time", shared.get("time")), shared.get("frame"), source)
        channels, units = _channels(table, columns, source)
        if "valid" in shared:
            flags = np.strings.lower(table.texts(shared["valid"]))
            for values in channels.values():
                values[np.isin(flags, ("0", "0.0", "false", "no"))] = np.nan
        for name, rows in _rows_by_tool(table, shared.get("tool"), tool).items():
            times, order = in_order(time[rows], lambda i, m, r=rows: table.error(r[i], m))  # type: ignore[misc]
            own = {channel: values[rows[order]] for channel, values in channels.items()}
            streams[name] = Stream(times, _filled(own), units)
    return Recording(streams, notes=tuple(table.notes))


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
        return len(found) > 1 or (bool(found) and "time" in keys)

    return is_header


def _time(table: Table, column: int | None, frame: int | None, source: Source) -> Array:
    if column is None:
        if source.rate is None:
            raise InputError(
                "has no time column. Add one named `time`, or give the rate (--rate, or `rate` "
                "under [motion] or [force]).",
                table.path,
            )
        counts = np.arange(len(table)) if frame is None else table.numbers(frame)
        return counts / source.rate
    time = table.seconds(column)
    if table.is_clock(column):
        return time
    unit = table.unit(column) or source.units.get("time")
    if unit is None and len(time) > 10 and np.nanmedian(np.diff(np.sort(time))) > 2:
        raise InputError(
            "its samples would be over 2 s apart, so the time may not be in seconds. State the "
            "unit in the header, as in `time (ms)`, or as units.time in the settings.",
            table.path,
        )
    return time * _standard(table, "time", unit or "s")[0]


def _channels(
    table: Table, columns: dict[str, int], source: Source
) -> tuple[dict[str, Array], dict[str, str]]:
    channels, units = {}, {}
    for channel, axes in AXES.items():
        own = [columns[axis] for axis in axes if axis in columns]
        if not own:
            continue
        needed = {"orientation": axes, "position": axes[: len(own)]}.get(channel, ())
        if absent := [axis for axis in needed if axis not in columns]:
            raise InputError(f"its {channel} lacks the column {absent[0]}. Add it.", table.path)
        values = np.column_stack([table.numbers(column) for column in own])
        if channel in QUANTITIES:
            factors, units[channel] = _factors(table, channel, own, source)
            values *= factors
        if channel == "position":
            values = _flat_or_deep(table, values)
        channels[channel] = values[:, 0] if channel == "gripper" else values
    for name, column in columns.items():
        if name not in KNOWN:
            channels[name], units[name] = table.numbers(column), table.unit(column) or UNKNOWN
    return channels, units


def _flat_or_deep(table: Table, position: Array) -> Array:
    if position.shape[1] == 1:
        table.notes.append(f"{table.path.name} has no y column: motion is along x alone.")
        return np.column_stack([position, 0 * position])
    return position[:, :2] if np.isnan(position[:, 2:]).all() else position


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


def _rows_by_tool(table: Table, column: int | None, tool: str) -> dict[str, Array]:
    if column is None or tool != DEFAULT_TOOL:
        return {tool: np.arange(len(table))}
    names, index = np.unique(table.texts(column), return_inverse=True)
    if len(names) > 64:
        raise InputError("its column `tool` names over 64 tools. Rename the column.", table.path)
    return {str(name) or tool: np.flatnonzero(index == i) for i, name in enumerate(names)}


def _filled(channels: dict[str, Array]) -> dict[str, Array]:
    """Without the channels that are empty for this tool, unless all are."""
    return {name: v for name, v in channels.items() if not np.isnan(v).all()} or channels
