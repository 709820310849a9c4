"""Numbers and times as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import numpy as np

from surgeme.core.types import Array

MISSING = frozenset({
    "", "-", "--", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "missing",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
    "nan(ind)", "-nan(ind)", "1.#qnan", "-1.#qnan", "1.#ind", "-1.#ind",
})  # fmt: skip
_CLOCK = re.compile(
    r"(\S*\d[-/.]\S*[ T]|\d{8}[ T]|\d+ \w+ \d+,? |[a-z]+ \d+,? \d{4},? )?\s*"
    r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+|:\d{3,})?)\s*([ap]m)?\s*(?:z|utc|([+-]\d\d):?(\d\d))?",
    re.IGNORECASE,
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_SPACED = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


class BadCell(ValueError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number or a clock time, in any spelling."""
    return bool(re.fullmatch(r"[+\-−]?[.,]?\d[\d.,:/ eE+\-TZ]*", cell.strip()))


def is_number(cell: str) -> bool:
    """Whether a cell is a number, and neither a time nor a date."""
    return looks_numeric(cell) and not re.search(r"[:/]|\d-|\.\d\d?\.", cell)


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
    """`m:ss` or `h:mm:ss` as seconds. With dates, they count from the start of the earliest."""
    values, dates = [], []
    minute, start, day = "", 0.0, ""
    for row, cell in enumerate(cells):
        head, _, tail = cell.rpartition(":")
        if head == minute != "" and tail.replace(".", "", 1).isdecimal():
            values.append(start + float(tail))  # most rows are in the minute of the row before
        elif match := _CLOCK.fullmatch(cell.strip()):
            hours = int(match[2] or 0)
            if match[5]:
                hours = hours % 12 + 12 * (match[5].lower() == "pm")
            start, day = 3600.0 * hours + 60 * int(match[3]), match[1] or ""
            if match[6]:
                start -= 3600 * int(match[6]) + 60 * int(match[6][0] + match[7])
            values.append(start + float(re.sub("[,:]", ".", match[4])))
            minute = head if tail == match[4] else ""
        elif re.fullmatch(r"\d{4}-\d\d-\d\d", cell):  # as a workbook gives midnight
            values.append(0.0)
            minute, day = "", cell
        else:
            try:
                values.append(to_numbers([cell])[0])
            except BadCell:
                problem = f"'{cell[:40]}' is not a time. Write seconds or h:mm:ss."
                raise BadCell(row, problem) from None
        dates.append(day)
    return np.array(values, dtype=float) + 86400 * days(dates)


def days(cells: Sequence[str]) -> Array:
    """Dates as days since the earliest. An empty cell has the date of the one above.

    Of day-first and month-first, the reading that puts the dates closest together is taken. A
    recording lasts under a day, so the other could only be refused.
    """
    texts = [text for text in dict.fromkeys(cells) if text]
    if len(texts) < 2:
        return np.zeros(len(cells))
    readings = []
    for order in ((0, 1, 2), (2, 1, 0), (2, 0, 1)):
        with suppress(ValueError, IndexError, OverflowError):
            readings.append([_day(text, order) for text in texts])
    if not readings:
        problem = f"the date changes to '{texts[1][:40]}'. Write dates as 2024-01-31."
        raise BadCell(cells.index(texts[1]), problem)
    counts = min(readings, key=lambda reading: max(reading) - min(reading))
    known, count = dict(zip(texts, counts, strict=True)), counts[0]
    return np.array([count := known.get(cell, count) for cell in cells], float) - min(counts)


def _day(text: str, order: tuple[int, int, int]) -> int:
    """`order` gives the places of the year, the month and the day."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", text.lower())
    parts = re.findall(r"\d+|[a-z]{3,}", text)
    year, month, day = (parts[place] for place in order)
    number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
    return date(int(year) + 2000 * (len(year) == 2), number, int(day)).toordinal()
