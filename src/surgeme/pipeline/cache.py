"""Results kept on disk by what went into them, so that only what changed is done again."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from pydantic import BaseModel

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg
from surgeme.io.archive import read_archive, write_archive

FOLDER_NAME = ".surgeme-cache"
VARIABLE = "SURGEME_CACHE"


@dataclass(frozen=True)
class Cache:
    """With no folder, nothing is kept. An entry that is damaged counts as absent."""

    folder: Path | None = None

    def get(self, kind: str, key: str) -> dict[str, Any] | None:
        if self.folder is not None:
            with suppress(InputError, OSError):
                return read_archive(self.folder / kind / key, kind, 1)
        return None

    def put(self, kind: str, key: str, state: Mapping[str, Any]) -> None:
        if self.folder is not None:
            with suppress(OSError):  # a full disk should cost the cache, and not the result
                write_archive(self.folder / kind / key, kind, 1, state, durable=False)

    def keep_only(self, kind: str, keys: Collection[str]) -> None:
        """Forget stale entries, unless other studies share the folder."""
        if self.folder is not None and self.folder.name == FOLDER_NAME:
            for path in self.folder.glob(f"{kind}/*"):
                if path.name not in keys:
                    with suppress(OSError):
                        path.unlink()


NO_CACHE = Cache()


def default_cache(out: PathArg | None = None) -> Cache:
    """The folder that SURGEME_CACHE names, else one inside `out`, else none."""
    if shared := os.environ.get(VARIABLE):
        return Cache(Path(shared).absolute())
    return NO_CACHE if out is None else Cache(Path(out).absolute() / FOLDER_NAME)


def fingerprint(*parts: Any) -> str:
    """Of JSON values, settings, arrays, the content of paths, and Surgeme's own source."""
    own = source_digest(Path(__file__).parents[1])
    return xxhash.xxh3_128_hexdigest(json.dumps([own, parts], default=_digest).encode())


@cache
def source_digest(package: Path) -> str:
    """A version number would miss the edits made between two releases."""
    digest = xxhash.xxh3_128()
    for path in sorted(package.rglob("*")):
        if path.suffix in (".py", ".html", ".css"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _digest(part: Any) -> Any:
    if isinstance(part, Path):
        if part.is_dir():
            return {child.name: child for child in sorted(part.iterdir()) if child.is_file()}
        if not part.is_file():
            return None
        status = part.stat()
        return _content(part.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if isinstance(part, BaseModel):
        return part.model_dump(mode="json")
    if isinstance(part, Mapping):
        return dict(part)
    if isinstance(part, bytes):
        return xxhash.xxh3_128_hexdigest(part)
    if isinstance(part, np.ndarray | np.generic):
        return [part.shape, part.dtype.str, part.tobytes()]
    raise TypeError(f"{type(part).__name__} has no fingerprint")


@lru_cache(maxsize=4096)
def _content(path: Path, *status: int) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
