"""The figures of one page, each kept as SVG under a safe file name."""

import base64
import re
from dataclasses import dataclass

from matplotlib.figure import Figure

from surgeme.report.style import to_svg


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: str

    @property
    def address(self) -> str:
        """The picture inside the page, where its ids and styles cannot touch those of others."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


class Gallery:
    def __init__(self) -> None:
        self.pictures: dict[str, Picture] = {}

    def add(self, name: str, figure: Figure, caption: str) -> Picture:
        """Keep a figure. `name` may hold a user's words: it is made fit for a file, and unique."""
        stem = re.sub("[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "figure"
        name, repeat = stem, 1
        while name in self.pictures:
            repeat += 1
            name = f"{stem}-{repeat}"
        self.pictures[name] = Picture(name, caption, to_svg(figure))
        return self.pictures[name]
