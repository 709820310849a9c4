"""NDI Polaris, Vega and Aurora: exports of NDI Track, and logs of the Combined API's sample.

A row holds a block of cells for each tool. A block ends with as many markers as were seen, so
later blocks move from row to row.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.types import Array
from surgeme.io.devices.clocks import given_rate, ordered_stream, unwrapped
from surgeme.io.rows import ABSENT
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table
from surgeme.signals import rotations

_STATES = ("state", "transformstatus")
_PORT = re.compile(r"port[\s:]*(?:0x([0-9a-f]{1,4})|(\d{1,5}))", re.IGNORECASE)
_STRAYS = 65535  # the port under which the API lists markers that belong to no tool
_MAX_TOOLS = 64
_POLARIS, _AURORA = 60.0, 320.0  # counts a second


class _Block(NamedTuple):
    """One tool's share of some rows."""

    rows: Array
    frame: Array
    stamp: Array
    position: Array
    orientation: Array


def recognise(path: Path, head: str) -> bool:
    text = head.casefold()
    header = r"frame.{0,99}(state|transformstatus)\W+(q0|rz)\b.{0,60}\btx\b"
    return bool(re.search(header, text) and _PORT.search(text))


def read(path: Path, source: Source) -> Recording:
    log = read_table(path, having({"frame"}, _STATES, {"tx"}), sheet=source.sheet, ragged=True)
    parts, lost = defaultdict(list), Counter[str]()
    for port, block in _blocks(log, lost):
        parts[port].append(block)
    if not parts:
        raise InputError("lists no tool. Check that one was loaded and enabled.", path)
    tools = {port: _joined(blocks) for port, blocks in sorted(parts.items())}
    times = _stamps(tools) or _counted(log, tools, source)
    streams = {
        f"port_{port}": ordered_stream(
            times[port],
            {"position": block.position, "orientation": block.orientation},
            {"position": "mm"},
            lambda i, message, rows=block.rows: log.error(rows[i], message),  # type: ignore[misc]
        )
        for port, block in tools.items()
    }
    if lost:
        reasons = ", ".join(f"{state} ({count})" for state, count in lost.most_common(5))
        log.notes.append(f"Poses that the tracker did not vouch for are gaps: {reasons}.")
    return Recording(streams, notes=tuple(log.notes))


def _blocks(log: Table, lost: Counter[str]) -> Iterator[tuple[int, _Block]]:
    """Each port's poses, a block at a time. `lost` counts the states that are not poses."""
    frame = log.run("frame")
    handle = log.find("porthandle")
    port = frame - 1 if handle is None else handle
    markers = log.find("markers")
    state = log.find(*_STATES) or 0
    above = any(_is_pose(row).any() for row in log.preamble if row)
    if above or not 0 <= port < state > frame or (markers or state) < state:
        raise InputError("its first header is not as NDI writes it. Export it again.", log.path)
    headed = [i - frame for i, key in enumerate(log.keys) if key == "frame"]
    shift = np.zeros(len(log), dtype=int)
    ports = _ports(log, shift + port)
    states, codes = log.words(state)
    ports[np.array([word.casefold() in _STATES for word in states])[codes]] = -1
    if len(odd := np.flatnonzero((ports < 0) & _is_pose(states)[codes])):
        raise log.error(odd[0], "the row names no port. Correct it or remove it.")
    for number in range(1, _MAX_TOOLS + 1):
        here = (ports >= 0) & (ports != _STRAYS)
        block = _block(log, shift, here, lost)
        for found in np.flatnonzero(np.bincount(ports[here])).tolist():
            own = ports == found
            yield found, block if own.all() else _Block._make(part[own] for part in block)
        expected = shift + (headed[1] if len(headed) > 1 else len(log.keys))
        if markers is not None:
            count = log.block(np.where(ports >= 0, shift + markers, ABSENT))[:, 0]
            cells = 4 * np.clip(np.nan_to_num(count), 0, 1000).astype(int)
            expected = shift + markers + 2 - frame + cells
        goes_on, before, shift = ports >= 0, shift, expected
        ports = _ports(log, np.where(goes_on, shift + port, ABSENT))
        if number < len(headed) and (padded := goes_on & (ports < 0)).any():
            shift = np.where(padded & (before < headed[number]), headed[number], shift)
            ports = _ports(log, np.where(goes_on, shift + port, ABSENT))
        if (ports < 0).all():
            return


def _ports(log: Table, columns: Array) -> Array:
    """Each row's port number, or -1."""
    words, codes = log.words(columns)
    matches = map(_PORT.match, words)
    return np.array([-1 if not m else int(m[1], 16) if m[1] else int(m[2]) for m in matches])[codes]


