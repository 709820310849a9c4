"""Giving a pause back to the gesture that it interrupts.

Still instruments show no gesture, so a recogniser may name a pause at random. The trainee would be
told of a repeat, where there was one slow gesture.
"""

from surgeme.core.segments import Segment, Segments
from surgeme.skill.model.attempt import Attempt, Episode

_RESTING = 0.4  # the idle share of every instrument


def without_pauses(attempt: Attempt) -> Segments:
    """The recognised gestures, with two of one label joined across the resting ones between."""
    joined: list[Segment] = []
    anchor = 0  # nothing but rest has followed this one
    for episode in (e for e in attempt.episodes if e.kind == "gesture"):
        segment = Segment(episode.start, episode.end, episode.label, episode.confidence)
        first = next((i for i in range(anchor, len(joined)) if _flank(joined[i], segment)), None)
        if first is not None:
            confidence = max(joined[first].confidence or 0, episode.confidence or 0)
            segment = segment._replace(start=joined[first].start, confidence=confidence)
            del joined[first:]
        if first is not None or not _rests(episode):
            anchor = len(joined)
        joined.append(segment)
    return Segments(joined)


def _flank(before: Segment, after: Segment) -> bool:
    """What lasts longer than both together is a gesture in its own right, however halting."""
    own = before.end - before.start + after.end - after.start
    return before.label == after.label and after.start - before.end <= own


def _rests(episode: Episode) -> bool:
    idle = [value for column, value in episode.values.items() if column.metric == "idle_time"]
    return min(idle, default=0) >= _RESTING * (episode.end - episode.start)
