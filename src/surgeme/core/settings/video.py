"""[video]: how to read a video and track the wire."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator, model_validator

from surgeme.core.errors import suggest
from surgeme.core.frames import Interlace
from surgeme.core.scene import Point
from surgeme.core.settings.section import Section

METHODS = ("auto", "shi-tomasi", "lucas-kanade", "ncc")
_ALIASES = {"default": "auto", "threshold": "shi-tomasi", "lk": "lucas-kanade"}


class VideoSettings(Section):
    method: Literal["auto", "shi-tomasi", "lucas-kanade", "ncc"] = Field(
        "auto", description="The tracker. All but `auto` are the papers', and follow the tip alone."
    )
    fps: PositiveFloat | None = Field(
        None, description="Frames a second, for a folder of pictures. It overrules a file's clock."
    )
    offset: float | None = Field(
        None, description="Seconds added to the video's clock, in a trial with a motion file too."
    )
    interlace: Interlace = Field(
        "auto", description="The first field, `top` or `bottom`, or `none`, if the file is wrong."
    )
    screen: bool = Field(False, description="The video shows a filmed monitor, to be rectified.")
    corners: tuple[Point, Point, Point, Point] | None = Field(
        None,
        description="The screen's corners in the first frame as [x, y], clockwise from the top "
        "left. They imply `screen`.",
    )
    region: tuple[float, float, PositiveFloat, PositiveFloat] | None = Field(
        None, description="Where to look for the wire: [x, y, width, height] in pixels."
    )
    entry: Point | None = Field(None, description="Near where the wire comes into view: [x, y].")
    tip: Point | None = Field(None, description="Where the tip is in `tip_frame`: [x, y].")
    tip_frame: NonNegativeInt = Field(0, description="The frame of `tip`, counted from 0.")
    empty: str | None = Field(None, description="A picture or video of the phantom with no wire.")
    threshold: float | None = Field(
        None,
        ge=0,
        le=255,
        description="The grey level that parts wire from background, for `shi-tomasi`.",
    )
    view_only: bool = Field(False, description="Show the video in `review`, but track nothing.")

    @property
    def filmed(self) -> bool:
        return self.screen or self.corners is not None

    @property
    def tips(self) -> dict[int, Point | None]:
        return {self.tip_frame: self.tip} if self.tip else {}

    @field_validator("method", mode="before")
    @classmethod
    def _known_method(cls, method: Any) -> str:
        name = str(method).strip().lower().replace("_", "-").replace("–", "-").replace(" ", "-")
        name = _ALIASES.get(name, name)
        if name not in METHODS:
            raise ValueError(f"there is no such tracker. {suggest(name, METHODS)}")
        return name

    @model_validator(mode="after")
    def _threshold_is_used(self) -> Self:
        if self.threshold is not None and self.method != "shi-tomasi":
            raise ValueError("only the method shi-tomasi takes a threshold. Remove it")
        return self
