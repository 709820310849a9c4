"""A folder of numbered pictures, a TIFF stack, or a single picture."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io.pictures import count_pages, read_page
from surgeme.io.video import picture_files
from surgeme.io.video.stack import StackVideo


class PictureVideo(StackVideo):
    format = "pictures"

    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(path)
        if path.is_dir():
            self.files = self._sequence(picture_files(path))
            self._pages = [(file, 0) for file in self.files]
        else:
            self._pages = [(path, page) for page in range(count_pages(path))]
        if fps is None and len(self._pages) > 1:
            raise self.no_rate()
        self.prepare(np.arange(len(self._pages)) / (fps or 1))

    def stored(self, index: int, colour: bool) -> Array:
        return read_page(*self._pages[index], colour)

    def name(self, index: int) -> str:
        return self.files[index].name if self.path.is_dir() else super().name(index)

    def _sequence(self, files: list[Path]) -> list[Path]:
        """The numbered series, without a mask or a thumbnail that was saved beside it."""
        if not files:
            raise InputError(
                "holds no pictures. Give a video file, or a folder of numbered PNG, JPEG, TIFF "
                "or BMP files.",
                self.path,
            )
        series = {f: re.sub(r"[0-9\s()_-]+", "", f.stem.casefold()) for f in files}
        (main, count), *others = Counter(series.values()).most_common(2)
        if others and 1 < others[0][1] >= count / 2:
            one, other = (
                next(f.name for f in files if series[f] == s) for s in (main, others[0][0])
            )
            raise InputError(
                f"holds two series of pictures, such as {one} and {other}. Give each its own "
                "folder.",
                self.path,
            )
        if others and count > 1:
            strays = [f.name for f in files if series[f] != main]
            self.note(f"Left out as not part of the numbered series: {', '.join(strays[:5])}.")
            files = [f for f in files if series[f] == main]
        self._check_numbers(files)
        return files

    def _check_numbers(self, files: list[Path]) -> None:
        twice = [stem for stem, count in Counter(f.stem for f in files).items() if count > 1]
        if twice:
            raise InputError(
                f"holds the picture {twice[0]} in two formats. Keep only one of them.", self.path
            )
        numbers = [int(n[-1]) for f in files if (n := re.findall(r"[0-9]{1,15}", f.stem))]
        if len(set(np.diff(numbers))) > 1:
            self.note(
                "The pictures' numbers have gaps; the pictures are timed as evenly spaced even so."
            )
