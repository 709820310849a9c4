"""Simulated streams, written as NDI Track and ATI's Net F/T logger write theirs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from surgeme.core.stream import Stream
from surgeme.io.atomic import write_text

_NDI_COLUMNS = "Frame Face State Q0 Qx Qy Qz Tx Ty Tz Error Markers".replace(" ", "\t")
_NDI_POSE = "OK" + "\t%.7f" * 4 + "\t%.3f" * 3 + "\t0.1500000"
_NDI_LOST = "Too Few Markers" + "\t-3.697314E28" * 7 + "\t0.0000000"
_COUNTS = 1_000_000


def write_ndi(path: Path, markers: Sequence[Stream], first_frame: int = 0) -> None:
    """A Polaris export, with ports from 1. It has no times, only frames at 60 a second."""
    ports = [f"Port {number}: Simulated  s/n:00000000" for number in range(1, len(markers) + 1)]
    columns = []
    for port, marker in zip(ports, markers, strict=True):
        frames = first_frame + np.round(marker.time * 60).astype(int)
        poses = np.hstack([marker.channels["orientation"], marker.channels["position"]])
        rows = zip(frames.tolist(), poses.tolist(), marker.valid.tolist(), strict=True)
        columns.append(
            [
                f"{port}\t{frame}\t1\t{_NDI_POSE % tuple(pose) if seen else _NDI_LOST}\t0"
                for frame, pose, seen in rows
            ]
        )
    lines = ["\t".join(["Tools", *(f"{port}\t{_NDI_COLUMNS}" for port in ports)])]
    lines += ["\t".join([str(len(ports)), *cells]) for cells in zip(*columns, strict=True)]
    write_text(path, "\n".join(lines) + "\n")


def write_netft(path: Path, sensor: Stream) -> None:
    """Integer counts. The computer's times come in bursts, as they do over a network."""
    rate = round((len(sensor) - 1) / sensor.duration)
    wrench = np.hstack([sensor.channels["force"], sensor.channels["torque"]])
    sequence = np.arange(1, len(sensor) + 1)
    minutes, seconds = np.divmod(np.round(sensor.time - sensor.time % 0.02, 3), 60)
    clock = [9 + minutes // 60, minutes % 60, seconds]
    table = np.column_stack([sequence, sequence, np.round(wrench * _COUNTS), *clock])
    row = "0x00000000" + ",%d" * 8 + ",%02d:%02d:%06.3f\n"
    header = (
        f"Start Time: simulated\nRDT Sample Rate: {rate}\n"
        f"Force Units: N\nCounts per Unit Force: {_COUNTS}.0\n"
        f"Torque Units: Nm\nCounts per Unit Torque: {_COUNTS}.0\n"
        "Status (hex),RDT Sequence,F/T Sequence,Fx,Fy,Fz,Tx,Ty,Tz,Time\n"
    )
    write_text(path, header + row * len(table) % tuple(table.ravel().tolist()))
