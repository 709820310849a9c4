"""Kinovea's text export of trajectories: a block of `time x y` lines for each."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.core.units import standard
from surgeme.io.cells import BadCell, clock_seconds
from surgeme.io.devices.clocks import given_rate, ordered_stream
from surgeme.io.sheets import CUT_OFF, is_cut_off
from surgeme.io.text import read_text

_TITLE = re.compile(r"#\s*(kinovea trajectory|t\s+x\s+y\s*$)", re.IGNORECASE)

_Block = dict[int, list[str]]  # cells by line number


def recognise(path: Path, head: str) -> bool:
    return bool(re.search(r"(?i)#\s*kinovea trajectory", head))


def read(path: Path, source: Source) -> Recording:
    """Lengths are pixels or whatever the video was calibrated in; the file does not say."""
    streams: dict[str, Stream] = {}
    text, notes = read_text(path), []
    unclosed = text.count("\n") + 1  # the line, if any, that has no line end
    for title, block in _blocks(text, path):
        lines = list(block)

        def error(row: int, message: str, lines: list[int] = lines) -> InputError:
            return InputError(message, path, lines[row])

        rows = list(block.values())
        if lines[-1] == unclosed and is_cut_off(rows[-11:]):
            notes.append(CUT_OFF.format(path.name))
            rows.pop()
        for row, cells in enumerate(rows):
            if len(cells) != len(rows[0]) or len(cells) < 3 or len(cells) % 2 == 0:
                raise error(row, "is not a time followed by x and y. Correct it or remove it.")
        stamps, *axes = zip(*rows, strict=True)
        try:
            time = _seconds(stamps, path, source)
            points = np.column_stack([_numbers(cells) for cells in axes])
        except BadCell as bad:
            raise error(bad.row, str(bad)) from None
        for position in np.split(points, len(axes) // 2, axis=1):
            name, copies = title, 1
            while name in streams:
                name = f"{title}_{(copies := copies + 1)}"
            streams[name] = ordered_stream(time, {"position": position}, {}, error)
    return Recording(streams, notes=tuple(notes))


def _blocks(text: str, path: Path) -> list[tuple[str, _Block]]:
    """Trajectories begin at their names; in early versions, which wrote none, at empty lines."""
    blocks: list[tuple[str, _Block]] = [("trajectory", {})]
    named, title = False, _TITLE.search(text)
    top = text.count("\n", 0, title.start()) if title else 0
    for number, line in enumerate(text.split("\n"), 1):
        line = _unquoted(line)
        if number <= top or _TITLE.match(line):
            continue
        if line.startswith("#") or not (line or named):
            named = bool(line)
            blocks.append((line.lstrip("# ") or "trajectory", {}))
        elif line:
            blocks[-1][1][number] = _cells(line, path, number)
    return [block for block in blocks if block[1]]


def _cells(line: str, path: Path, number: int) -> list[str]:
    """Kinovea parts cells by spaces. Other separators among them were once decimal commas."""
    if re.search(r"\d +[-\d]", line) and re.search(r"\d([\t;] *|, +)\d", line):
        # It cannot be undone: a spreadsheet has turned the 05 of 21,05 into 5.
        raise InputError(
            "was split into cells at its decimal commas. Use the file as Kinovea exported it.",
            path,
            number,
        )
    return line.replace(";", " ").split()


def _unquoted(line: str) -> str:
    """A line without the quotes and the empty cells that a spreadsheet adds."""
    return line.replace('"', "").strip(" \t,;")


def _numbers(cells: tuple[str, ...]) -> Array:
    """Kinovea never groups thousands, and may use both decimal marks in one line."""
    return clock_seconds([cell.replace(",", ".") for cell in cells])


def _seconds(stamps: tuple[str, ...], path: Path, source: Source) -> Array:
    if ":" in stamps[0]:  # the classic timecode has a colon before its fraction too
        return _numbers(tuple(re.sub(r"^(\d+:\d+:\d+):", r"\1.", stamp) for stamp in stamps))
    time = _numbers(stamps)
    step = np.nanmedian(np.diff(time)) if np.isfinite(np.diff(time)).any() else 0
    if "time" in source.units:
        return time * standard("time", source.units["time"])[0]
    if step == 1:
        return time / given_rate(source, path, "counts frames, but has no clock")
    if step > 1:
        raise InputError(
            f"its times step by {step:g}, so they may not be seconds. State their unit under "
            '[motion], as in units = { time = "ms" }.',
            path,
        )
    return time
