"""One trainee's trials in order: the learning curve, a run of successes, and CUSUM."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from surgeme.core.settings.skill import SkillSettings
from surgeme.core.types import Array


class Curve(NamedTuple):
    """The power law of practice; or, if a value is not above zero, a line in log(attempt)."""

    intercept: float
    slope: float
    power_law: bool
    first: float  # as fitted, at the first and the last attempt
    last: float
    change_low: float  # the 95% interval of last less first; NaN with two trials
    change_high: float


def curve_at(intercept: float, slope: float, power_law: bool, attempts: Array) -> Array:
    line = intercept + slope * np.log(attempts)
    return np.asarray(np.exp(line) if power_law else line)


def learning_curve(attempts: Array, values: Array) -> Curve | None:
    """Attempts count from 1. None without values at two different attempts."""
    attempts, values = attempts[np.isfinite(values)], values[np.isfinite(values)]
    if len(set(attempts)) < 2:
        return None
    power_law = bool((values > 0).all())
    x, y = np.log(attempts), np.log(values) if power_law else values
    centred = x - x.mean()
    slope = centred @ (y - y[0]) / (centred @ centred)
    intercept, freedom = y.mean() - slope * x.mean(), len(x) - 2
    misfit = ((y - intercept - slope * x) ** 2).sum()
    half = (
        stdtrit(freedom, 0.975) * np.sqrt(misfit / freedom / (centred @ centred))
        if freedom
        else np.nan
    )
    first, last = curve_at(intercept, slope, power_law, np.array([attempts.min(), attempts.max()]))
    rises = (slope + np.array([-half, half])) * np.ptp(x)
    low, high = first * np.expm1(rises.clip(max=50)) if power_law else rises
    return Curve(intercept, slope, power_law, first, last, low, high)


def first_run(met: Sequence[bool | None], length: int) -> int | None:
    """The index that completes the first `length` successes in a row. An unknown breaks a run."""
    run = 0
    for i, success in enumerate(met):
        run = run + 1 if success else 0
        if run == length:
            return i
    return None


class Cusum(NamedTuple):
    """Wald's sequential test of two failure rates, as it is charted for learners of a procedure."""

    step: float  # a success takes this off; a failure adds the rest of 1
    limit: float  # the distance between decision lines

    @classmethod
    def of(cls, settings: SkillSettings) -> Cusum:
        good, bad = settings.acceptable_failure, settings.unacceptable_failure
        failing, passing = math.log(bad / good), math.log((1 - good) / (1 - bad))
        bound = math.log((1 - settings.cusum_error) / settings.cusum_error)
        return cls(passing / (failing + passing), bound / (failing + passing))

    def chart(self, met: Sequence[bool | None]) -> tuple[list[float], str]:
        """The running sum, and the latest verdict. The test begins anew after each verdict, so
        that early failures do not count against a trainee for ever."""
        sums, total, origin, verdict = [], 0.0, 0.0, "undecided"
        for success in met:
            total += 0 if success is None else -self.step if success else 1 - self.step
            sums.append(total)
            if abs(total - origin) >= self.limit - 1e-9:
                verdict, origin = "acceptable" if total < origin else "not yet", total
        return sums, verdict
