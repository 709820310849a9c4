"""From 4 × 4 matrices, and names such as `ProbeToTracker`, to streams."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals import rotations
from surgeme.signals.dropouts import far_off

IDENTITY = np.eye(4)


def frames(name: str) -> tuple[str, str | None]:
    """`ProbeToTracker` as the marker and the frame that it is given in."""
    match = re.fullmatch(r"(.+?)To([A-Z]\w*)", name)
    return (match[1], match[2]) if match else (name, None)


def find_tool(name: str, known: Collection[str]) -> str:
    """The stream that a user means: `Port 1` for port_1, or `reference` for ReferenceToTracker."""

    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    if name in known:
        return name
    exact = [tool for tool in known if key(tool) == key(name)]
    short = [tool for tool in known if key(frames(tool)[0]) == key(name)]
    if len(exact or short) != 1:
        raise InputError(f"the recording has no single tool '{name}'. {suggest(name, known)}")
    return (exact or short)[0]


def parse_matrices(texts: Sequence[str], error: Callable[[int, str], InputError]) -> Array:
    """Matrices from texts of sixteen numbers each, row by row."""
    try:
        values = np.loadtxt([f"{text} 0" for text in texts], ndmin=2, comments=None)
        if values.shape == (len(texts), 17):
            return values[:, :16].reshape(-1, 4, 4)
    except ValueError:
        pass
    values = np.empty((len(texts), 16))
    for row, text in enumerate(texts):
        # Old Windows compilers print NaN as -1.#IND or 1.#QNAN.
        cells = ["nan" if "#" in cell or "nan" in cell else cell for cell in text.split()]
        try:
            values[row] = np.array([cell.replace(",", ".") for cell in cells], float).reshape(16)
        except ValueError:
            raise error(row, f"'{text[:40]}' is not 16 numbers. Save the file again.") from None
    return values.reshape(-1, 4, 4)


def pose_channels(matrices: Array) -> dict[str, Array]:
    """Any scale is taken out. What is then no rotation is a missing pose."""
    matrices = np.where(np.abs(matrices) < 1e15, matrices, np.nan)
    turns = matrices[:, :3, :3]
    scale = np.linalg.norm(turns, axis=1, keepdims=True)
    turns = turns / np.where(scale > 1e-9, scale, np.nan)
    volume = np.einsum("ij,ij->i", np.cross(turns[:, 0], turns[:, 1]), turns[:, 2])[:, None]
    return {
        # A mirrored frame, as of an ultrasound image, has a place but no orientation.
        "position": np.where(np.abs(volume) > 0.9, matrices[:, :3, 3], np.nan),
        "orientation": np.where(volume > 0.9, rotations.from_matrix(turns), np.nan),
    }


def placeholders(matrices: Array) -> Array:
    """Identity matrices far from the poses around them, which stand for a tool not seen."""
    return far_off(matrices[:, :3, 3], (matrices == IDENTITY).all(axis=(1, 2)))


def with_roles(streams: Mapping[str, Stream]) -> dict[str, Stream]:
    """The marker on the anatomy and fixed calibrations are no instruments, if anything else is."""

    def is_reference(name: str, stream: Stream) -> bool:
        marker, frame = frames(name)
        seen = stream.channels["position"][stream.valid]
        fixed = frame != "Tracker" and len(seen) > 1 and (seen == seen[0]).all()
        return marker.casefold() in ("reference", "ref") or bool(fixed)

    others = {name for name, stream in streams.items() if is_reference(name, stream)}
    if not any(stream.valid.any() for name, stream in streams.items() if name not in others):
        return dict(streams)
    return {n: replace(s, role="reference") if n in others else s for n, s in streams.items()}


def roles_by_name(streams: Mapping[str, Stream]) -> dict[str, Stream]:
    """For tables, where only a name such as `master_left` or `ReferenceToTracker` can tell."""
    posed = {n: s for n, s in streams.items() if "position" in s.channels}
    masters = {n: replace(s, role="master") for n, s in posed.items() if n.startswith("master_")}
    framed = any(frames(name)[1] or name.casefold() == "reference" for name in posed)
    return {
        **streams,
        **(with_roles(posed) if framed else {}),
        **(masters if len(masters) < len(posed) else {}),
    }
