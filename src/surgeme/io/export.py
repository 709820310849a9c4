"""Tables and JSON on the way out."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from surgeme.core.segments import Segment, Segments
from surgeme.core.stream import Stream
from surgeme.core.types import Array, PathArg
from surgeme.core.units import UNKNOWN
from surgeme.io.atomic import replacing
from surgeme.io.columns import AXES

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def as_cell(value: Any) -> Any:
    """Missing values empty, and text that a spreadsheet would run behind an apostrophe."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return "" if value is None or value != value else value


def from_cell(text: str) -> str:
    """Undoes `as_cell`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text, 1) else text


def write_csv(path: PathArg, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """For a data frame, pass `frame.columns` and `frame.itertuples(index=False)`."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_cell, header))
        writer.writerows(map(as_cell, row) for row in rows)


def plain(value: Any) -> Any:
    """Built-in types only, with None for whatever is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, PathLike) else value


def to_json(value: Any, indent: int | None = 2) -> str:
    return json.dumps(plain(value), indent=indent, allow_nan=False)


def write_labels(path: PathArg, segments: Segments) -> None:
    header = Segment._fields[: 4 if segments.predicted else 3]
    rows = ((round(s.start, 6), round(s.end, 6), *s[2 : len(header)]) for s in segments)
    write_csv(path, header, rows)


def motion_columns(stream: Stream, prefix: str = "") -> dict[str, Array]:
    """A stream's channels under the headings of a plain table. A wire's shape is left out."""
    columns = {}
    for channel, values in stream.channels.items():
        if values.ndim > 2:
            continue
        values = values.reshape(len(stream), -1)
        width = values.shape[1]
        names = AXES.get(channel) or [f"{channel}_{i + 1}" for i in range(width)]
        if channel not in AXES and width == 1:
            names = [channel]
        unit = stream.unit(channel).replace("·", "")
        for name, column in zip(names, values.T, strict=False):
            columns[prefix + name + ("" if unit in (UNKNOWN, "") else f" ({unit})")] = column
    return columns


def write_motion(path: PathArg, streams: Mapping[str, Stream]) -> None:
    """A plain motion table. Several streams must share their times, and get a prefix each."""
    columns = {"time": next(iter(streams.values())).time}
    for tool, stream in streams.items():
        columns |= motion_columns(stream, f"{tool}_" if len(streams) > 1 else "")
    table = np.column_stack(list(columns.values()))
    row = "%.6f" + ",%.10g" * (len(columns) - 1) + "\n"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(map(as_cell, columns))
        for first in range(0, len(table), 10_000):
            block = table[first : first + 10_000]
            file.write((row * len(block) % tuple(block.ravel().tolist())).replace("nan", ""))
