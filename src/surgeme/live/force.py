"""A sensor's running force, and an alert each time that it passes the threshold."""

import math
from collections.abc import Sequence

import numpy as np

from surgeme.core.settings import Settings
from surgeme.live.events import Event, Reporter

_CALM = 0.5  # seconds below the threshold that end an alert, so that chatter raises only one


class RunningForce:
    def __init__(self, tool: str, unit: str, settings: Settings, report: Reporter) -> None:
        self._tool, self._unit, self._report = tool, unit, report
        self._threshold = settings.force_threshold if unit == "N" else None
        if settings.force_threshold and unit != "N":
            report.error(
                f"No force alerts for {tool}: it states no unit, and the threshold is in newtons. "
                "Give the unit with --force-unit."
            )
        self._zeroing = settings.force_bias
        self._opening: list[tuple[float, Sequence[float]]] = []
        self._bias: Sequence[float] = (0.0, 0.0, 0.0)
        self.time = -math.inf
        self._force: float | None = None
        self._count, self._sum, self._max = 0, 0.0, 0.0
        self._alerts = 0
        self._above: float | None = None  # when the open alert was last above the threshold
        self._peak = 0.0

    def add(self, time: float, force: Sequence[float]) -> None:
        if not all(abs(value) < 1e15 for value in force):
            self._force = None
        elif not self._zeroing:
            self._take(time, math.dist(force, self._bias[: len(force)]))
        elif not self._opening or time < self._opening[0][0] + self._zeroing:
            self._opening.append((time, force))
        else:
            self._bias = np.mean([own for _, own in self._opening], axis=0).tolist()
            opening, self._opening, self._zeroing = self._opening, [], None
            for sample in (*opening, (time, force)):
                self.add(*sample)
        self.time = time

    def _take(self, time: float, force: float) -> None:
        self._force, self._max = force, max(self._max, force)
        self._count, self._sum = self._count + 1, self._sum + force
        if self._above is not None and time - self._above > _CALM:
            self._report.tell("alert_end", time=self._above, tool=self._tool, peak=self._peak)
            self._above, self._peak = None, 0.0
        if self._threshold and force > self._threshold:
            if self._above is None:
                self._alerts += 1
                self._report.tell(
                    "alert", time=time, tool=self._tool, force=force, threshold=self._threshold,
                    text=f"{self._tool} is above {self._threshold:g} N at {time:.1f} s.",
                )  # fmt: skip
            self._above, self._peak = time, max(self._peak, force)

    def figures(self, current: bool) -> Event:
        return {
            "force": self._force if current else None,
            "mean_force": self._sum / self._count if self._count else None,
            "max_force": self._max if self._count else None,
            "force_unit": self._unit,
            "alert": current and self._above is not None,
            "alerts": self._alerts if self._threshold else None,
        }
