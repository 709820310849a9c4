"""Finding the table in a CSV, TSV or workbook: its separator, its header and its rows."""

import csv
import re
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.types import PathArg
from surgeme.io.cells import MISSING, looks_numeric
from surgeme.io.table import Table, split_line, split_name
from surgeme.io.text import MAX_TEXT_BYTES, read_text

MAX_COLUMNS = 2000
MAX_CELLS = 200_000_000
_HEADER_WITHIN = 200  # rows
_SEPARATORS = "\t;,| "

IsHeader = Callable[[list[str]], bool]


def having(*groups: Collection[str]) -> IsHeader:
    """A test for the header: a row with a name from each of these groups of keys."""

    def is_header(row: list[str]) -> bool:
        keys = {split_name(cell)[0] for cell in row}
        return all(keys.intersection(group) for group in groups)

    return is_header


def read_table(
    path: PathArg,
    is_header: IsHeader | None = None,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    ragged: bool = False,
) -> Table:
    """The table under the first row that `is_header` accepts, or else above the first numbers.

    Titles, empty rows, repeated headers and a cut-off last line are left out, and a row of units
    joins the header. A table of bare numbers has empty headings. `separator=" "` stands for any
    run of spaces. With `ragged`, rows may be longer than the header, which is padded to fit.
    """
    path = Path(path)
    if is_workbook(path):
        text, separator = _workbook_text(path, sheet, is_header), "\t"
    else:
        text = read_text(path)
    try:
        return _table(path, text, is_header, separator, ragged)
    except csv.Error as error:
        raise InputError(f"is not a table ({error}). Save it as CSV.", path) from None


def _table(
    path: Path, text: str, is_header: IsHeader | None, separator: str | None, ragged: bool
) -> Table:
    lines, numbers = _records(path, text)
    top = lines[:_HEADER_WITHIN]
    separator, at = _find_header(top, is_header, separator or _SEPARATORS)
    if separator == " ":
        lines = [re.sub(r"\s+", " ", line.strip()) for line in lines]
    rows = _rows(top, separator)
    header, first = (rows[at], at + 1) if at >= 0 else ([""] * len(rows[-at - 1]), -at - 1)
    if first + 1 < len(rows) and _is_units(rows[first], rows[first + 1]):
        units = [unit.strip("()[] ") for unit in rows[first]] + [""] * len(header)
        header = [
            h if u.lower() in MISSING or split_name(h)[1] == u else f"{h} ({u})"
            for h, u in zip(header, units, strict=False)
        ]
        first += 1
    repeats = {lines[at], lines[first - 1]} if at >= 0 else set()
    keep = [i for i in range(first, len(lines)) if lines[i] not in repeats]
    if not keep:
        raise InputError("has a header but no rows. Export it again.", path)
    body = [lines[i] for i in keep]
    if ragged:
        header = header + [""] * (max(line.count(separator) for line in body) + 1 - len(header))
    if len(header) > MAX_COLUMNS or len(header) * len(body) > MAX_CELLS:
        raise InputError(
            f"is over the limit of {MAX_COLUMNS} columns or {MAX_CELLS:,} cells. Split it.", path
        )
    preamble = rows[: at if at >= 0 else first]
    table = Table(path, header, preamble, body, np.asarray(numbers)[keep], separator, ragged)
    if not text.endswith("\n") and _is_cut_off(body, separator):
        table.notes.append(f"The last line of {path.name} is cut off, and was left out.")
        table.lines, table.line_numbers = body[:-1], table.line_numbers[:-1]
    return table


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
    kept = [i for i, line in enumerate(lines) if line.strip(' \t,;|"') and line[:3] != "```"]
    if not kept:
        raise InputError("is empty. Export or copy it again.", path)
    return [lines[i] for i in kept], [i + 1 for i in kept]


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [line.split() for line in lines]
    return [[cell.strip() for cell in row] for row in split_line(lines, separator)]


def _find_header(top: list[str], is_header: IsHeader | None, separators: str) -> tuple[str, int]:
    """The separator and the header's row; with no header, -1 less the first row of numbers."""
    split = {separator: _rows(top, separator) for separator in separators}
    for separator, rows in split.items():
        for at, row in enumerate(rows):
            if is_header and len(row) > 1 and is_header(row):
                return separator, at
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
    """Words that stand only above numbers."""
    words = [i for i, cell in enumerate(row) if cell.strip("()[] ").lower() not in MISSING]
    return bool(words) and all(
        not looks_numeric(row[i])
        and i < len(below)
        and (looks_numeric(below[i]) or below[i].lower() in MISSING)
        for i in words
    )


def _is_cut_off(body: list[str], separator: str) -> bool:
    """Whether a log's last row has fewer cells, or fewer decimals, than the rows before it."""
    *before, last = _rows(body[-11:], separator)
    if len(before) < 3 or not all(map(_is_numbers, before)):
        return False
    if len(last) < min(map(len, before)):
        return True
    *usual, found = (len(re.sub(r"^[^.,]*", "", row[-1])) for row in (*before, last))
    return len(before) == 10 and found < min(usual) and (found <= 1 or len(set(usual)) == 1)


def is_workbook(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return path.suffix.lower() == ".xls" and path.is_file()
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > MAX_TEXT_BYTES:
                raise InputError("unpacks to over 1 GiB. Save it as CSV.", path)
            return not {"xl/workbook.xml", "content.xml"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return False


def _workbook_text(path: Path, sheet: str | None, is_header: IsHeader | None) -> str:
    """The named sheet, or the only one that holds such a table, as tab-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}", path)
        sheets = {}
        for name in [sheet] if sheet else book.sheet_names:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
            if rows := page.to_python(skip_empty_area=False):
                sheets[name] = [list(map(_cell_text, row)) for row in rows]
    except CalamineError as error:
        raise InputError(f"is a damaged workbook ({error}). Save it again.", path) from None
    test = is_header or _is_numbers
    fitting = [name for name, rows in sheets.items() if any(map(test, rows[:_HEADER_WITHIN]))]
    if len(fitting) > 1:
        raise InputError(
            f"has several sheets that could be meant ({', '.join(fitting)}). "
            "Keep one, or name it with the setting `sheet`.",
            path,
        )
    chosen = sheets[fitting[0]] if fitting else next(iter(sheets.values()), [])
    return "".join("\t".join(row) + "\n" for row in chosen)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    text = " ".join(str(value).split())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
