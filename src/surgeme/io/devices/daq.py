"""Logs of ATI's DAQ F/T program: six columns, with the rate beside their headings."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.units import UNKNOWN
from surgeme.io.devices.clocks import given_rate
from surgeme.io.sheets import having, read_table
from surgeme.io.table import split_name


def recognise(path: Path, head: str) -> bool:
    text, header = head.casefold(), r"(torque.z|\bg5\b).{0,40}frequency.{0,30}averaging"
    return "averaging" in text and bool(re.search(header, text))


def read(path: Path, source: Source) -> Recording:
    log = read_table(path, having({"force_x", "g0"}), sheet=source.sheet, ragged=True)
    if "g0" in log.keys:
        raise InputError("holds raw gauge voltages. Record resolved forces and torques.", path)
    first = log.run(*(f"{name}_{axis}" for name in ("force", "torque") for axis in "xyz"))
    wrench = log.block(first, 6)
    header = " ".join(log.header).casefold()
    stated = re.search(
        r"frequency\W+([1-9][\d]*(?:[.,]\d+)?).*averaging level\W+([1-9]\d*)", header
    )
    if stated and source.rate is None:
        # Each row is the mean of its own samples: the average does not slide.
        rate = float(stated[1].replace(",", ".")) / float(stated[2])
    else:
        rate = given_rate(source, path, "does not state its frequency and averaging level")
    channels = {"force": wrench[:, :3], "torque": wrench[:, 3:]}
    units = {
        name: split_name(log.header[first + 3 * i])[1] or UNKNOWN for i, name in enumerate(channels)
    }
    stream = Stream(np.arange(len(log)) / rate, channels, units)
    return Recording({"force": stream}, notes=tuple(log.notes))
