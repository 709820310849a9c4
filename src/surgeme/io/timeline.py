"""Putting a log's rows in order of time."""

from collections.abc import Callable

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array

# Where clocks start again: the minute, the hour, the day, and counters of 16 to 32 bits.
_PERIODS = np.array(
    [60, 3600, 43200, 86400, *(2.0**bits * tick for bits in (16, 24, 32) for tick in (1e-3, 1e-6))]
)


def in_order(time: Array, error: Callable[[int, str], InputError]) -> tuple[Array, Array | slice]:
    """Times that never decrease, and the rows that they belong to.

    Rows with no time are dropped, a clock that wraps is unwrapped, and shuffled rows are sorted.
    A clock that starts again for no such reason raises `error(row, message)`.
    """
    if np.all(time[1:] >= time[:-1]) and not np.isnan(time[0]):
        return time, slice(None)
    rows = np.flatnonzero(~np.isnan(time))
    if not len(rows):
        raise error(0, "no row has a time. Check the time column.")
    time = time[rows]
    steps = np.diff(time)
    if not np.any(steps < 0):
        return time, rows
    usual = float(np.median(np.abs(steps[steps != 0])))
    back = np.flatnonzero(steps < -5 * usual)
    if len(back) <= max(1, len(time) // 20):
        for i in back:
            after = steps[i] + _PERIODS
            fits = (after >= 0) & (after <= 3 * usual) & (steps[i] < -0.5 * _PERIODS)
            if fits.any():
                time[i + 1 :] += _PERIODS[fits.argmax()]
        _refuse_restart(time, usual, lambda row, message: error(rows[row], message))
    order = np.argsort(time, kind="stable")
    return time[order], rows[order]


def refuse_lone_time(
    written: Array, ordered: Array, error: Callable[[int, str], InputError]
) -> None:
    """A wrong stamp, such as a logger's first 0, would pass for the start or end of the task."""
    if len(ordered) < 20:
        return
    for end, inward in ((0, 1), (-1, -1)):
        lone = ordered[end]
        copies = int(ordered.searchsorted(lone, "right") - ordered.searchsorted(lone))
        if copies > len(ordered) // 20:
            continue
        near = ordered[end + inward * copies]
        rest = abs(ordered[-1 - end] - near)
        # A row that is out of its place needs less distance to be doubted.
        if abs(near - lone) > max(10, rest if written[end] == lone else 0):
            raise error(
                int(np.argmax(written == lone)),
                f"its time is {abs(near - lone):g} s from that of any other row. Correct the time, "
                "or remove the row.",
            )


def _refuse_restart(time: Array, usual: float, error: Callable[[int, str], InputError]) -> None:
    """Sorting is right only if it neither interleaves two series nor opens a new gap."""
    steps, sorted_steps = np.diff(time), np.diff(np.sort(time))
    if steps.min() >= -5 * usual:
        return
    crowded = int(np.sum(sorted_steps < 0.6 * usual)) - int(np.sum(np.abs(steps) < 0.6 * usual))
    if crowded > 2 or sorted_steps.max() > max(steps.max(), 5 * usual):
        row = int(steps.argmin()) + 1
        raise error(
            row,
            f"the clock goes back from {time[row - 1]:g} to {time[row]:g} s. If the file holds "
            "two recordings, split it; if two tools, name them in a column `tool`.",
        )
