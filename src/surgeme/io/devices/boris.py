"""BORIS: exports of aggregated or single events, and the project file itself."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.segments import Segment
from surgeme.io.table import Table
from surgeme.io.text import read_text

BEHAVIOUR = ("behavior", "behaviour")

#: Segments, each with the observation and the subject that it belongs to.
Events = list[tuple[str, str, Segment]]


def is_project(head: str) -> bool:
    keys = ('"project_format_version"', '"behaviors_conf"', '"time_format"')
    return head.lstrip().startswith("{") and any(key in head for key in keys)


def read_export(table: Table) -> Events:
    def texts(*names: str) -> list[str]:
        column = table.find(*names)
        return [""] * len(table) if column is None else table.texts(column)

    keys = list(zip(texts("observation_id"), texts("subject"), texts(*BEHAVIOUR), strict=True))
    aggregated = table.find("start") is not None
    start = table.seconds(table.require("start", "time"))
    stop = table.seconds(table.require("stop")) if aggregated else start
    kinds = [kind.upper() for kind in texts("status", "behavior_type")]
    stop = np.where(np.array(kinds) == "POINT", start, stop)
    events: Events = []
    running: dict[tuple[str, str, str], list[int]] = {}
    for row in np.argsort(start, kind="stable").tolist():
        key, kind = keys[row], "POINT" if aggregated else kinds[row]
        if not key[2] or not stop[row] >= start[row]:
            raise table.error(row, "a behaviour needs a name, and a stop after its start. Fix it.")
        if kind not in ("START", "STOP", "POINT"):
            raise table.error(row, f"the status '{kind}' is not START, STOP or POINT. Fix it.")
        if kind == "START":
            running.setdefault(key, []).append(row)
            continue
        if kind == "STOP" and not running.get(key):
            raise table.error(row, f"'{key[2]}' stops without a start. Fix it in BORIS.")
        first = running[key].pop(0) if kind == "STOP" else row
        events.append((key[0], key[1], Segment(float(start[first]), float(stop[row]), key[2])))
    for key, rows in running.items():
        if rows:
            raise table.error(rows[0], f"'{key[2]}' starts and never stops. Fix it in BORIS.")
    return events


def read_project(path: Path) -> Events:
    try:
        project = json.loads(read_text(path))
        states = {b["code"] for b in project["behaviors_conf"].values() if "State" in b["type"]}
        return [
            (name, subject, segment)
            for name, observation in project["observations"].items()
            for subject, segment in _toggled(observation["events"], states, path)
        ]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"is not a whole BORIS project ({error}). Save it again.", path) from None


def _toggled(
    events: list[list[str]], states: set[str], path: Path
) -> Iterable[tuple[str, Segment]]:
    """A state's first mention starts it and its next one stops it."""
    running: dict[tuple[str, str, str], float] = {}
    for stamp, subject, code, modifier, *_ in sorted(events, key=lambda event: float(event[0])):
        key, time = (subject, code, modifier), float(stamp)
        if not (code and np.isfinite(time)):
            raise ValueError("an event has no time or no behaviour")
        if code in states and key not in running:
            running[key] = time
        else:
            yield str(subject), Segment(running.pop(key, time), time, str(code))
    for (_, code, _), time in running.items():
        raise InputError(f"'{code}' starts at {time:g} s and never stops. Fix it in BORIS.", path)
