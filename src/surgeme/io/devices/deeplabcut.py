"""DeepLabCut's CSV of predictions, for one animal or several, in two or three dimensions."""

import re
from itertools import zip_longest
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.units import UNKNOWN
from surgeme.io.devices.clocks import given_rate, ordered_stream
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table


def recognise(path: Path, head: str) -> bool:
    return bool(re.search(r'(?im)^\W*(scorer[" ]*[,;\t|][\s\S]*^\W*(bodyparts|individuals))', head))


def read(path: Path, source: Source) -> Recording:
    log = read_table(path, having({"coords"}, {"x"}, {"y"}), sheet=source.sheet, ragged=True)
    first = log.run("coords")
    points = _points(log, first)
    if re.search(r"labeled-data|\.png", log.rows.cells(0)[first]):
        raise InputError("holds training labels, not a track. Give the video's analysis.", path)
    if lacking := [name for name, own in points.items() if not own.keys() >= {"x", "y"}]:
        raise InputError(f"'{lacking[0]}' lacks x or y. Export the file again.", path)
    groups = {
        (name, channel): columns
        for name, own in points.items()
        for channel, keys in (("position", "xyz"), ("likelihood", ["likelihood"]))
        if (columns := [own[key] for key in keys if key in own])
    }
    frames, *blocks = log.blocks([[0], *groups.values()], first)
    values = dict(zip(groups, blocks, strict=True))
    time = frames[:, 0] / given_rate(source, path, "counts frames, but has no clock")
    streams = {}
    for name, own in points.items():
        channels = {"position": values[name, "position"]}
        if "likelihood" in own:
            channels["likelihood"] = values[name, "likelihood"][:, 0]
            channels["position"][channels["likelihood"] < source.min_likelihood] = np.nan
        units = {"position": UNKNOWN if "z" in own else source.units.get("position", "px")}
        streams[name] = ordered_stream(time, channels, units, log.error)
    return Recording(streams, notes=tuple(log.notes))


def _points(log: Table, first: int) -> dict[str, dict[str, int]]:
    """Each body part's columns, counted from that of the frame."""
    levels = {row[first].casefold(): row[first:] for row in log.preamble if len(row) > first}
    if "bodyparts" not in levels:
        raise InputError("has no row 'bodyparts'. Export it again from DeepLabCut.", log.path)
    points: dict[str, dict[str, int]] = {}
    animal = part = ""
    columns = zip_longest(levels.get("individuals", []), levels["bodyparts"], log.keys[first:])
    for column, (own_animal, own_part, key) in enumerate(columns):
        if key in ("x", "y", "z", "likelihood"):
            # A spreadsheet merges equal headings, and leaves all but the first empty.
            animal, part = own_animal or animal, own_part or part
            name = part if animal in ("", "single") else f"{animal}_{part}"
            if points.setdefault(name, {}).setdefault(key, column) != column:
                raise InputError(f"has two columns {key} for '{name}'. Rename one.", log.path)
    if not points:
        raise InputError("has no columns x and y. Export it again from DeepLabCut.", log.path)
    return points
