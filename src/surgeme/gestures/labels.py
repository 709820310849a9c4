"""Between gesture segments and a label for each sample."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segment, Segments, rows_between
from surgeme.core.types import Array

MAX_GESTURES = 200


def gestures_of(recording: Recording) -> Segments:
    return recording.segments.get("gesture", Segments())


def as_action(recording: Recording, action: str) -> Recording:
    """A training-only recording of one action, labelled from its start to its end."""
    whole = Segments([Segment(*recording.span, action)])
    breaks = gestures_of(recording).named(BREAK)
    return recording.with_segments("action", whole).with_segments(
        "gesture", Segments([*whole, *breaks])
    )


def is_action(recording: Recording) -> bool:
    return "action" in recording.segments


def in_order(labels: Iterable[str]) -> list[str]:
    """Each label once, with G2 before G10."""
    return sorted(set(labels), key=lambda s: (re.sub(r"\d+", lambda n: n[0].zfill(12), s), s))


def vocabulary(recordings: Iterable[Recording]) -> list[str]:
    """The gestures that a recogniser can learn from these recordings."""
    used = (s.label for r in recordings for s in gestures_of(r) if s.end > s.start)
    labels = in_order(label for label in used if label != BREAK)
    if len(labels) < 2:
        found = f"only '{labels[0]}'" if labels else "none"
        raise InputError(
            f"training needs at least two different gestures, but the labels hold {found}. "
            "Name a labels file for each trial in the `labels` column."
        )
    if len(labels) > MAX_GESTURES:
        raise InputError(
            f"the labels hold {len(labels)} different gestures, and the limit is {MAX_GESTURES}. "
            "Give every occurrence of a gesture the same label."
        )
    return labels


def true_codes(recording: Recording, time: Array, labels: Sequence[str]) -> Array:
    """Each time's index into `labels`; -1 if unlabelled, in a break, or outside the task.

    Where gestures overlap, the one that starts later wins.
    """
    codes = gestures_of(recording).codes(time, labels)
    for pause in recording.breaks:
        codes[rows_between(time, pause.start, pause.end)] = -1
    if recording.start is not None:
        codes[rows_between(time, -np.inf, recording.start)] = -1
    if recording.end is not None:
        codes[rows_between(time, recording.end, np.inf)] = -1
    return codes


def refuse_unlearnable(codes: Array) -> None:
    if len(np.unique(codes[codes >= 0])) < 2:
        raise InputError(
            "under two gestures have samples. Give the labels' times in seconds from the first "
            "sample, and check each trial's `start` and `end`."
        )


def runs(codes: Array) -> tuple[Array, Array, Array]:
    """The first row, the row after the last, and the value of each run of equal values."""
    starts = np.flatnonzero(np.r_[len(codes) > 0, codes[1:] != codes[:-1]])
    return starts, np.r_[starts, len(codes)][1:], codes[starts]


def to_segments(edges: Array, codes: Array, belief: Array, labels: Sequence[str]) -> Segments:
    """Frames as segments. Frame i lasts from `edges[i]` to `edges[i + 1]`; code -1 is left out.

    A segment's confidence is the mean of `belief`, each frame's probability of its code.
    """
    return Segments(
        Segment(float(edges[a]), float(edges[b]), labels[code], round(float(belief[a:b].mean()), 4))
        for a, b, code in zip(*runs(codes), strict=True)
        if code >= 0 and edges[b] > edges[a]
    )


def merged_names(labels: Iterable[str], merge: str | Mapping[str, str]) -> dict[str, str]:
    """New labels by old. In `11234455`, the nth character is the class of gesture n.

    Gestures are numbered by the number in their label, if each has its own, or else in order.
    Those past the end of the text stay as they are.
    """
    known = in_order(labels)
    if not isinstance(merge, str):
        if unknown := [label for label in merge if label not in known]:
            raise InputError(f"cannot merge '{unknown[0]}': the gestures are {', '.join(known)}.")
        return dict(merge)
    if not merge.isalnum():
        raise InputError(f"merge '{merge}' needs one digit for each gesture, as in 11234455.")
    numbers = [int(n[0]) if (n := re.search(r"\d+$", label)) else 0 for label in known]
    if 0 in numbers or len(set(numbers)) < len(numbers):
        numbers = list(range(1, len(known) + 1))
    classes = {old: merge[n - 1] for old, n in zip(known, numbers, strict=True) if n <= len(merge)}
    names = {old: "+".join(o for o in classes if classes[o] == c) for old, c in classes.items()}
    if all(old == new for old, new in names.items()):
        raise InputError(
            f"merge '{merge}' joins none of {', '.join(known)}. Give gestures that belong together "
            "the same digit, at the places of their numbers."
        )
    return names


def merge_gestures(
    recordings: Sequence[Recording], merge: str | Mapping[str, str] | None
) -> list[Recording]:
    if not merge:
        return list(recordings)
    names = merged_names(vocabulary(recordings), merge)
    return [
        recording.with_segments(
            "gesture",
            Segments(s._replace(label=names.get(s.label, s.label)) for s in gestures_of(recording)),
        )
        for recording in recordings
    ]
