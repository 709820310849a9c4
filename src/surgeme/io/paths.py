"""File names as they travel between systems, and names that are safe to write."""

import re
import unicodedata
from pathlib import Path

import xxhash


def locate(folder: Path, name: str) -> Path:
    """A path typed in a sheet, read as Windows and macOS read it: either slash, either case.

    A full Windows path from another computer is followed from where it names this folder.
    """
    path, name = folder, name.strip('"').replace("\\", "/")  # Explorer copies paths in quotes
    parts = Path(name).parts
    if re.match(r"[A-Za-z]:/|//", name) and not Path(name).exists():
        own = _fold(folder.absolute().name)
        parts = parts[max((i + 1 for i, p in enumerate(parts) if _fold(p) == own), default=0) :]
    for part in parts:
        if not (path / part).exists() and path.is_dir():
            alike = [child.name for child in path.iterdir() if _fold(child.name) == _fold(part)]
            part = alike[0] if len(alike) == 1 else part
        path /= part
    return path


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def file_name(name: str) -> str:
    """A user's name for something, as a file's stem. Different names stay different."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80]
    if safe == name and not re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name):
        return safe
    return f"{safe.replace('.', '_')}_{xxhash.xxh32_hexdigest(name.encode())}"
