"""Writes that happen whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg


@contextmanager
def replacing(path: PathArg, *, durable: bool = True) -> Iterator[Path]:
    """A scratch path beside `path`, with its suffix, that takes its place if the block ends well.

    A cache, which can be made again, need not be `durable` and so does not wait for the disk.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError("is a folder. Give the name of a file to write.", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        yield scratch
        if durable:
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathArg, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def refuse_overwrite(out: PathArg, inputs: Iterable[PathArg | None]) -> None:
    """Inputs are never changed, even when an output is given the same name by mistake."""
    out = Path(out)
    if out.exists() and any(p and Path(p).exists() and out.samefile(p) for p in inputs):
        raise InputError("is also an input. Choose another name for the output.", out)
