"""Finding the table in a CSV, TSV or workbook: its separator, its header and its rows."""

import csv
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg
from surgeme.io.cells import MISSING, BadCell, is_number, looks_numeric, to_numbers
from surgeme.io.rows import Rows, TextRows, split_cells
from surgeme.io.table import Table, split_name
from surgeme.io.text import NOT_TEXT, checked_size, decode, read_text
from surgeme.io.workbooks import is_workbook, workbook_text

MAX_COLUMNS = 2000
MAX_CELLS = 200_000_000
COMPILE_FROM = 5_000_000  # bytes read by one process; until then Numba costs more than it saves
SMALL = 50_000  # bytes; such a file is never worth it
CUT_OFF = "The last line of {} is cut off, and was left out."
_HEADER_WITHIN = 200  # rows
_LONGEST_LINE = 100_000
_SEPARATORS = "\t;,| "
_BLANK = ' \t,;|"'
_bytes_read = 0

IsHeader = Callable[[list[str]], bool]


class _Top(NamedTuple):
    separator: str
    header: list[str]
    preamble: list[list[str]]
    at: int  # the header's row, negative if there is none
    first: int  # the first row under it


def having(*groups: Collection[str]) -> IsHeader:
    """A test for the header: a row with a name from each of these groups of keys."""

    def is_header(row: list[str]) -> bool:
        keys = {split_name(cell)[0] for cell in row if cell.strip("0123456789+-.,;e \t")}
        return all(keys.intersection(group) for group in groups)

    return is_header


def read_table(
    path: PathArg,
    is_header: IsHeader | None = None,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    ragged: bool = False,
    typed: bool = False,
) -> Table:
    """The table under the first row that `is_header` accepts, or else above the first numbers.

    Titles, empty rows, repeated headers and a cut-off last line are left out, and a row of units
    joins the header. A table of bare numbers has empty headings. `separator=" "` stands for any
    run of spaces. With `ragged`, rows may be longer than the header.
    A `typed` table is no log, so its last row is kept however short it is.
    """
    path, text = Path(path), None
    if is_workbook(path):
        test, separator = is_header or _is_numbers, "\t"
        text = workbook_text(path, sheet, lambda rows: any(map(test, rows[:_HEADER_WITHIN])))
    try:
        found = None
        if text is None and _worth_compiling(checked_size(path)):
            found = _scanned(path, is_header, separator, ragged)
        top, rows, closed = found or _as_text(
            path, read_text(path) if text is None else text, is_header, separator
        )
        if not len(rows):
            raise InputError("has a header but no rows. Export it again.", path)
        if len(top.header) > MAX_COLUMNS or len(top.header) * len(rows) > MAX_CELLS:
            raise InputError(
                f"is over the limit of {MAX_COLUMNS} columns or {MAX_CELLS:,} cells. Split it.",
                path,
            )
        table = Table(path, top.header, top.preamble, rows, ragged)
        if not (closed or typed) and is_cut_off(
            [rows.cells(row) for row in range(len(rows))[-11:]]
        ):
            table.notes.append(CUT_OFF.format(path.name))
            rows.drop_last()
    except csv.Error as error:
        raise InputError(f"is not a table ({error}). Save it as CSV.", path) from None
    return table


def _worth_compiling(size: int) -> bool:
    """Both ways give the same numbers, so a study's later files may take the quicker one."""
    global _bytes_read
    _bytes_read += size * (size >= SMALL)
    return size >= SMALL and _bytes_read >= COMPILE_FROM


def _as_text(
    path: Path, text: str, is_header: IsHeader | None, separator: str | None
) -> tuple[_Top, Rows, bool]:
    """The top, the rows, and whether the last of them has its line end."""
    lines, numbers = _records(path, text)
    _refuse_long_line(path, max(map(len, lines)))
    top = _top(lines[:_HEADER_WITHIN], is_header, separator)
    repeats = {lines[top.at], lines[top.first - 1]} if top.at >= 0 else set()
    keep = [i for i in range(top.first, len(lines)) if lines[i] not in repeats]
    rows = TextRows([lines[i] for i in keep], [numbers[i] for i in keep], top.separator)
    return top, rows, text.endswith("\n")


def _scanned(
    path: Path, is_header: IsHeader | None, separator: str | None, ragged: bool
) -> tuple[_Top, Rows, bool] | None:
    """As `_as_text`, or None for the rare layouts that only it can follow."""
    from surgeme.io.scanned import Lines, ScannedRows

    whole = Lines(path)
    _refuse_long_line(path, whole.longest)
    raw = whole.between(1, _HEADER_WITHIN)
    if (text := decode(raw + b"\n")) is None:
        raise InputError(NOT_TEXT, path)
    if not whole.quotes_pair or text.count("\n") != raw.count(b"\n") + 1 or "```" in text:
        return None
    if not text.strip(_BLANK + "\n"):
        return None
    lines, numbers = _records(path, text)
    top = _top(lines, is_header, separator)
    if top.first >= len(lines) or (top.separator == " " and "\t" in text):
        return None
    headings = [whole.between(n, n) for n in numbers[top.at : top.first] if top.at >= 0]
    rows = ScannedRows(whole, numbers[top.first], top.separator, headings)
    rows.width = 0 if ragged else len(top.header)
    return top, rows, whole.closed


