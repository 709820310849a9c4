"""Bare 4 × 4 poses: one to a file, several in one file, or a folder of such files."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.io.columns import DEFAULT_TOOL
from surgeme.io.devices.clocks import given_rate
from surgeme.io.devices.transforms import IDENTITY, parse_matrices, pose_channels
from surgeme.io.text import read_text

_LARGEST = 4096  # bytes in a file of one pose


def recognise(path: Path, head: str) -> bool:
    try:
        if path.is_dir():
            head = next((read_text(file, _LARGEST) for file in _files(path)), "")
        rows = list(_rows("\n".join(head[:_LARGEST].split("\n")[:24])).values())
        first = rows[:1] if rows and len(rows[0]) == 16 else rows[:4]
        if not first or any(len(row) != len(first[0]) for row in first):
            return False
        texts = [" ".join(cell for row in first for cell in row)]
        matrix = _upright(parse_matrices(texts, lambda _, message: InputError(message)))
    except InputError:
        return False
    turn = np.clip(matrix[0, :3, :3], -2, 2)
    return np.allclose(matrix[0, 3], IDENTITY[3]) and np.allclose(
        turn @ turn.T, np.eye(3), atol=0.02
    )


def read(path: Path, source: Source) -> Recording:
    """A folder's files are taken in the order of the numbers in their names."""
    files = _files(path) if path.is_dir() else [path]
    matrices = np.concatenate([np.empty((0, 4, 4)), *map(_matrices, files)])
    rate = given_rate(source, path, "holds poses, but no clock") if len(matrices) > 1 else 1.0
    stream = Stream(np.arange(len(matrices)) / rate, pose_channels(matrices))
    return Recording({DEFAULT_TOOL: stream})


def _files(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if file.is_file() and file.name[0] != ".")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda m: m[0].zfill(24), file.name))


def _rows(text: str) -> dict[int, list[str]]:
    """The cells of each line, by its number. Commas separate them if nothing else does."""
    rows = {}
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell.strip(',"') for cell in re.findall(r"[^\s;\[\]]+", line)]
        cells = [c for c in (cells[0].split(",") if len(cells) == 1 else cells) if c]
        if cells and not cells[0].startswith("#"):
            rows[number] = [cell.strip('"') for cell in cells]
    return rows


def _matrices(path: Path) -> Array:
    rows = _rows(read_text(path))
    lines, texts = list(rows), [" ".join(cells) for cells in rows.values()]
    height = 1 if rows and len(rows[lines[0]]) == 16 else 4
    if not rows:
        raise InputError("holds no 4 × 4 matrix. Remove it.", path)
    return _upright(
        parse_matrices(
            [" ".join(texts[i : i + height]) for i in range(0, len(texts), height)],
            lambda i, message: InputError(message, path, lines[i * height]),
        )
    )


def _upright(matrices: Array) -> Array:
    """With the translation in the last column, where some programs write it in the last row."""
    lying = (matrices[:, :, 3] == IDENTITY[3]).all() and (matrices[:, 3, :3] != 0).any()
    return matrices.transpose(0, 2, 1) if lying else matrices
