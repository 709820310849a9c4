"""From the senders' timestamps to one clock that never goes back."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from surgeme.live.igtl.framing import TICKS

LONGEST_LEAP = 60.0  # seconds by which a stamp may outrun our own clock and still be believed
_SAME_CLOCK = 2.0  # seconds
_STUCK = 1.5  # seconds; some clocks tick only once a second
_JITTER = 0.25  # seconds


@dataclass(slots=True)
class _Sender:
    origin: int | None = None  # the stamp of our time 0
    stamp: int = 0
    stamped: float = 0.0  # when that stamp first arrived
    time: float = -_SAME_CLOCK


class Clock:
    """Seconds from the first message. Stamps are believed wherever they can be, and else the time
    of arrival stands in. Tools whose stamps agree share one origin, and so stay in step."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.latest = 0.0
        self._note = note
        self._arrived: float | None = None  # when the latest time did
        self._origins: deque[int] = deque([0], maxlen=16)
        self._senders: dict[str, _Sender] = {}

    def now(self, arrival: float) -> float:
        return self.latest + (0.0 if self._arrived is None else arrival - self._arrived)

    def time(self, tool: str, stamp: int, arrival: float) -> float:
        sender = self._senders.get(tool) or self._senders.setdefault(tool, _Sender())
        now = self.now(arrival)
        if stamp != sender.stamp:
            sender.stamp, sender.stamped = stamp, arrival
        if stamp and arrival - sender.stamped < _STUCK:
            time = self._believed(tool, sender, now)
        else:
            time = now
            if sender.time > 0:  # the first stamp of a clock may well be 0
                self._note(f"{tool} has no running clock, so its samples are timed on arrival.")
        if time < sender.time:
            self._note(f"Some timestamps of {tool} step back, and were held at the one before.")
        sender.time = time = max(time, sender.time)
        if time > self.latest or self._arrived is None:
            self.latest, self._arrived = time, arrival
        return time

    def _believed(self, tool: str, sender: _Sender, now: float) -> float:
        if sender.origin is not None:
            time = (sender.stamp - sender.origin) / TICKS
            if sender.time - _JITTER <= time <= now + LONGEST_LEAP:
                return time
            self._note(f"The clock of {tool} jumped. Ours was used to join the two parts.")
        for origin in self._origins:
            if sender.time <= (sender.stamp - origin) / TICKS <= now + _SAME_CLOCK:
                break
        else:
            if sender.origin is None and len(self._origins) > 1:
                self._note(f"{tool} has a clock of its own, which was aligned on arrival.")
            origin = sender.stamp - int(now * TICKS) - 1
            self._origins.appendleft(origin)
        sender.origin = origin
        return (sender.stamp - origin) / TICKS
