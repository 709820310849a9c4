"""A table's columns, found by name and read as numbers, times or text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.core.units import is_unit
from surgeme.io import cells
from surgeme.io.rows import ABSENT, Columns, Groups, Rows

_BRACKETS = re.compile(r"(.*?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]")


def split_name(heading: str) -> tuple[str, str | None]:
    """A heading as a plain key and its unit: `Left X (mm)` and `left_x_mm` give left_x, mm."""
    name, unit = heading.strip(), None
    if name.endswith((")", "]")) and (match := _BRACKETS.fullmatch(name[:200])):
        name, unit = match.groups()
    words = re.findall(r"[^\W_]+", name.casefold())
    if unit is None and len(words) > 1 and is_unit(words[-1]):
        unit = words.pop()
        words = words[:-1] if len(words) > 1 and words[-1] == "in" else words
    return "_".join(words), unit


@dataclass
class Table:
    """Columns are numbered from 0. `preamble` holds the rows above the header."""

    path: Path
    header: list[str]
    preamble: list[list[str]]
    rows: Rows
    ragged: bool = False  # rows may be longer than the header
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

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

    def run(self, *keys: str) -> int:
        """The first place where these columns stand side by side."""
        for first in range(len(self.keys)):
            if tuple(self.keys[first : first + len(keys)]) == keys:
                return first
        raise InputError(f"lacks the columns {', '.join(keys)}. Export it again.", self.path)

    def unit(self, column: int) -> str | None:
        return split_name(self.header[column])[1]

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.path, self.rows.line(int(row)))

    def words(self, columns: Columns) -> tuple[list[str], Array]:
        """The different texts in a column, and each row's index into them."""
        self._check_width()
        return self.rows.words(columns)

    def texts(self, columns: Columns) -> list[str]:
        words, codes = self.words(columns)
        return [words[code] for code in codes.tolist()]

    def is_numeric(self, column: int) -> bool:
        """Judged by rows spread over the table."""
        filled = [c for c in self._sample[column] if c.lower() not in cells.MISSING]
        return 2 * sum(map(cells.is_number, filled)) >= len(filled)

    def numbers(self, column: int) -> Array:
        """Floats, NaN where a cell is empty or infinite."""
        return self.block(column)[:, 0]

    def block(self, first: Columns, count: int = 1) -> Array:
        """Rows × `count` adjacent columns of numbers."""
        return self.blocks([range(count)], first)[0]

    def blocks(self, groups: Groups, first: Columns = 0) -> list[Array]:
        """Rows × columns for each group of columns, in one pass. They count from `first`."""
        # Where commas also part the cells, a decimal comma is in quotes and is no plain number.
        point = "." if not self.comma_file else "," if self.rows.separator != "," else "\x7f"
        parsed = self.rows.parse(first, groups, point)
        self._check_width()
        if parsed and not parsed.odd:
            return parsed.blocks
        blocks = parsed.blocks if parsed else [np.empty((len(self), len(g))) for g in groups]
        for group, block in zip(groups, blocks, strict=True):
            for column, values in zip(group, block.T, strict=True):
                columns: Columns = first + column
                if isinstance(first, np.ndarray):
                    columns = np.where(first == ABSENT, ABSENT, columns)
                if not parsed or not self._only_missing(columns, np.isinf(values)):
                    values[:] = self._parse(
                        columns, lambda texts: cells.to_numbers(texts, comma_file=self.comma_file)
                    )
                values[np.isinf(values)] = np.nan
        return blocks

    def seconds(self, column: int) -> Array:
        """Like `numbers`, but clock times count too. Numbers keep the column's own unit."""
        if self.is_clock(column):
            return self._parse(column, cells.clock_seconds)
        return self.numbers(column)

    def days(self, column: int) -> Array:
        """A column of dates, as days since the earliest."""
        return self._parse(column, cells.days)

    def is_clock(self, column: int) -> bool:
        return cells.is_clock(self._sample[column])

    @cached_property
    def comma_file(self) -> bool:
        """Whether commas mark decimals here."""
        found = [cell for column in self._sample for cell in column if "," in cell]
        proof = re.compile(r"[+-]?(0,\d+|[\d. ]+,(\d\d?|\d{4,}))([eE][+-]?\d+)?")
        return any(proof.fullmatch(cell.strip()) for cell in found) or (
            self.rows.separator == ";" and any(map(cells.looks_numeric, found))
        )

    def _only_missing(self, columns: Columns, odd: Array) -> bool:
        """Whether these cells all say `NA` or the like. Any other is judged with its column."""
        words = self.rows.words(columns, np.flatnonzero(odd))[0] if odd.any() else []
        return all(word.lower() in cells.MISSING for word in words)

    def _parse(self, columns: Columns, parse: Callable[[list[str]], Array]) -> Array:
        try:
            return parse(self.texts(columns))
        except cells.BadCell as bad:
            column = int(np.broadcast_to(columns, len(self))[bad.row])
            name = "".join(self.header[column : column + 1]) or column + 1
            raise self.error(bad.row, f"in column {name}, {bad}") from None

    def _check_width(self) -> None:
        if self._longer is not None:
            raise self.error(
                self._longer,
                f"has {len(self.rows.cells(self._longer))} cells under {len(self.header)} "
                "headings. If numbers have decimal commas, save the file with semicolons between "
                "cells.",
            )

    @cached_property
    def _longer(self) -> int | None:
        return None if self.ragged else self.rows.longer_than(len(self.header))

    @cached_property
    def _sample(self) -> list[list[str]]:
        rows = [self.rows.cells(row) for row in range(0, len(self), max(1, len(self) // 64))]
        return [[row[c] for row in rows if c < len(row)] for c in range(len(self.header))]
