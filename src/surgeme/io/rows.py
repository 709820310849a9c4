"""The rows under a table's header, held as lines of text."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from surgeme.core.types import Array

type Columns = int | Array  # one for all rows, or one for each
type Groups = Sequence[Sequence[int]]
ABSENT = -1  # as a column: this row has no such cell


class Parsed(NamedTuple):
    blocks: list[Array]  # rows × columns, for each group
    odd: bool  # some cells are no plain numbers, and stand as infinities


class Rows(Protocol):
    """Rows need not be of one length. A cell that a row lacks is empty."""

    separator: str

    def __len__(self) -> int: ...

    def line(self, row: int) -> int:
        """A row's line number in the file."""

    def cells(self, row: int) -> list[str]: ...

    def words(self, columns: Columns, rows: Array | None = None) -> tuple[list[str], Array]:
        """The different texts in a column, and the index into them of each row, or of `rows`."""

    def parse(self, first: Columns, groups: Groups, point: str) -> Parsed | None:
        """Plain numbers, in columns counted from `first`. None if there is no quick way."""

    def longer_than(self, width: int) -> int | None:
        """The first row with something in a cell past this many."""

    def drop_last(self) -> None: ...


def split_line(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_cells(line: str, separator: str) -> list[str]:
    """`separator=" "` stands for any run of spaces."""
    if separator == " ":
        line = " ".join(line.split())
    cells = next(split_line([line], separator)) if '"' in line else line.split(separator)
    return [cell.strip() for cell in cells]


def distinct[T](items: Iterable[T]) -> tuple[list[T], Array]:
    index: dict[T, int] = {}
    codes = [index.setdefault(item, len(index)) for item in items]
    return list(index), np.array(codes, dtype=int)


class TextRows:
    def __init__(self, lines: list[str], numbers: list[int], separator: str) -> None:
        self._lines = [" ".join(line.split()) for line in lines] if separator == " " else lines
        self._numbers, self.separator = numbers, separator

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, row: int) -> int:
        return self._numbers[row]

    def cells(self, row: int) -> list[str]:
        return split_cells(self._lines[row], self.separator)

    def words(self, columns: Columns, rows: Array | None = None) -> tuple[list[str], Array]:
        each = zip(self._grid, np.broadcast_to(columns, len(self)).tolist(), strict=True)
        texts = [row[column].strip() if 0 <= column < len(row) else "" for row, column in each]
        return distinct(texts if rows is None else [texts[row] for row in rows.tolist()])

    def parse(self, first: Columns, groups: Groups, point: str) -> Parsed | None:
        mark = self.separator
        text = f"{mark}\n".join(self._lines) + mark
        if isinstance(first, np.ndarray) or '"' in text or (point != "." and "." in text):
            return None
        if point == ",":
            text = text.replace(",", ".")
        for _ in range(2):
            text = text.replace(2 * mark, f"{mark}nan{mark}")
        columns = [first + column for group in groups for column in group]
        try:
            values = np.loadtxt(
                text.split("\n"), delimiter=mark, usecols=columns, comments=None, ndmin=2
            )
        except ValueError:
            return None
        blocks = np.split(values, np.cumsum([len(group) for group in groups[:-1]], dtype=int), 1)
        return Parsed([block.copy() for block in blocks], bool(np.isinf(values).any()))

    def longer_than(self, width: int) -> int | None:
        mark = self.separator
        marked = (i for i, x in enumerate(self._lines) if x.rstrip(mark).count(mark) >= width)
        return next((row for row in marked if any(self.cells(row)[width:])), None)

    def drop_last(self) -> None:
        self._lines.pop()

    @cached_property
    def _grid(self) -> list[list[str]]:
        grid = list(split_line(self._lines, self.separator))
        if len(grid) == len(self):
            return grid
        return [self.cells(row) for row in range(len(self))]  # a stray quote joined some lines
