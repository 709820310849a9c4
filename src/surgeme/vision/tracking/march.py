"""Following one line, step by step, by the evidence just ahead."""

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.ridges import Sight, compiled, fan, ray, section

THINNEST = 2.4  # px; no line is narrower than this after smoothing
CLEAR = 3.5  # floors; evidence above this is no trace and no noise, however strong its neighbours
_LONGEST = 3000  # steps in one march
_TRACE = 0.22  # compression leaves traces of up to this share of a line's contrast beside it


@compiled
def march(sight: Sight, x: float, y: float, angle: float, width: float, gap: float) -> Array:
    """Follow a line one way, over gaps of up to `gap` widths. Rows: x, y, width and evidence.

    The march keeps an account, in credit while the evidence is good and in debt over gaps and
    faint stretches, and is cut back to where the account stood highest.
    """
    path, profile = np.empty((_LONGEST, 4)), np.empty(11)
    rows, columns = sight.frame.shape
    count = kept = crossed = 0
    account = highest = level = usual = 0.0
    blocked = False
    while count < _LONGEST and account > highest - 8:
        onward, found = fan(sight, x, y, angle, width, np.int64(1))
        if found < max(0.75 * level, sight.floor) or count == 0:
            onward, found = fan(sight, x, y, angle, width, np.int64(7))
        if found < max(0.6 * level, sight.floor):  # a wire leaves its catheter, or goes into one
            before = width
            for ratio in (0.6, 0.35, 1.8, 3.0):
                other = max(THINNEST, before * ratio)
                if abs(other - before) > 0.25 * before and other < sight.widest:
                    way, better = fan(sight, x, y, angle, other, np.int64(6 if ratio < 1 else 2))
                    if better > max(1.3 * found, sight.floor, 0.7 * level if ratio > 1 else 0.0):
                        onward, found, width = way, better, other
        if found < sight.floor or blocked:
            px, py, onward, found = _leap(sight, path[:count], x, y, angle, width, gap)
            if found == 0:
                break
            account -= 2 + 0.4 * np.hypot(px - x, py - y) / width
            x, y, blocked = px, py, False
        px, py = x + 1.1 * width * np.cos(onward), y + 1.1 * width * np.sin(onward)
        px, py, across = section(sight, px, py, onward, width, profile)
        turn = abs(onward - angle)
        angle = onward + 0.5 * np.sin(np.arctan2(py - y, px - x) - onward)
        x, y = px, py
        if _alignment(path[:count], x, y, angle, 0.8) > 0.9:
            # It has turned on to itself. Go back to before they met, and try to cross.
            count = _before_meeting(path[:count])
            kept = min(kept, count)
            if count <= max(crossed, 2):
                break
            x, y, width = path[count - 1, 0], path[count - 1, 1], path[count - 1, 2]
            angle = np.arctan2(y - path[count - 3, 1], x - path[count - 3, 0])
            account, crossed, blocked = highest, count + 3, True
            continue
        share = 0.6 if across < 0.7 * width and found > CLEAR * sight.floor else 0.25
        width = min(max(THINNEST, width + share * (across - width)), sight.widest)
        level = found if count == 0 else 0.7 * level + 0.3 * found
        usual = max(level, 0.93 * usual)
        path[count, 0], path[count, 1], path[count, 2], path[count, 3] = x, y, width, found
        count += 1
        account += min(found / min(max(sight.floor, _TRACE * usual), 2.2 * sight.floor) - 1.0, 2.5)
        account -= 2 * max(turn - 0.4, 0.0) * (count > 1)
        if account > highest + (2.0 if found < min(0.45 * usual, CLEAR * sight.floor) else 0.0):
            highest, kept = account, count
        if not (0 < x < columns - 1 and 0 < y < rows - 1):
            break
    return path[:kept].copy()


@compiled
def _leap(
    sight: Sight, path: Array, x: float, y: float, angle: float, width: float, gap: float
) -> tuple[float, float, float, float]:
    """Where the line goes on after a gap of up to `gap` widths: x, y, direction and evidence."""
    best = (x, y, angle, 0.0)
    distance = width
    while distance <= gap * width and best[3] < 3 * sight.floor:
        sides = int(0.8 * distance / width + 1)
        for side in range(-sides, sides + 1):
            bearing = np.arctan(0.5 * side * width / distance)
            px = x + distance * np.cos(angle + bearing)
            py = y + distance * np.sin(angle + bearing)
            for bend in (0.0, -0.25, 0.25):
                onward = angle + 1.6 * bearing + bend
                found = ray(sight, px, py, onward, width)
                if found > max(1.3 * sight.floor, 1.1 * best[3]):
                    if _alignment(path, px, py, onward, 2.0) < 0.8:
                        best = (px, py, onward, found)
                elif found < 0.4 * sight.floor:
                    break
        distance += 1.5 * width
    return best


@compiled
def _alignment(path: Array, x: float, y: float, angle: float, widths: float) -> float:
    """1 if a step runs along the earlier path, 0 if it crosses it, -1 if it is not so near."""
    most = -1.0
    for k in range(1, len(path) - 1 - int(1.5 * widths)):
        if (path[k, 0] - x) ** 2 + (path[k, 1] - y) ** 2 < (widths * path[k, 2]) ** 2:
            dx, dy = path[k + 1, 0] - path[k - 1, 0], path[k + 1, 1] - path[k - 1, 1]
            most = max(most, abs(dx * np.cos(angle) + dy * np.sin(angle)) / np.hypot(dx, dy))
    return most


@compiled
def _before_meeting(path: Array) -> int:
    """The length of a path without its last few points that touch its earlier part."""
    count = len(path)
    while count > max(len(path) - 8, 3):
        x, y = path[count - 1, 0], path[count - 1, 1]
        if _alignment(path[: count - 3], x, y, 0.0, 1.0) < 0:
            break
        count -= 1
    return count