def _is_pose(states: list[str]) -> Array:
    return np.array([state.casefold() in ("ok", "enabled") for state in states])


def _block(log: Table, shift: Array, here: Array, lost: Counter[str]) -> _Block:
    def numbers(column: int, count: int = 1, rows: Array = here) -> Array:
        return log.block(np.where(rows, shift + column, ABSENT), count)

    frame, stamp = numbers(log.run("frame"))[:, 0], np.zeros(len(log))
    if (column := log.find("time")) is not None:
        stamp = numbers(column)[:, 0]
    elif (column := log.find("timespec")) is not None:
        stamp = numbers(column, 2) @ [1, 1e-9]
    states, codes = log.words(np.where(here, shift + (log.find(*_STATES) or 0), ABSENT))
    good = _is_pose(states)[codes]
    counts = np.bincount(codes[here & ~good], minlength=len(states))
    lost.update({s or "no state": int(n) for s, n in zip(states, counts, strict=True) if n})
    if "q0" in log.keys:
        pose = numbers(log.run("q0", "qx", "qy", "qz", "tx", "ty", "tz"), 7, good)
        orientation = pose[:, :4]
    else:
        pose = numbers(log.run("rz", "ry", "rx", "tx", "ty", "tz"), 6, good)
        orientation = _from_euler(pose[:, :3])
    return _Block(np.arange(len(log)), frame, stamp, pose[:, -3:], orientation)


def _from_euler(degrees: Array) -> Array:
    """NDI's angles stand for the product Rz · Ry · Rx."""
    angles = np.radians(np.where(np.abs(degrees) <= 360, degrees, np.nan))
    z, y, x = (rotations.from_rotation_vector(angles[:, [i]] * np.eye(3)[2 - i]) for i in range(3))
    return rotations.multiply(rotations.multiply(z, y), x)


def _joined(blocks: list[_Block]) -> _Block:
    """A tool that changes its place in the row, as one that is reported only when it is new."""
    if len(blocks) == 1:
        return blocks[0]
    order = np.argsort(np.concatenate([block.rows for block in blocks]), kind="stable")
    return _Block._make(np.concatenate(parts)[order] for parts in zip(*blocks, strict=True))


def _known(values: Array, block: _Block) -> Array:
    """Without the zeros that stand for a missing tool's frame or time."""
    blank = (values == 0) & np.isnan(block.position[:, 0])
    blank[0] &= np.any(values[1:2] > 1000)
    return np.where(blank, np.nan, values) if values[~blank].any() else values


def _stamps(tools: dict[int, _Block]) -> dict[int, Array] | None:
    """The tracker's own times, unless it has none, or a spreadsheet has rounded them away."""
    longest = max(tools.values(), key=lambda block: np.count_nonzero(block.stamp > 0))
    ticks, frames = (np.count_nonzero(np.diff(x) > 0) for x in (longest.stamp, longest.frame))
    if not ticks or ticks < 0.5 * frames:
        return None
    return {port: _known(block.stamp, block) for port, block in tools.items()}


def _counted(log: Table, tools: dict[int, _Block], source: Source) -> dict[int, Array]:
    """Seconds from the first frame. The counter's steps tell which tracker wrote it."""
    frames = {
        port: unwrapped(_known(block.frame, block), log.path) for port, block in tools.items()
    }
    steps = np.concatenate([np.diff(counts) for counts in frames.values()])
    steps = steps[steps > 0]
    first = np.fmin.reduce(np.concatenate(list(frames.values())))
    rate = _counter_rate(log, steps, source) if len(steps) else _POLARIS
    return {port: (counts - first) / rate for port, counts in frames.items()}


def _counter_rate(log: Table, steps: Array, source: Source) -> float:
    steps = steps[:: 1 + len(steps) // 2000]
    eights, threes = np.mean(steps % 8 == 0) > 0.9, np.mean(steps % 3 == 0) > 0.9
    magnetic = any("channel:" in cell.casefold() for cell in log.rows.cells(0))
    aurora, polaris = eights and (magnetic or not threes), not eights and not magnetic
    if source.rate is not None or not (aurora or polaris):
        rate = given_rate(source, log.path, "has no times, and its frames fit no known tracker")
        return rate * float(np.median(steps))
    name, rate = ("an Aurora", _AURORA) if aurora else ("a Polaris", _POLARIS)
    log.notes.append(
        f"The NDI file has no times. Its frames step like those of {name}, {rate:g} counts a "
        "second; for another tracker, give the rate."
    )
    return rate
