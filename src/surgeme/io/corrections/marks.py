"""What a person may mark on a trial: each key, and the values that it takes."""

import json
import re
import unicodedata
from functools import cache
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from surgeme.core.errors import InputError, suggest
from surgeme.core.frames import MAX_PIXELS
from surgeme.core.settings.anatomy import Target
from surgeme.core.study import FILE_COLUMNS

MAX_NAME = 200  # characters
RATING = "rating_"  # and then an item or a rater
CATEGORIES = ("surgeon", "group", "task", "target", "condition", "specimen")
#: The keys that take the place of a cell in the trials sheet.
CELLS = (*CATEGORIES, "order", "rating", "start", "end", "completed")
#: The keys that take the place of a setting.
SETTINGS = {
    "force_offset": "force.offset",
    "master_offset": "master.offset",
    "video_offset": "video.offset",
    "rate": "motion.rate",
    "force_rate": "force.rate",
    "fps": "video.fps",
    "view_only": "video.view_only",
    "corners": "video.corners",
    "gates": "anatomy.gates",
    "targets": "anatomy.targets",
}


def _tidy(text: str) -> str:
    words = unicodedata.normalize("NFC", " ".join(text.split()))
    if not words or re.search(r"[\x00-\x1f\x7f]", words):
        raise ValueError("a name needs visible characters, and no others")
    return words


def _forward(segment: tuple[float, float, str]) -> tuple[float, float, str]:
    if segment[1] < segment[0]:
        raise ValueError("a segment cannot end before it starts")
    return segment


def _apart(line: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if len(set(line)) < 2:
        raise ValueError("a line needs two different points")
    return line


def _within(name: str) -> str:
    path = PureWindowsPath(name)  # which knows both slashes, and drives
    if path.anchor or ".." in path.parts:
        raise ValueError("a trial that is added here must lie in the study's folder")
    return name


Name = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_tidy)]
Positive = Annotated[FiniteFloat, Field(gt=0)]
Point = tuple[FiniteFloat, FiniteFloat]
Line = Annotated[list[Point], AfterValidator(_apart)]
Ends = Annotated[Line, Field(max_length=2)]
Labelled = Annotated[tuple[FiniteFloat, FiniteFloat, Name], AfterValidator(_forward)]


class Mask(BaseModel):
    """Row by row: `runs` counts the pixels outside, then inside, then outside, and so on."""

    width: PositiveInt
    height: PositiveInt
    runs: list[NonNegativeInt]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if not sum(self.runs) == self.width * self.height <= MAX_PIXELS:
            raise ValueError("the runs must add up to the width times the height")
        if not sum(self.runs[0::2]) or not sum(self.runs[1::2]):
            raise ValueError("a lumen must cover part of the picture")
        return self


class Scale(BaseModel):
    """A bar of known length."""

    ends: Ends
    mm: Positive


_TYPES: dict[str, Any] = {
    **dict.fromkeys(CATEGORIES, Name | None),
    **dict.fromkeys(("order", "rating", "start", "end"), FiniteFloat | None),
    **dict.fromkeys(("completed", "left_out", "view_only"), bool),
    **dict.fromkeys(("force_offset", "master_offset", "video_offset"), FiniteFloat),
    **dict.fromkeys(("rate", "force_rate", "fps"), Positive),
    **dict.fromkeys(("labels", "stages"), list[Labelled]),
    "points": dict[NonNegativeInt, Point | None],
    "shapes": dict[NonNegativeInt, Line],
    "lumen": Mask | Literal["auto"] | None,
    "corners": tuple[Point, Point, Point, Point],
    "gates": dict[Name, Ends],
    "targets": dict[Name, Target],
    "scale": Scale,
    "added": dict[Literal[FILE_COLUMNS], Annotated[str, AfterValidator(_within)]],  # type: ignore[valid-type]
}


@cache
def _adapter(key: str) -> TypeAdapter[Any]:
    if re.fullmatch(rf"{RATING}\w{{1,60}}", key):
        return _adapter("rating")
    if key not in _TYPES:
        raise InputError(f"'{key}' cannot be corrected. {suggest(key, _TYPES)}")
    return TypeAdapter(_TYPES[key])


def encoded(key: str, value: Any) -> str:
    """A value, checked, as the JSON text that is stored."""
    adapter = _adapter(key)
    try:
        checked = adapter.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"{key}: {problem}.") from None
    data = adapter.dump_python(checked, mode="json", exclude_unset=True)
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def decoded(key: str, text: str) -> Any:
    try:
        return _adapter(key).validate_json(text)
    except ValidationError:
        raise InputError(
            f"its stored {key} is damaged. Set it again in `surgeme review`."
        ) from None
