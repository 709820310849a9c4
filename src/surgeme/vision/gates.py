"""Stages from the lines that the tip crosses."""

from collections.abc import Mapping

import numpy as np

from surgeme.core.scene import Point
from surgeme.core.segments import Segment, Segments
from surgeme.core.types import Array
from surgeme.vision.wire import Wire

#: The gate that ends a stage and starts none.
END = "end"


def gate_times(wire: Wire, gates: Mapping[str, tuple[Point, Point]]) -> dict[str, float]:
    """When the tip first passes each gate that it does pass.

    A tip first seen, or found again, with its shaft through a gate has passed it by then.
    """
    if not len(wire):
        return {}
    found_again = np.r_[True, wire.time[1:] - wire.until[:-1] > 1e-6] & wire.shaped
    times = {}
    for name, gate in gates.items():
        share = _crossings(wire.steady_tip, gate)
        passed = (wire.time[:-1] + share * np.diff(wire.time))[np.isfinite(share)].tolist()
        if wire.shape is not None:
            through = np.isfinite(_crossings(wire.shape[found_again], gate)).any(axis=1)
            passed += wire.time[found_again][through].tolist()
        if passed:
            times[name] = min(passed)
    return times


def gate_stages(
    times: Mapping[str, float], start: float, end: float, first_stage: str | None = None
) -> Segments:
    """Each stage lasts from its gate to the next gate passed, so going back costs its own time."""
    opening = [(first_stage, start)] if first_stage else []
    passed = opening + sorted(times.items(), key=lambda gate: gate[1])
    ends = [time for _, time in passed[1:]] + [end]
    return Segments(
        Segment(begin, finish, name)
        for (name, begin), finish in zip(passed, ends, strict=False)
        if finish > begin and name.casefold() != END
    )


def _crossings(lines: Array, gate: tuple[Point, Point]) -> Array:
    """How far along each step of lines (… × k × 2) it meets the gate, 0 to 1; else NaN."""
    one, other = (complex(*point) for point in gate)
    # In the gate's own frame it runs from 0 to 1 along the real axis.
    place = (lines @ [1, 1j] - one) / (other - one)
    before, after = place[..., :-1], place[..., 1:]
    crosses = (before.imag > 0) != (after.imag > 0)
    share = before.imag / np.where(crosses, before.imag - after.imag, np.nan)
    along = before.real + share * (after.real - before.real)
    return np.where((along >= 0) & (along <= 1), share, np.nan)
