"""PLUS and 3D Slicer sequences: poses in the text header of a MetaImage or NRRD file.

The pictures after the header are never read. A Slicer scene bundle (.mrb, .sqbr) is a zip file
that holds one such sequence for each tool.
"""

import re
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path
from typing import IO

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.io.cells import BadCell, to_numbers
from surgeme.io.devices import transforms
from surgeme.io.devices.clocks import given_rate, ordered_stream
from surgeme.io.text import MAX_TEXT_BYTES, decode

_CHUNK = 2**20
_FIELD = re.compile(r"^[ \t]*Seq_Frame(\d{1,9})_([^=:\n]*)(?::=|=|:)(.*)", re.MULTILINE)
_SEQUENCES = (".mha", ".mhd", ".nrrd", ".nhdr")

_Fields = dict[str, dict[int, str]]  # by name, then by frame


def recognise(path: Path, head: str) -> bool:
    if head.startswith("PK"):
        return bool(_members(path))
    return bool(re.search(r"\ANRRD000\d|^\s*(NDims\s*=|Seq_Frame\d+_)", head, re.MULTILINE))


def read(path: Path, source: Source) -> Recording:
    streams: dict[str, Stream] = {}
    for header in _headers(path):
        for name, stream in _streams(header, path, source).items():
            streams[name if name not in streams else f"{name}_{len(streams) + 1}"] = stream
    if not streams:
        raise InputError(
            "holds no tracked poses (Seq_Frame…Transform). Save the tool's transform sequence, "
            "as .seq.mha or .igs.mha.",
            path,
        )
    return Recording(transforms.with_roles(streams))


def _members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as bundle:
            return sorted(name for name in bundle.namelist() if name.endswith(_SEQUENCES))
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return []


def _headers(path: Path) -> list[str]:
    if path.is_dir():
        raise InputError("is a folder, not a sequence file. Check the path.", path)
    if not (members := _members(path)):
        with path.open("rb") as file:
            return [_header(file, path, MAX_TEXT_BYTES)]
    try:
        with zipfile.ZipFile(path) as bundle:
            return [_header(bundle.open(m), path, MAX_TEXT_BYTES // len(members)) for m in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"is a damaged bundle ({error}). Save it again.", path) from None


def _header(file: IO[bytes], path: Path, limit: int) -> str:
    raw = bytearray(file.read(_CHUNK))
    ending = re.compile(rb"\n\r?\n" if raw.startswith(b"NRRD") else rb"\nElementDataFile")
    while not (end := ending.search(raw, max(0, len(raw) - _CHUNK - 32))):
        if len(raw) > limit:
            raise InputError(f"its header is over {limit >> 20} MiB. Split the recording.", path)
        if not (chunk := file.read(_CHUNK)):
            break
        raw += chunk
    text = decode(bytes(raw[: end.start() + 1] if end else raw)) or ""
    return text[: text.rfind("\n") + 1]  # a recording that was cut off ends in half a line


def _streams(header: str, path: Path, source: Source) -> dict[str, Stream]:
    fields: _Fields = defaultdict(dict)
    for frame, name, value in _FIELD.findall(header):
        fields[name.strip()][int(frame)] = value
    streams = {}
    for field in [name for name in fields if name.endswith("Transform")]:
        numbers = list(fields[field])

        def error(row: int, message: str, numbers: list[int] = numbers) -> InputError:
            return InputError(f"in frame {numbers[row]}, {message}", path)

        matrices = transforms.parse_matrices(list(fields[field].values()), error)
        if statuses := fields.get(f"{field}Status"):
            words = (statuses.get(number, "OK").strip().upper() for number in numbers)
            matrices[np.array([word != "OK" for word in words])] = np.nan
        else:
            matrices[transforms.placeholders(matrices)] = np.nan
        try:
            time = _time(fields, numbers, path, source)
        except BadCell as bad:
            raise error(bad.row, str(bad)) from None
        name = re.sub(r"([-_ ]*Sequence)?[-_ ]*Transform$", "", field) or "tool"
        channels = transforms.pose_channels(matrices)
        streams[name] = ordered_stream(time, channels, {"position": "mm"}, error)
    return streams


def _time(fields: _Fields, numbers: list[int], path: Path, source: Source) -> Array:
    stamps = fields.get("Timestamp") or fields.get("UnfilteredTimestamp")
    if stamps:
        time = to_numbers([stamps.get(number, "") for number in numbers])
        return np.where(np.isinf(time), np.nan, time)
    return np.array(numbers) / given_rate(source, path, "has no timestamps")
