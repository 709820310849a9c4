"""One row of a metrics table."""

from typing import NamedTuple


class Measurement(NamedTuple):
    tool: str  # `both` for two-handed metrics
    kind: str  # `all`, `stage` or `gesture`
    stage: str  # the label, or `all`
    metric: str
    value: float | None  # the mean over occurrences; None where it cannot be measured
    unit: str
    occurrences: int
    valid: float  # the share of the time that was observed, 0 to 1
    reason: str | None  # why the value is missing
