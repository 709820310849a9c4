"""What a person marked in a video: tips and wire shapes, in pixels of the picture."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.scene import Point
from surgeme.core.types import Array, PathArg
from surgeme.io.export import write_csv
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table
from surgeme.io.text import read_text
from surgeme.io.track import statuses
from surgeme.io.workbooks import is_workbook

_HEADER = ("frame", "x", "y")


def read_points(path: PathArg) -> dict[int, Point | None]:
    """Tips by frame, from `frame,x,y`; None where x and y are empty, for a hidden tip.

    Of a track file, only the `manual` rows count.
    """
    table = _table(Path(path))
    if table is None:
        return {}
    frames, places = _frames(table), _places(table, "x", "y")
    rows = np.arange(len(table))
    if table.find("status") is not None:
        rows = rows[statuses(table) == "manual"]
    points: dict[int, Point | None] = {}
    for row in rows.tolist():
        x, y = places[row].tolist()
        point = None if np.isnan(x) else (x, y)
        if points.setdefault(int(frames[row]), point) != point:
            raise table.error(row, f"frame {frames[row]} has two different tips. Keep one.")
    return dict(sorted(points.items()))


def write_points(path: PathArg, points: Mapping[int, Point | None]) -> None:
    write_csv(path, _HEADER, ((n, *(points[n] or (None, None))) for n in sorted(points)))


def read_shapes(path: PathArg) -> dict[int, Array]:
    """Lines of points along the wire, by frame.

    Either a row per point, `frame,x,y`, in order or numbered in a column `point`; or a row per
    frame, `frame,x1,y1,x2,y2,...`.
    """
    table = _table(Path(path))
    if table is None:
        return {}
    frames = _frames(table)
    numbers = sorted((key[1:] for key in table.keys if re.fullmatch(r"x_?\d+", key)), key=_number)
    lines = np.stack([_places(table, f"x{n}", f"y{n}") for n in numbers or [""]], axis=1)
    column = table.find("point")
    order = np.arange(len(table)) if column is None else table.numbers(column)
    rows = np.lexsort((order, frames))
    shapes = {}
    for own in np.split(rows, np.flatnonzero(np.diff(frames[rows])) + 1):
        frame, line = int(frames[own[0]]), lines[own].reshape(-1, 2)
        steps = np.diff(order[own])
        if (steps != 1 if column is None else ~(steps > 0)).any() or (numbers and len(own) > 1):
            raise table.error(
                own[-1],
                f"frame {frame} has several lines, or its points are out of order. Keep one line, "
                "and number its points in a column `point`.",
            )
        line = line[~np.isnan(line[:, 0])]
        if len(np.unique(line, axis=0)) == 1:
            raise table.error(own[0], f"frame {frame} has one point. A shape needs two or more.")
        if len(line):
            shapes[frame] = line
    return shapes


def write_shapes(path: PathArg, shapes: Mapping[int, Array]) -> None:
    rows = ((n, *point) for n in sorted(shapes) for point in np.asarray(shapes[n]).tolist())
    write_csv(path, _HEADER, rows)


def _table(path: Path) -> Table | None:
    """None for a header alone, which is what is left when every mark has been undone."""
    if not is_workbook(path) and re.fullmatch(r"(?i)\W*frame\W+x\W+y\W*", read_text(path)):
        return None
    table = read_table(path, having({"frame"}, {"x", "x0", "x1", "x_0", "x_1"}))
    if table.notes:  # a mark must not be dropped unseen
        raise InputError("its last line seems cut off. Complete it, and end it with Enter.", path)
    return table


def _number(suffix: str) -> int:
    return int(suffix.lstrip("_"))


def _frames(table: Table) -> Array:
    frames = table.numbers(table.require("frame"))
    if len(odd := np.flatnonzero(~((frames >= 0) & (frames < 2**31) & (frames % 1 == 0)))):
        raise table.error(odd[0], "the frame must be a whole number, counted from 0.")
    return frames.astype(int)


def _places(table: Table, *names: str) -> Array:
    columns = [table.require(name) for name in names]
    for column in columns:
        if (table.unit(column) or "px").casefold() not in ("px", "pixel", "pixels"):
            raise InputError(f"{table.header[column]} must be in pixels.", table.path)
    places = np.column_stack([table.numbers(column) for column in columns])
    if len(odd := np.flatnonzero(np.isnan(places).sum(axis=1) == 1)):
        raise table.error(odd[0], f"give both {' and '.join(names)}, or leave both empty.")
    return places
