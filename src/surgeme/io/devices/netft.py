"""ATI Net F/T logs: six lines of settings, then status, sequence numbers and a wrench."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.types import Array
from surgeme.core.units import UNKNOWN
from surgeme.io.cells import clock_seconds
from surgeme.io.devices.clocks import given_rate, ordered_stream, unwrapped
from surgeme.io.sheets import having, read_table
from surgeme.io.table import Table

_SEQUENCE = ("rdt_sequence", "rdtsequence")
_ERROR, _THRESHOLD_MET = 0x80000000, 0x80010000


def recognise(path: Path, head: str) -> bool:
    return bool(re.search(r"status\W+hex\W+rdt.?sequence.{0,40}\bfx\b", head.casefold()))


def read(path: Path, source: Source) -> Recording:
    log = read_table(path, having(_SEQUENCE, {"fx"}), sheet=source.sheet, ragged=True)
    faulty = _faulty(log)
    first = log.run("fx", "fy", "fz", "tx", "ty", "tz")
    sequence = unwrapped(log.numbers(log.require(*_SEQUENCE)), path)
    wrench = log.block(first, 6)
    wrench[faulty] = np.nan
    channels = {"force": wrench[:, :3], "torque": wrench[:, 3:]}
    # ATI's programs give the counts per unit whether or not they have applied them.
    if _is_whole(wrench):
        counts = np.repeat([_counts(log, name) for name in channels], 3)
        # No sensor stays under a thousandth of its unit, so smaller numbers are units already.
        if (np.abs(wrench) > counts / 1000).any():
            wrench /= counts
    units = {name: _setting(log, f"{name} units") or UNKNOWN for name in channels}
    rate = source.rate or _number(log, "rdt sample rate")
    rate = rate or given_rate(source, path, "does not state its RDT sample rate")
    time = (sequence - np.fmin.reduce(sequence)) / rate
    stream = ordered_stream(time, channels, units, log.error)
    if len(stream) > 1 and not stream.duration:
        raise InputError("its RDT sequence never advances. Log with streaming on.", path)
    _compare_with_host(log, stream.duration)
    return Recording({"force": stream}, notes=tuple(log.notes))


def _is_whole(values: Array) -> bool:
    parts = np.array_split(values, 1 + len(values) // 4096)  # which stay in the processor's cache
    return not any((np.floor(part) < part).any() for part in parts)


def _setting(log: Table, name: str) -> str | None:
    for row in log.preamble:
        key, _, value = ",".join(row).partition(":")
        if " ".join(key.casefold().split()) == name:
            return value.strip(" ,;")
    return None


def _number(log: Table, name: str) -> float | None:
    text = _setting(log, name)
    if not text:
        return None
    try:
        value = float(re.sub(r",0$", "", text))
    except ValueError:
        value = np.nan
    if not 0 < value < np.inf:
        raise InputError(f"its {name}, '{text[:20]}', is not a number above 0. Fix it.", log.path)
    return value


def _counts(log: Table, quantity: str) -> float:
    counts = _number(log, f"counts per unit {quantity}")
    if counts is None:
        raise InputError(
            f"holds raw counts, but no line 'Counts per Unit {quantity.title()}: …' above its "
            "header. Add it from the sensor's configuration page.",
            log.path,
        )
    return counts


def _faulty(log: Table) -> Array:
    """The rows whose status word reports an error, such as a saturated gauge."""
    column = log.find("status")
    if column is None:
        return np.zeros(len(log), dtype=bool)
    words, codes = log.words(column)
    values = [int(w, 16) if re.fullmatch(r"(?i)(0x)?[0-9a-f]+", w) else 0 for w in words]
    faulty = np.array([bool(v & _ERROR) and v != _THRESHOLD_MET for v in values])[codes]
    if faulty.any():
        log.notes.append(
            f"The sensor reported an error (status {words[codes[faulty.argmax()]]}) in "
            f"{faulty.sum()} samples, which are gaps. If it saturated, peak forces read too low."
        )
    return faulty


def _compare_with_host(log: Table, duration: float) -> None:
    """The logger notes the rate when it starts, and misses a later change."""
    found = [re.search(r"\d+:\d\d:\d\d", " ".join(log.rows.cells(row))) for row in (0, -1)]
    if found[0] and found[1]:
        host = float(np.diff(clock_seconds([found[0][0], found[1][0]]))[0]) % 43200
        if abs(host - duration) > 2 + 0.05 * duration:
            log.notes.append(
                f"{log.path.name} lasts {duration:.1f} s at its stated rate, but {host:.0f} s by "
                "the computer's clock. If the stated rate is wrong, set `rate` under [force]."
            )
