"""Numbers and times as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array

MISSING = frozenset({
    "", "-", "--", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "missing",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
})  # fmt: skip
_CLOCK = re.compile(
    r"(?:\S*\d[-/.]\S*[ T]|\d+ \w+ \d+,? )?\s*(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)"
    r"\s*([ap]m)?\s*(?:z|utc|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_SPACED = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


class BadCell(ValueError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number or a clock time, in any spelling."""
    return bool(re.fullmatch(r"[+\-−]?[.,]?\d[\d.,:/ eE+\-TZ]*", cell.strip()))


def to_numbers(cells: Sequence[str], *, comma_file: bool = False) -> Array:
    """A column as floats, NaN where missing. `comma_file`: other columns have decimal commas."""
    if not comma_file:
        try:
            return np.array(cells, dtype=float)
        except ValueError:
            pass
    clean = [_tidy(cell) for cell in cells]
    grouping = _grouping_mark(clean, comma_file)
    values = np.full(len(clean), np.nan)
    for row, cell in enumerate(clean):
        if not cell:
            continue
        try:
            values[row] = float(cell.replace(grouping, "").replace(",", "."))
        except ValueError:
            raise BadCell(
                row, f"'{cells[row][:40]}' is not a number. Correct it, or leave the cell empty."
            ) from None
    return values


def _tidy(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = cell.strip()
    return "" if cell.lower() in MISSING else _SPACED.sub("", cell)


def _grouping_mark(cells: list[str], comma_file: bool) -> str:
    """The mark that separates thousands in this column, if any."""
    marked = {mark: [i for i, cell in enumerate(cells) if mark in cell] for mark in ",."}
    for i in marked[","]:
        if "." in cells[i]:
            return "," if cells[i].index(",") < cells[i].index(".") else "."
    doubtful = [
        mark
        for mark, rows in marked.items()
        if rows and all(_GROUPED[mark].fullmatch(cells[i]) for i in rows)
    ]
    if len(doubtful) == 1 and all(marked.values()):
        return doubtful[0]
    for mark in doubtful:
        native = (mark == ",") == comma_file
        all_marked = len(marked[mark]) == sum(map(bool, cells))
        if not native and not (mark == "." and all_marked):
            row = marked[mark][0]
            raise BadCell(
                row,
                f"the '{mark}' in '{cells[row]}' may mark decimals or thousands. "
                "Save the file without thousands separators.",
            )
    return ""


def is_clock(cells: Sequence[str]) -> bool:
    return any(":" in cell for cell in cells[:100])


def clock_seconds(cells: Sequence[str]) -> Array:
    """`m:ss` or `h:mm:ss` as seconds. A date before it is passed over, however it is spelt."""
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        match = _CLOCK.fullmatch(cell.strip())
        if match:
            hours = int(match[1] or 0)
            if match[4]:
                hours = hours % 12 + 12 * (match[4].lower() == "pm")
            values[row] = 3600 * hours + 60 * int(match[2]) + float(match[3].replace(",", "."))
            continue
        try:
            values[row] = to_numbers([cell])[0]
        except BadCell:
            raise BadCell(row, f"'{cell[:40]}' is not a time. Write seconds or h:mm:ss.") from None
    return values
