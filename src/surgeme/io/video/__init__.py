"""Open a video of any kind: a container, DICOM, a picture, or a folder of pictures."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from surgeme.core.errors import InputError
from surgeme.core.frames import Interlace
from surgeme.core.types import PathArg

if TYPE_CHECKING:
    from surgeme.io.video.file import VideoFile

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")

# Matched against a file's first bytes, so that telling a table from a video loads no decoder.
_SIGNATURES = {
    "dicom": rb".{128}DICM",
    "picture": rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP|P[56]\s+[#\d]",
    "container": b"|".join(
        (
            rb"\0...(ftyp|moov|mdat|wide|free|skip)",  # MP4, MOV
            rb"RIFF.{4}AVI ",
            rb"\x1a\x45\xdf\xa3",  # MKV, WebM
            rb"(?=.*[\0\xff])(G.{187}){4}|(?=.*[\0\xff])(.{4}G.{187}){4}",  # TS, MTS
            rb"\0{2,3}\x01",  # MPG and bare streams
            rb"\x30\x26\xb2\x75|FLV\x01|OggS\0|\x06\x0e\x2b\x34",  # WMV, FLV, Ogg, MXF
            rb"\x1f\x07\0|GIF8[79]a|YUV4MPEG2",  # DV, GIF, Y4M
        )
    ),
}


def is_video(path: PathArg) -> bool:
    """Whether `open_video` is the reader for this file or folder, going by its content."""
    try:
        return _kind(Path(path)) is not None
    except OSError:
        return False


def open_video(path: PathArg, fps: float | None = None, interlace: Interlace = "auto") -> VideoFile:
    """A video to iterate over. `fps` times frames that have no clock, or overrules a wrong one."""
    path = Path(path)
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise InputError(f"--fps must be above zero, not {fps:g}.")
    try:
        kind = _kind(path)
    except FileNotFoundError:
        raise InputError("no such file or folder. Give the path of a video.", path) from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).", path) from None
    if kind == "dicom":
        from surgeme.io.video.dicom import DicomVideo

        return DicomVideo(path, fps)
    if kind == "picture" or path.is_dir():
        from surgeme.io.video.folder import PictureVideo

        return PictureVideo(path, fps)
    from surgeme.io.video.container import ContainerVideo

    return ContainerVideo(path, fps, interlace)  # which may know a file whose start is damaged


def picture_files(folder: Path) -> list[Path]:
    """A folder's pictures in natural order (2 before 10), without hidden files."""

    def natural(file: Path) -> list[int | str]:
        parts = re.split(r"([0-9]+)", file.stem.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    files = (f for f in folder.iterdir() if f.suffix.lower() in PICTURE_SUFFIXES)
    return sorted(sorted(f for f in files if f.name[0] != "." and f.is_file()), key=natural)


def _kind(path: Path) -> str | None:
    if path.is_dir():
        return "picture" if picture_files(path) else None
    if path.exists() and not path.is_file():
        raise OSError(0, "it is not a regular file")
    with path.open("rb") as file:
        head = file.read(1024)
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)
