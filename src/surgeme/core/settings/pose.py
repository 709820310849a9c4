"""[pose]: the tip and the reference marker."""

import re
from typing import Any

from pydantic import Field, field_validator

from surgeme.core.settings.section import Section

Offset = tuple[float, float, float]


class PoseSettings(Section):
    tip: Offset | dict[str, Offset] | None = Field(
        None,
        description="From the marker to the tip, in the marker's frame, as `surgeme calibrate` "
        "gives it: `[x, y, z]` in mm, or a table of them by tool.",
    )
    reference: str | None = Field(
        None, description="The marker on the anatomy; poses are taken relative to it."
    )

    @field_validator("tip", mode="before")
    @classmethod
    def _three_numbers(cls, tip: Any) -> Any:
        if isinstance(tip, str):  # a cell of the trials sheet
            tip = re.findall(r"[^\s,;()\[\]]+", tip)
        offsets = tip.values() if isinstance(tip, dict) else [] if tip is None else [tip]
        if any(not hasattr(offset, "__len__") or len(offset) != 3 for offset in offsets):
            raise ValueError("a tip is three numbers, as in [-12.0, 6.0, -158.0]")
        return tip
