"""Our own stored files: a zip of one JSON document and NumPy arrays. Opening one runs no code."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg
from surgeme.io.atomic import replacing

MAX_BYTES = 4 * 2**30
_INDEX = "surgeme.json"
_ARRAY = "$array"


def write_archive(
    path: PathArg, kind: str, version: int, state: Mapping[str, Any], *, durable: bool = True
) -> None:
    """Store `state`: nested dicts and lists of JSON values and arrays. Tuples become lists."""
    with replacing(path, durable=durable) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)
            return {_ARRAY: name}

        document = {"kind": kind, "version": version, "state": state}
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(document, default=store))


def read_archive(path: PathArg, kind: str, version: int) -> dict[str, Any]:
    """The state that `write_archive` stored, if the file is of this kind and not too new."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GiB")

            def restore(value: dict[str, Any]) -> Any:
                if value.keys() != {_ARRAY}:
                    return value
                with archive.open(value[_ARRAY]) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            document = json.loads(archive.read(_INDEX), object_hook=restore)
        found, newer, state = document["kind"], document["version"] > version, document["state"]
    except FileNotFoundError:
        raise InputError(f"no such file. Give the path of a {kind}.", path) from None
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"is not a Surgeme {kind}, or is damaged ({error}).", path) from None
    if found != kind:
        raise InputError(f"is a {found}, but a {kind} is needed here.", path)
    if newer:
        raise InputError("was written by a newer Surgeme. Upgrade to open it.", path)
    return dict(state)
