"""[motion], [force] and [master]: how to read a file that does not say everything itself."""

from pydantic import Field, PositiveFloat, field_validator

from surgeme.core.errors import suggest
from surgeme.core.settings.section import Section
from surgeme.core.units import QUANTITIES, standard


class Source(Section):
    format: str | None = Field(None, description="The format, where content does not tell.")
    rate: PositiveFloat | None = Field(None, description="Rows a second, for a file with no clock.")
    offset: float | None = Field(None, description="Seconds added to this file's clock.")
    units: dict[str, str] = Field(
        {}, description="Units of `time`, `position`, `force`, `torque` and `gripper`."
    )
    columns: dict[str, int | str] = Field(
        {}, description="Our column names, each with the file's name or number (from 1)."
    )
    tools: dict[str, dict[str, int | str]] = Field(
        {}, description="Like `columns`, for each of several tools side by side."
    )
    keep: list[str] = Field([], description="The tools to use, where a file holds more.")
    min_likelihood: float = Field(
        0.6, ge=0, le=1, description="DeepLabCut points below this likelihood are gaps."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook.")

    @field_validator("units")
    @classmethod
    def _known_units(cls, units: dict[str, str]) -> dict[str, str]:
        units = {quantity.lower(): unit for quantity, unit in units.items()}
        for quantity, unit in units.items():
            if quantity not in QUANTITIES:
                raise ValueError(f"unknown key '{quantity}'. {suggest(quantity, QUANTITIES)}")
            standard(quantity, unit)
        return units
