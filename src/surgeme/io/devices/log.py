"""A device's delimited log, whose rows need not line up with its header or with each other.

A large log as the device wrote it is scanned by compiled code. Anything else, such as a file that
a spreadsheet saved again, goes through the general table reader, with the same results.
"""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io.cells import BadCell, to_numbers
from surgeme.io.sheets import IsHeader, read_table
from surgeme.io.table import split_line, split_name
from surgeme.io.text import MAX_TEXT_BYTES

COMPILE_FROM = 1_000_000  # bytes; below this, loading Numba takes longer than it saves
ABSENT = -1  # as a column: this row has no such cell
_TOP = 65536  # bytes in which to find the header

_LINE = re.compile(b".*")

Columns = int | Array  # one for all rows, or one for each


class Log(ABC):
    """`preamble` holds the rows above the header. Reading from left to right is quickest."""

    def __init__(self, path: Path, header: list[str], preamble: list[list[str]]) -> None:
        self.path, self.header, self.preamble = path, header, preamble
        self.keys = [split_name(heading)[0] for heading in header]
        self.notes: list[str] = []
        self.comma_file = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def line(self, row: int) -> int:
        """A row's line number in the file."""

    @abstractmethod
    def cells(self, row: int) -> list[str]: ...

    @abstractmethod
    def words(self, columns: Columns) -> tuple[list[str], Array]:
        """The different texts in a column, and each row's index into them."""

    @abstractmethod
    def numbers(self, columns: Columns, count: int = 1) -> Array:
        """Rows × `count` adjacent columns, NaN where a cell is empty or absent."""

    def find(self, *keys: str) -> int | None:
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def run(self, *keys: str) -> int:
        """The first place where these columns stand side by side."""
        for first in range(len(self.keys)):
            if tuple(self.keys[first : first + len(keys)]) == keys:
                return first
        raise InputError(f"lacks the columns {', '.join(keys)}. Export it again.", self.path)

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.path, self.line(int(row)))

    def _each(self, columns: Columns) -> Array:
        return np.broadcast_to(columns, len(self))

    def _parsed(self, cells: list[str], rows: Sequence[int] | Array) -> Array:
        try:
            values = to_numbers(cells, comma_file=self.comma_file)
        except BadCell as bad:
            raise self.error(rows[bad.row], str(bad)) from None
        return np.where(np.isinf(values), np.nan, values)


def read_log(path: Path, is_header: IsHeader, sheet: str | None = None) -> Log:
    if path.is_file() and COMPILE_FROM <= path.stat().st_size <= MAX_TEXT_BYTES:
        log = _scanned(path, is_header)
        if log is not None:
            return log
    return _Tabled(path, is_header, sheet)


def _distinct(texts: list[str]) -> tuple[list[str], Array]:
    index: dict[str, int] = {}
    codes = [index.setdefault(text.strip(), len(index)) for text in texts]
    return list(index), np.array(codes)


class _Tabled(Log):
    def __init__(self, path: Path, is_header: IsHeader, sheet: str | None) -> None:
        table = read_table(path, is_header, sheet=sheet, ragged=True)
        super().__init__(path, table.header, table.preamble)
        self.notes, self.comma_file = table.notes, table.comma_file
        self._lines = table.line_numbers
        self._rows = [next(split_line([line], table.separator)) for line in table.lines]

    def __len__(self) -> int:
        return len(self._rows)

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def cells(self, row: int) -> list[str]:
        return [cell.strip() for cell in self._rows[row]]

    def words(self, columns: Columns) -> tuple[list[str], Array]:
        return _distinct(self._column(columns, 0))

    def numbers(self, columns: Columns, count: int = 1) -> Array:
        found = ([cell or "nan" for cell in self._column(columns, i)] for i in range(count))
        return np.column_stack([self._parsed(cells, range(len(self))) for cells in found])

    def _column(self, columns: Columns, beyond: int) -> list[str]:
        return [
            row[column + beyond] if 0 <= column < len(row) - beyond else ""
            for row, column in zip(self._rows, self._each(columns).tolist(), strict=True)
        ]


