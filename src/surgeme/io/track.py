"""A track file: `frame,time,x,y,confidence,status`, a row per decoded frame."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.track import DECIMALS, Track
from surgeme.core.types import Array, PathArg
from surgeme.core.units import standard
from surgeme.io.export import write_csv
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table
from surgeme.io.timeline import in_order

_STATUSES = ("tracked", "lost", "manual")
_NAMES = ("frame", "time", "x", "y", "confidence", "status")
_STILL = 0.25  # pixels: a camera that moves the tip by less than this stands still


def track_columns(track: Track, walls: Mapping[str, Array]) -> dict[str, Array]:
    """A track file's columns. A camera that moved adds `scene_x,scene_y`, without its motion."""
    values = (np.arange(len(track)), track.time, *track.tip.T, track.confidence, track.status)
    columns = dict(zip(_NAMES, values, strict=True))
    scene = track.scene_tip
    if track.screen or (np.abs(scene - track.tip) > _STILL).any():
        name = "screen" if track.screen else "scene"
        columns[f"{name}_x"], columns[f"{name}_y"] = scene.T
    return {
        name: values.astype(float).round(6 if name == "time" else DECIMALS)
        if values.dtype.kind == "f"
        else values
        for name, values in (columns | dict(walls)).items()
    }


def write_track(path: PathArg, columns: Mapping[str, Array]) -> None:
    write_csv(path, list(columns), zip(*(c.tolist() for c in columns.values()), strict=True))


def recognise(path: Path, head: str) -> bool:
    lines = (re.findall(r"[a-z_]+", line) for line in head.casefold().splitlines()[:20])
    return any(set(_NAMES) <= set(words) and "z" not in words for words in lines)


def read(path: Path, source: Source) -> Recording:
    """The tip in the scene: on the rectified screen or without camera shake, if it is there."""
    table = read_table(path, having({"x"}, {"y"}, {"status"}), sheet=source.sheet)
    position = _position(table, "")
    position[statuses(table) == "lost"] = np.nan
    prefix = next((p for p in ("screen_", "scene_") if table.find(f"{p}x") is not None), "")
    if prefix:
        position = _position(table, prefix) + 0 * position
    channels = {"position": position}
    units = {"position": table.unit(table.require(f"{prefix}x")) or "px"}
    for name in ("wall_distance", "collision"):
        if (column := table.find(name)) is not None:
            channels[name] = table.numbers(column)
    if "wall_distance" in channels:
        units["wall_distance"] = "px"
    column = table.require("time")
    unit = "s" if table.is_clock(column) else table.unit(column) or "s"
    time, rows = in_order(table.seconds(column) * standard("time", unit)[0], table.error)
    stream = Stream(time, {name: values[rows] for name, values in channels.items()}, units)
    if not stream.valid.any():
        raise InputError("the tip is lost in every frame. Track again with a hint.", path)
    return Recording({"tip": stream}, notes=tuple(table.notes))


def statuses(table: Table) -> Array:
    words = np.strings.lower(table.texts(table.require("status")))
    if len(odd := np.flatnonzero(~np.isin(words, [*_STATUSES, ""]))):
        word = str(words[odd[0]])
        raise table.error(odd[0], f"'{word}' is not a status. {suggest(word, _STATUSES)}")
    return words


def _position(table: Table, prefix: str) -> Array:
    return np.column_stack([table.numbers(table.require(prefix + axis)) for axis in "xy"])
