"""One pass through a view's frames, searching each a little after it was decoded."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from surgeme.core.types import Array
from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.search import Search
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.sightings import Sighting

MEMORY = 350e6  # bytes of frames that may wait
_AHEAD = 144  # frames by which learning runs ahead of searching
_RENEW = 0.85  # of those, the share that is searched before learning again


def watch(
    shots: Iterable[Shot], scenery: Scenery, manual: Mapping[int, Array]
) -> Iterator[tuple[Shot, list[Sighting]]]:
    """Each frame with what it shows.

    Frames wait until something has moved, since only then can a parked wire be told from the
    scene. If they outgrow `MEMORY` meanwhile, some are left out.
    """
    search = Search(scenery)
    waiting: deque[Shot] = deque()
    fresh = balance = 0  # frames since learning; and of those searched, with a curve less without

    def searched() -> tuple[Shot, list[Sighting]]:
        nonlocal balance
        found = search(shot := waiting.popleft())
        balance += 1 if found else -1
        return shot, found

    for shot in shots:
        room = max(16, int(MEMORY / shot.grey.size))
        ahead = min(_AHEAD, room * 3 // 4)
        waiting.append(shot)
        fresh += 1
        if len(waiting) >= ahead and fresh >= _RENEW * ahead:
            scenery.learn(list(waiting)[-ahead:], manual, balance < 0)
            fresh = balance = 0
        while scenery.sight and len(waiting) >= ahead:
            yield searched()
        if len(waiting) > room:
            held = list(waiting)
            waiting = deque(held[:-ahead:2] + held[-ahead:])
            del held
    if not scenery.sight or fresh > len(waiting) / 4:
        scenery.learn(list(waiting)[-ahead:], manual, balance < 0, last=True)
    while waiting:
        yield searched()
