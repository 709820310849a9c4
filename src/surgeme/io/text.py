"""From a file's bytes to text."""

import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg

MAX_TEXT_BYTES = 2**30
NOT_TEXT = "is not a text file, nor a whole workbook. Save it as CSV in UTF-8."
ENCODINGS = ["utf_16", "cp1252"]


def decode(raw: bytes) -> str | None:
    """Text with plain line ends and composed accents, or None if the bytes are not text."""
    try:
        text = raw.decode()  # the detector can prefer Windows-1252 for a short text that is UTF-8
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        found = from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
        if not found:
            return None
        text = str(found.best())
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def checked_size(path: Path, limit: int = MAX_TEXT_BYTES) -> int:
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "no such file"
        raise InputError(f"{problem}. Check the path.", path)
    if (size := path.stat().st_size) > limit:
        raise InputError(f"is over the limit of {limit >> 20} MiB. Split it into trials.", path)
    return size


def read_bytes(path: PathArg, limit: int = MAX_TEXT_BYTES) -> bytes:
    checked_size(Path(path), limit)
    return Path(path).read_bytes()


def read_text(path: PathArg, limit: int = MAX_TEXT_BYTES) -> str:
    checked_size(Path(path), limit)
    with Path(path).open("rb") as file:
        top = file.read(4096)
    # Only UTF-16, which begins by saying so, has many zero bytes.
    if top.count(0) > 64 and not top.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InputError(NOT_TEXT, path)
    raw = Path(path).read_bytes()
    if not raw or raw.isspace():
        raise InputError("is empty. Export or copy it again.", path)
    text = decode(raw)
    if text is None or text.count("\0", 0, 4096) > 64:
        raise InputError(NOT_TEXT, path)
    return text.replace("\0", "")
