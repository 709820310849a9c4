"""One pass through a view's frames, searching each a little after it was decoded."""

from collections import deque
from collections.abc import Iterable, Iterator

from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.sightings import Sighting

MEMORY = 350e6  # bytes of frames that may wait
_AHEAD = 144  # frames by which learning runs ahead of searching
_RENEW = 0.85  # of those, the share that is searched before learning again


def watch(shots: Iterable[Shot], scenery: Scenery) -> Iterator[tuple[int, list[Sighting]]]:
    """Each frame's number with what it shows.

    Frames wait until something has moved, since only then can a parked wire be told from the
    scene. If that takes more than `MEMORY`, some are left out: the scene was still in them.
    """
    waiting: deque[Shot] = deque()
    fresh, learnt = 0, False
    for shot in shots:
        room = max(8, int(MEMORY / shot.grey.size))
        ahead = min(_AHEAD, room * 3 // 4)
        waiting.append(shot)
        fresh += 1
        if len(waiting) >= ahead and fresh >= _RENEW * ahead:
            scenery.learn(list(waiting)[-ahead:])
            fresh, learnt = 0, scenery.look is not None
        while learnt and len(waiting) >= ahead:
            yield waiting[0].number, scenery.search(waiting.popleft())
        if len(waiting) > room:
            held = list(waiting)
            waiting = deque(held[:-ahead:2] + held[-ahead:])
    if not learnt or fresh > len(waiting) / 4:
        scenery.learn(list(waiting)[-ahead:])
    while waiting:
        yield waiting[0].number, scenery.search(waiting.popleft())
