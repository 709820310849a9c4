"""A workbook's sheet as text."""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from surgeme.core.errors import InputError, suggest
from surgeme.io.text import MAX_TEXT_BYTES

MAX_CELLS = 20_000_000  # from A1 to the farthest cell, since the sheet is held as a full grid

Sheet = list[list[str]]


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


def workbook_text(path: Path, sheet: str | None, fits: Callable[[Sheet], bool]) -> str:
    """The named sheet, or the only one that holds such a table, as tab-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_vast(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}", path)
        sheets = {}
        for name in [sheet] if sheet else book.sheet_names:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
            if rows := page.to_python(skip_empty_area=False):
                sheets[name] = [list(map(_cell_text, row)) for row in rows]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"is a damaged workbook ({error}). Save it again.", path) from None
    fitting = [name for name, rows in sheets.items() if fits(rows)]
    if len(fitting) > 1:
        raise InputError(
            f"has several sheets that could be meant ({', '.join(fitting)}). "
            "Keep one, or name it with the setting `sheet`.",
            path,
        )
    chosen = sheets[fitting[0]] if fitting else next(iter(sheets.values()), [])
    return "".join("\t".join(row) + "\n" for row in chosen)


def _refuse_vast(path: Path) -> None:
    """One stray cell in a far corner would take all memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as file:
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
            if stated and _area(stated) <= MAX_CELLS:
                continue
            # The stated size also counts empty cells that only have a style.
            filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]', archive.read(name))
            if filled and _area(filled) > MAX_CELLS:
                raise InputError(
                    f"has a sheet that spans over the limit of {MAX_CELLS:,} cells. Delete stray "
                    "cells far from the table, or save it as CSV.",
                    path,
                )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
    return int(width * max(int(row) for _, row in cells))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    text = " ".join(str(value).split())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
