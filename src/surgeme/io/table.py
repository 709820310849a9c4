"""A table's columns, found by name and read as numbers, times or text."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.core.units import is_unit
from surgeme.io import cells

_BRACKETS = re.compile(r"(.*?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]")
_CHUNK = 20_000


def split_name(heading: str) -> tuple[str, str | None]:
    """A heading as a plain key and its unit: `Left X (mm)` and `left_x_mm` give left_x, mm."""
    name, unit = heading.strip(), None
    if match := _BRACKETS.fullmatch(name):
        name, unit = match.groups()
    words = re.findall(r"[^\W_]+", name.casefold())
    if unit is None and len(words) > 1 and is_unit(words[-1]):
        unit = words.pop()
    return "_".join(words), unit


def split_line(lines: Sequence[str], separator: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@dataclass
class Table:
    """Columns are numbered from 0. `preamble` holds the rows above the header."""

    path: Path
    header: list[str]
    preamble: list[list[str]]
    lines: list[str]
    line_numbers: Array
    separator: str
    ragged: bool = False  # rows may be longer than the header
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def keys(self) -> list[str]:
        return [split_name(heading)[0] for heading in self.header]

    def find(self, *names: str) -> int | None:
        """The first column with one of these names, whatever its case, spacing and unit."""
        keys = (split_name(name)[0] for name in names)
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            found = ", ".join(filter(None, self.header[:30])) or "no header"
            raise InputError(f"has no column '{names[0]}' (found: {found}). Add it.", self.path)
        return column

    def unit(self, column: int) -> str | None:
        return split_name(self.header[column])[1]

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.path, int(self.line_numbers[row]))

    def texts(self, column: int) -> list[str]:
        return [cell.strip() for cell in self._cells[:, column].tolist()]

    def is_numeric(self, column: int) -> bool:
        """Judged by rows spread over the table."""
        filled = [c for c in self._sample[column] if c.strip().lower() not in cells.MISSING]
        return 2 * sum(cells.looks_numeric(c) and ":" not in c for c in filled) >= len(filled)

    def numbers(self, column: int) -> Array:
        """Floats, NaN where a cell is empty or infinite."""
        values = self._plain_numbers.get(column)
        if values is None:
            values = self._parse(column, lambda c: cells.to_numbers(c, comma_file=self.comma_file))
        return np.where(np.isinf(values), np.nan, values)

    def seconds(self, column: int) -> Array:
        """Like `numbers`, but clock times count too. Numbers keep the column's own unit."""
        if self.is_clock(column):
            return self._parse(column, cells.clock_seconds)
        return self.numbers(column)

    def is_clock(self, column: int) -> bool:
        return cells.is_clock(self._sample[column])

    @cached_property
    def comma_file(self) -> bool:
        """Whether commas mark decimals here."""
        found = [cell for column in self._sample for cell in column if "," in cell]
        proof = re.compile(r"[+-]?(0,\d+|[\d. ]+,(\d\d?|\d{4,}))([eE][+-]?\d+)?")
        return any(proof.fullmatch(cell.strip()) for cell in found) or (
            self.separator == ";" and any(map(cells.looks_numeric, found))
        )

    def _parse(self, column: int, parse: Callable[[list[str]], Array]) -> Array:
        try:
            return parse(self._cells[:, column].tolist())
        except cells.BadCell as bad:
            name = self.header[column] or column + 1
            raise self.error(bad.row, f"in column {name}, {bad}") from None

    @cached_property
    def _sample(self) -> list[list[str]]:
        rows = list(split_line(self.lines[:: max(1, len(self) // 64)], self.separator))
        return [[row[c] for row in rows if c < len(row)] for c in range(len(self.header))]

    @cached_property
    def _plain_numbers(self) -> dict[int, Array]:
        """All numeric columns in one pass of NumPy's parser; nothing, if any cell is unusual."""
        mark, width = self.separator, len(self.header)
        columns = [c for c in range(width) if self.is_numeric(c)]
        values = np.empty((len(columns), len(self)))
        for first in range(0, len(self), _CHUNK):
            lines = self.lines[first : first + _CHUNK]
            text = f"{mark}\n".join(lines) + mark
            if '"' in text or (text.count(mark) != width * len(lines) and not self.ragged):
                return {}
            if self.comma_file:
                if "." in text or mark == ",":
                    return {}
                text = text.replace(",", ".")
            text = text.replace(2 * mark, f"{mark}nan{mark}").replace(2 * mark, f"{mark}nan{mark}")
            try:
                values[:, first : first + _CHUNK] = np.loadtxt(
                    text.split("\n"), delimiter=mark, usecols=columns, comments=None, ndmin=2
                ).T
            except ValueError:
                return {}
        return dict(zip(columns, values, strict=True))

    @cached_property
    def _cells(self) -> Array:
        width = len(self.header)
        grid = np.empty((len(self), width), dtype=np.dtypes.StringDType())
        reader = split_line(self.lines, self.separator)
        for first in range(0, len(self), _CHUNK):
            rows = list(islice(reader, _CHUNK))
            for i, row in enumerate(rows):
                if len(row) == width:
                    continue
                if not self.ragged and "".join(row[width:]).strip():
                    raise self.error(
                        first + i,
                        f"has {len(row)} cells under {width} headings. If numbers have decimal "
                        "commas, save the file with semicolons between cells.",
                    )
                rows[i] = row[:width] + [""] * (width - len(row))
            grid[first : first + _CHUNK] = rows
        return grid
