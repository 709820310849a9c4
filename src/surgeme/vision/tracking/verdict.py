"""In which frames the chosen tip can be believed, and how far."""

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.choice import Options, distance_to
from surgeme.vision.tracking.curves import SURE, runs

GAP_FRAMES, GAP_SECONDS = 6, 0.3  # lost at a switch: more than the signals would bridge
_LEAP = 80.0  # px; or, in a large picture:
_LEAP_SHARE = 0.06  # of its longer side


def judge(chosen: Options, time: Array, size: int) -> tuple[Array, list[int]]:
    """A confidence for each chosen row, 0 if the tip is not seen; and the frames of switches."""
    tip = chosen.tip
    seen = (tip.margin > np.maximum(2, tip.width / 2)) & (tip.clarity > 1.2) & ~_covered(chosen)
    confidence = np.minimum(1 - 1.25 / np.maximum(tip.clarity, 1.3), 0.15 + tip.sharpness).clip(
        0.05, 1
    )
    rows = np.flatnonzero(seen)
    stray = _straying(chosen.take(rows))
    seen[rows[stray > np.interp(confidence[rows], [0.5, 0.8], [1.0, 12.0])]] = False
    confidence[rows] /= 1 + stray**2 / 4
    leap = max(_LEAP, _LEAP_SHARE * size)
    rows = np.flatnonzero(seen)
    for run in np.split(rows, _breaks(chosen.take(rows), time, leap)):
        seen[run] = chosen.weight[run].max(initial=0) > SURE  # or else it is only noise
    rows = np.flatnonzero(seen)
    switches = []
    for k in _breaks(chosen.take(rows), time, leap):
        before, after = chosen.frame[rows[k - 1 : k + 1]]
        half = (
            chosen.frame - (before + after) / 2,
            time[chosen.frame] - time[[before, after]].mean(),
        )
        seen &= (np.abs(half[0]) > GAP_FRAMES / 2) & (np.abs(half[1]) > GAP_SECONDS / 2)
        switches.append(int(after))
    return np.where(seen, confidence, 0.0), switches


def _covered(chosen: Options) -> Array:
    """A faint cover counts only if the wire fades into it, or shortens as it comes or goes."""
    tip = chosen.tip
    broad, fine = (
        level / np.clip(times * np.quantile(level, 0.4), least, 0.25)
        for level, times, least in ((tip.cover, 2.7, 0.035), (tip.disturbance, 2.2, 0.075))
    )
    soft = tip.sharpness < 0.7
    covered = (tip.disturbance > 0.5) | ((broad > 1) & (tip.cover > 0.2))
    tips = chosen.outline[:, -1]
    steps = np.linalg.norm(np.diff(tips, axis=0, prepend=tips[:1], append=tips[-1:]), axis=1)
    for start, end in runs(covered | (broad > 0.8) | ((fine > 0.9) & soft)):
        if max(broad[start:end].max(), fine[start:end].max()) > 1 + 0.6 / (end - start):
            beside = steps[[max(start - 1, 0), min(end + 1, len(tips))]]
            sudden = steps[[start, end]] > 2 * np.median(tip.width) + 2 * beside
            covered[start:end] |= sudden.any() or soft[start:end].mean() > 0.5
    for start, end in runs(~covered):  # a march may have run round the cover's edge
        covered[start:end] = start > 0 and end < len(tips) and end - start <= 2
    return covered


def _straying(chosen: Options) -> Array:
    """How far, in widths, a tip darts out and back within a frame or two."""
    tips = chosen.outline[:, -1] @ [1, 1j]
    stray = np.zeros(len(tips))
    for before, after in ((1, 1), (1, 2), (2, 1)):
        count = len(tips) - before - after
        if count > 0:
            first, own, last = tips[:count], tips[before : before + count], tips[-count:]
            out = np.minimum(np.abs(own - first), np.abs(own - last)) - np.abs(last - first)
            near = chosen.frame[-count:] - chosen.frame[:count] <= 5
            stray[before : before + count] = np.maximum(stray[before : before + count], out * near)
    if len(tips) < 2:
        return stray
    # Among pictures taken far apart, every tip darts.
    usual = np.median(np.abs(np.diff(tips)))
    return np.where(stray > 3 * usual, stray, 0) / np.median(chosen.tip.width)


def _breaks(chosen: Options, time: Array, leap: float) -> list[int]:
    """The rows that cannot show the same instrument as the row before."""
    steps = np.linalg.norm(np.diff(chosen.outline[:, -1], axis=0), axis=1)
    width = chosen.tip.width
    breaks = []
    for k in np.flatnonzero(steps > 8 * np.minimum(width[1:], width[:-1])).tolist():
        one, other = chosen.outline[k : k + 2]
        apart = min(np.median(distance_to(one, other)), np.median(distance_to(other, one)))
        around = np.r_[steps[max(k - 4, 0) : k], steps[k + 1 : k + 5]]
        elapsed = np.diff(chosen.frame[k : k + 2])[0]
        sudden = len(around) > 3 and steps[k] > elapsed * 4 * np.sort(around)[-2]
        changed = max(width[k : k + 2]) > 1.7 * min(width[k : k + 2])
        if (
            len(around) > 3
            and steps[k] > 3 * np.median(around)
            and (apart > leap / 2 or (sudden and steps[k] > elapsed * leap / (1 + changed)))
        ):
            breaks.append(k + 1)
    return breaks
