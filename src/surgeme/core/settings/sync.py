"""[sync]: how to bring two clocks together."""

from typing import Literal

from pydantic import Field, PositiveFloat

from surgeme.core.settings.section import Section


class SyncSettings(Section):
    method: Literal["auto", "taps", "correlation", "start", "clock"] = Field(
        "auto",
        description="For a file with no `offset`: three `taps` on a landmark, `correlation`, both "
        "files `start` together, or they share a `clock`. `auto` takes taps where both files "
        "show them, else a shared clock if they can have one, and else refuses.",
    )
    tap_window: PositiveFloat = Field(
        60.0, description="Look for taps in this many seconds at each end."
    )
    max_shift: PositiveFloat | None = Field(
        None, description="The most that the two starts can differ, in seconds."
    )
    drift: bool = Field(True, description="Correct the clock's rate if both ends have taps.")