def _scanned(path: Path, is_header: IsHeader) -> Log | None:
    """None unless the top of the file is as a device writes it."""
    raw = np.empty(path.stat().st_size + 1, dtype=np.uint8)
    raw[-1] = ord("\n")
    with path.open("rb") as file:
        file.readinto(raw[:-1].data)
    lines = raw[:_TOP].tobytes().split(b"\n")[:-1]
    texts = [line.decode("utf-8-sig", "replace").rstrip("\r") for line in lines[:50]]
    if any("\r" in text or "\0" in text for text in texts):
        return None
    for mark in "\t,":
        rows = [[cell.strip() for cell in next(split_line([text], mark))] for text in texts]
        at = next((i for i, row in enumerate(rows) if len(row) > 1 and is_header(row)), None)
        if at is None:
            continue
        start = sum(len(line) + 1 for line in lines[: at + 1])
        below = [cell for row in rows[at + 1 :] for cell in row]
        if not below or any("," in cell for cell in below) or "\ufffd" in "".join(texts):
            return None
        if below[0].startswith(("(", "[")):  # a row of units
            return None
        preamble = [row for row in rows[:at] if any(row)]
        log = _Scanned(path, rows[at], preamble, raw, mark)
        log.find_rows(start, lines[at].removeprefix(codecs.BOM_UTF8) + b"\n")
        return log
    return None


class _Scanned(Log):
    def __init__(
        self, path: Path, header: list[str], top: list[list[str]], text: Array, mark: str
    ) -> None:
        from surgeme.io.devices import scan

        super().__init__(path, header, top)
        self._scan, self._text, self._mark = scan, text, ord(mark)
        self._cell = re.compile(b"[^\n%s]*" % mark.encode())

    def find_rows(self, start: int, heading: bytes) -> None:
        """The rows from byte `start` on, but for those that repeat the `heading`."""
        starts = self._scan.find_rows(self._text, start, self._mark)
        repeats = np.arange(len(starts))
        for i, byte in enumerate(heading):
            repeats = repeats[self._text[starts[repeats] + i] == byte]
        self._starts = np.delete(starts, repeats)
        if not len(self._starts):
            raise InputError("has a header but no rows. Export it again.", self.path)
        if self._text[-2] != ord("\n") and self._is_cut_off():
            self._starts = self._starts[:-1]
            self.notes.append(f"The last line of {self.path.name} is cut off, and was left out.")
        self._at, self._columns = self._starts.copy(), np.zeros(len(self), dtype=np.int64)

    def _is_cut_off(self) -> bool:
        """Whether the last row has fewer cells, or a shorter last one, than the ten before it."""
        *before, last = ((len(r), len(r[-1])) for r in map(self.cells, range(len(self))[-11:]))
        return bool(before) and last < min(before)

    def __len__(self) -> int:
        return len(self._starts)

    def line(self, row: int) -> int:
        return int(np.count_nonzero(self._text[: self._starts[row]] == ord("\n"))) + 1

    def cells(self, row: int) -> list[str]:
        line = self._match(_LINE, self._starts[row])
        return [_tidy(cell) for cell in line.split(bytes([self._mark]))]

    def words(self, columns: Columns) -> tuple[list[str], Array]:
        at = self._seek(columns)
        changed = self._scan.changes(self._text, at, self._mark)
        words, codes = _distinct([_tidy(self._match(self._cell, i)) for i in at[changed].tolist()])
        return words, codes[np.cumsum(changed) - 1]

    def numbers(self, columns: Columns, count: int = 1) -> Array:
        columns, at = self._each(columns), self._seek(columns)
        values = np.empty((len(self), count))
        self._scan.numbers(self._text, at, values, self._mark)
        np.copyto(self._at, at, where=columns != ABSENT)
        np.copyto(self._columns, columns + count, where=columns != ABSENT)
        if (odd := np.isinf(values)).any():
            cells = [self.cells(r)[columns[r] + p] for r, p in np.argwhere(odd).tolist()]
            values[odd] = self._parsed(cells, np.nonzero(odd)[0])
        return values

    def _match(self, pattern: re.Pattern[bytes], start: int) -> bytes:
        match = pattern.match(self._text.data, start)
        return match[0] if match else b""

    def _seek(self, columns: Columns) -> Array:
        """Where these cells start. An absent one is the file's last line end."""
        absent = self._each(columns) == ABSENT
        columns = np.where(absent, self._columns, columns)
        if (passed := columns < self._columns).any():
            self._at[passed], self._columns[passed] = self._starts[passed], 0
        self._scan.skip(self._text, self._at, columns - self._columns, self._mark)
        self._columns = columns
        return np.where(absent, len(self._text) - 1, self._at)


def _tidy(cell: bytes) -> str:
    return cell.decode("utf-8", "replace").strip(' "\r')
