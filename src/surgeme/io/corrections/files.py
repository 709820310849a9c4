"""Marks as the ordinary files that the pipeline reads: labels, stages, points, shapes and lumen.

A file is named by its content and never changed. So it can be written before its edit is
committed, and an analysis that is under way keeps the version that it began with.
"""

from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from surgeme.core.segments import Segment, Segments
from surgeme.core.types import Array
from surgeme.io.corrections.marks import decoded
from surgeme.io.export import write_labels
from surgeme.io.points import write_points, write_shapes

SUFFIXES = {"labels": ".csv", "stages": ".csv", "points": ".csv", "shapes": ".csv", "lumen": ".png"}


def mark_file(folder: Path, key: str, text: str) -> Path | None:
    """The file for a mark, written if it is not there. None for a mark that holds nothing."""
    if text in ("null", "[]", "{}"):
        return None
    if text == '"auto"':
        return folder / "auto"
    path = folder / f"{key}-{xxhash.xxh3_64_hexdigest(text.encode())}{SUFFIXES[key]}"
    if not path.exists():
        _write(path, key, decoded(key, text))
    return path


def mask_mark(mask: Array) -> dict[str, Any]:
    """A lumen as the value of its mark."""
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    runs = np.diff(edges, prepend=0, append=mask.size)
    return {"width": mask.shape[1], "height": mask.shape[0], "runs": runs.tolist()}


def _write(path: Path, key: str, value: Any) -> None:
    if key == "lumen":
        from surgeme.io.pictures import write_picture

        inside = np.repeat(np.arange(len(value.runs)) % 2 == 1, value.runs)
        write_picture(path, inside.reshape(value.height, value.width))
    elif key == "points":
        write_points(path, value)
    elif key == "shapes":
        write_shapes(path, value)
    else:
        write_labels(path, Segments(Segment(*row) for row in value))
