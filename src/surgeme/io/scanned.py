"""The rows of a large table, left as bytes and read by compiled code."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io import scan
from surgeme.io.rows import Columns, Groups, Parsed, distinct, split_cells
from surgeme.io.scan import PADDING
from surgeme.io.text import checked_size, decode, read_text

MAX_LINES = 50_000_000
_CELLS_A_TASK = 1_000_000


class Lines:
    """A text's bytes, and where each line ends. `ends[0]` stands before the first line."""

    def __init__(self, path: Path) -> None:
        text = _padded(path)
        text[-PADDING:] = ord("\n")
        self.text, self.closed = text, len(text) > PADDING and text[-PADDING - 1] in b"\r\n"
        count, ends = 0, np.empty(0, dtype=np.int64)
        while count == len(ends):
            if count > MAX_LINES:
                raise InputError(f"is over the limit of {MAX_LINES:,} lines. Split it.", path)
            room = min(max(8 * count, len(text) // 16 + PADDING), MAX_LINES + PADDING)
            ends = np.empty(room, dtype=np.int64)
            ends[0] = -1
            count, self.longest, self.quotes_pair = scan.line_ends(text, ends)
        self.ends = ends[:count]

    def between(self, first: int, last: int) -> bytes:
        """Lines by number, from 1, without the last line end."""
        last = min(last, len(self.ends) - 1)
        return self.text[self.ends[first - 1] + 1 : self.ends[last]].tobytes()


def _padded(path: Path) -> Array:
    size = checked_size(path)
    with path.open("rb") as file:
        top = file.read(4096)
        if b"\0" in top or b"\r" in top.replace(b"\r\n", b"")[:-1]:  # UTF-16, or old line ends
            return np.frombuffer(bytearray(read_text(path).encode() + bytes(PADDING)), np.uint8)
        text = np.empty(size + PADDING, dtype=np.uint8)
        file.seek(0)
        return text[: file.readinto(text[:size].data) + PADDING]


class ScannedRows:
    """From line `first` on, less repeats of the header. Left to right is the quickest order."""

    def __init__(
        self, lines: Lines, first: int, separator: str, headings: Sequence[bytes] = ()
    ) -> None:
        self._lines, self.separator, self._mark = lines, separator, ord(separator)
        repeats = b"".join(h.removeprefix(BOM_UTF8).rstrip(b"\r") + b"\n" for h in headings)
        ends, skipped = lines.ends[first - 1 :], np.frombuffer(repeats, np.uint8)
        self._starts = scan.filled_rows(lines.text, ends, self._mark, skipped)
        self._longer: dict[int, int | None] = {}
        self.width = 0  # if known, a pass over the rows finds longer ones at no cost

    def __len__(self) -> int:
        return len(self._starts)

    def line(self, row: int) -> int:
        return int(self._lines.ends.searchsorted(self._starts[row]))

    def cells(self, row: int) -> list[str]:
        line = self.line(row)
        return split_cells(_text(self._lines.between(line, line)), self.separator)

    def words(self, columns: Columns, rows: Array | None = None) -> tuple[list[str], Array]:
        places = self._seek(columns) if rows is None else self._seek(columns)[rows]
        changed, starts, ends = scan.changes(self._lines.text, places, self._mark).T
        view = self._lines.text.data
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        cells, codes = distinct(view[start:end].tobytes() for start, end in spans)
        words, merged = distinct(map(self._word, cells))
        return words, merged[codes].repeat(np.diff(changed, append=len(places)))

    def parse(
        self, first: Columns, groups: Groups, point: str, order: Literal["C", "F"] = "C"
    ) -> Parsed | None:
        if isinstance(first, np.ndarray):
            places, width = self._seek(first), 0
        else:
            places, width = self._starts, self.width
            groups = [[first + column for column in group] for group in groups]
        columns = [column for group in groups for column in group]
        if len(set(columns)) < len(columns):
            return None
        values = np.empty(len(self) * len(columns))
        slots = np.zeros((max(width, max(columns, default=0) + 1), 2), dtype=np.int64)
        blocks, at = [], 0
        for group in groups:
            block = values[at : at + len(self) * len(group)].reshape(len(self), -1, order=order)
            down, across = (stride // block.itemsize for stride in block.strides)
            slots[list(group)] = [(at + i * across, down) for i in range(len(group))]
            blocks.append(block)
            at += block.size
        odd, longer = self._numbers(places, slots, values, ord(point))
        if places is self._starts:
            self._longer[len(slots)] = longer
        return Parsed(blocks, odd)

    def _numbers(
        self, places: Array, slots: Array, values: Array, point: int
    ) -> tuple[bool, int | None]:
        """Whether a cell is odd, and the first longer row. Threads share out a long table."""
        size = max(1, _CELLS_A_TASK // len(slots))

        def part(first: int) -> tuple[int, int | None]:
            own = slots + first * slots[:, 1:] * [1, 0]
            rows = places[first : first + size]
            odd, longer = scan.numbers(self._lines.text, rows, own, values, self._mark, point)
            return odd, first + longer if longer >= 0 else None

        if len(places) <= size:
            parts = [part(0)]
        else:
            with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
                parts = list(pool.map(part, range(0, len(places), size)))
        longer = (row for _, row in parts if row is not None)
        return any(odd for odd, _ in parts), next(longer, None)

    def longer_than(self, width: int) -> int | None:
        if width not in self._longer:
            self.width = width
            self.parse(0, [], ".")
        return self._longer[width]

    def drop_last(self) -> None:
        self._starts = self._starts[:-1]

    @cached_property
    def _last(self) -> Array:
        return np.zeros((len(self), 2), dtype=np.int64)

    def _seek(self, columns: Columns) -> Array:
        each = columns if isinstance(columns, np.ndarray) else np.full(len(self), columns)
        return scan.seek(self._lines.text, self._starts, self._last, each, self._mark)

    def _word(self, cell: bytes) -> str:
        text = _text(cell).strip()
        return split_cells(text, self.separator)[0] if '"' in text else text


def _text(raw: bytes) -> str:
    text = raw.decode() if raw.isascii() else decode(raw) or raw.decode(errors="replace")
    return text.replace("\0", "").replace("\r", " ").replace("\n", " ")
