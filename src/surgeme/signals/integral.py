"""Running totals, so that any stretch of a trial is summed by two look-ups."""

from functools import cached_property
from typing import Self

import numpy as np

from surgeme.core.types import Array


class Integral:
    """`amounts[i]` accrues evenly from `time[i]` to `time[i + 1]`."""

    def __init__(self, time: Array, amounts: Array) -> None:
        self.time, self.amounts = time, amounts

    @cached_property
    def total(self) -> Array:
        return np.concatenate([[0.0], self.amounts.cumsum()])

    @classmethod
    def of_rate(cls, time: Array, rate: Array, steps: Array) -> Self:
        """By the trapezoid rule; `steps` are the time steps, with 0 across gaps."""
        return cls(time, (rate[1:] + rate[:-1]) * (steps / 2))

    def over(self, pieces: Array) -> float:
        """The total within intervals, given as rows of start and end."""
        if not len(self.time):
            return 0.0
        if len(pieces) == 1 and pieces[0, 0] <= self.time[0] and pieces[0, 1] >= self.time[-1]:
            return float(self.amounts.sum())
        bounds = np.interp(pieces, self.time, self.total).tolist()
        return float(sum(end - start for start, end in bounds))