def _refuse_long_line(path: Path, longest: int) -> None:
    if longest > _LONGEST_LINE:
        raise InputError(
            f"has a line over the limit of {_LONGEST_LINE:,} characters. Save it as CSV, with a "
            f"row for each sample and at most {MAX_COLUMNS} columns.",
            path,
        )


def _top(lines: list[str], is_header: IsHeader | None, separator: str | None) -> _Top:
    separator, at = _find_header(lines, is_header, separator or _SEPARATORS)
    rows = [_headings(line, separator) for line in lines[: abs(at) + 3]]
    header, first = (rows[at], at + 1) if at >= 0 else ([""] * len(rows[-at - 1]), -at - 1)
    if first + 1 < len(rows) and _is_units(rows[first], rows[first + 1]):
        units = [unit.strip("()[] ") for unit in rows[first]] + [""] * len(header)
        header = [
            h if u.lower() in MISSING or split_name(h)[1] == u else f"{h} ({u})"
            for h, u in zip(header, units, strict=False)
        ]
        first += 1
    return _Top(separator, header, rows[: at if at >= 0 else first], at, first)


def _records(path: Path, text: str) -> tuple[list[str], list[int]]:
    """The rows that hold something, with their line numbers. A quoted cell may span lines."""
    lines = text.split("\n")
    if '"' in text:
        opened = None
        for i, line in enumerate(lines):
            odd = line.count('"') % 2
            if opened is not None:
                lines[opened], lines[i] = f"{lines[opened]} {line}", ""
                opened = None if odd else opened
            elif odd and re.search(r'(^|[,;\t|]) *"[^"]*(""[^"]*)*$', line):
                opened = i
            if opened is not None and (i - opened > 100 or i == len(lines) - 1):
                raise InputError("a quotation mark is never closed. Remove it.", path, opened + 1)
    kept = [i for i, line in enumerate(lines) if line.strip(_BLANK) and line[:3] != "```"]
    if not kept:
        raise InputError("is empty. Export or copy it again.", path)
    return [lines[i] for i in kept], [i + 1 for i in kept]


def _headings(line: str, separator: str) -> list[str]:
    """A row's cells. Where spaces part them, a unit in brackets stays with its name."""
    if separator == " " and '"' not in line:
        return re.findall(r"[(\[]\S*|\S+(?:\s+[(\[]\S*[)\]])?", line)
    return split_cells(line, separator)


def _find_header(top: list[str], is_header: IsHeader | None, separators: str) -> tuple[str, int]:
    """The separator and the header's row; with no header, -1 less the first row of numbers."""
    for separator in separators if is_header else "":
        for at, line in enumerate(top):
            row = _headings(line, separator) if separator in line or separator == " " else []
            if is_header and len(row) > 1 and is_header(row):
                return separator, at
    split = {separator: [_headings(line, separator) for line in top] for separator in separators}
    for separator, rows in split.items():
        for at, row in enumerate(rows):
            if _is_numbers(row) and all(map(_is_numbers, rows[at + 1 : at + 3])):
                above = at - 1 - (at > 1 and _is_bracketed(rows[at - 1]))
                titled = above >= 0 and len(rows[above]) >= len(row) - (not row[-1])
                return separator, above if titled else -1 - at
    return max(split, key=lambda s: len(split[s][0]) if s != " " else 0), 0


def _is_numbers(row: list[str]) -> bool:
    numeric = sum(map(looks_numeric, row))
    absent = sum(cell.lower() in MISSING for cell in row)
    return len(row) > 1 and numeric > 0 and 2 * (numeric + absent) > len(row)


def _is_bracketed(row: list[str]) -> bool:
    return all(not cell or split_name(f"a {cell}")[1] for cell in row)


def _is_units(row: list[str], below: list[str]) -> bool:
    """Words that stand only above numbers, or dashes for columns that have no unit."""
    if {cell.strip("()[] ") for cell in row} in ({"-"}, {"-", ""}):
        return True
    words = [i for i, cell in enumerate(row) if cell.strip("()[] ").lower() not in MISSING]
    return bool(words) and all(
        not looks_numeric(row[i])
        and i < len(below)
        and (looks_numeric(below[i]) or below[i].lower() in MISSING)
        for i in words
    )


def is_cut_off(rows: list[list[str]]) -> bool:
    """Whether the last of a log's rows has lost cells, or digits, that those before it have."""
    *before, last = rows
    if len(before) < 3 or not all(sum(map(looks_numeric, row)) > 1 for row in before):
        return False
    if len(last) < min(map(len, before)):
        return True
    ends = [row[-1] for row in rows]
    if len(before) < 10 or len(ends[-1]) >= len(ends[-2]) or not all(map(is_number, ends[:-1])):
        return False
    *usual, found = (len(re.sub(r"^[^.,]*", "", cell)) for cell in ends)
    if len(set(usual)) == 1 and usual[0]:
        return found < usual[0]
    # Where the decimals vary, a short number is only suspect if it also jumps.
    try:
        steps = np.abs(np.diff(to_numbers([cell.replace(",", ".") for cell in ends])))
    except BadCell:
        return True
    return not steps[-1] <= 3 * steps[:-1].max()
