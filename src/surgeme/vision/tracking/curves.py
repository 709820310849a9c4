"""Every line in one frame that could be a wire, in one piece across its faded stretches."""

import math
from itertools import combinations, product

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.march import march
from surgeme.vision.tracking.pixels import peaks
from surgeme.vision.tracking.ridges import ALL_ROUND, Sight, compiled, fan

GAP = 10.0  # wire widths that a march may leap
SURE = 16.0  # the weight of a curve that is no accident
_TRIES = 10  # seeds followed in one frame
_SHORTEST = 4  # steps; anything shorter is a spot


def find_curves(sight: Sight, width: float, likely: Array | None = None) -> list[Array]:
    """Rows of x, y, width and evidence for each curve, the weightiest first.

    `likely` are places to try besides those that stand out.
    """
    curves: list[Array] = []
    seeds = peaks(sight, round(width))
    seeds = seeds[np.argsort(-seeds[:, 2])[:200]]
    for waiting in (seeds, seeds[:0] if likely is None else likely):
        for curve in curves:
            waiting = waiting[clear_of(curve, waiting, 2.0)]
        for _ in range(_TRIES):
            if not len(waiting):
                break
            curve = through(sight, waiting[0], width)
            waiting = waiting[1:]
            if len(curve):
                waiting = waiting[clear_of(curve, waiting, 2.0)]
                curves = _add(curves, curve)
    return sorted(_join(curves), key=lambda curve: -weight(curve, sight.floor))


def weight(curve: Array, floor: float) -> float:
    """Length in widths, counting for more where the line is clear, with diminishing returns."""
    return float(np.log(np.maximum(curve[:, 3] / floor, 1)).sum())


def heading(curve: Array, steps: int = 3) -> float:
    """The direction in which a curve leaves its last point."""
    back = max(-1 - steps, -len(curve))
    return math.atan2(curve[-1, 1] - curve[back, 1], curve[-1, 0] - curve[back, 0])


def through(sight: Sight, seed: Array, width: float) -> Array:
    """March one way from a seed, then the other way from a few steps along."""
    angle, evidence = fan(sight, seed[0], seed[1], 0.0, width, ALL_ROUND)
    if evidence < 1.3 * sight.floor:
        return np.empty((0, 4))
    onward = march(sight, seed[0], seed[1], angle, width, GAP)
    if len(onward) < 2:
        x, y, angle = seed[0], seed[1], angle + np.pi
        return march(sight, x, y, angle, width, GAP)
    x, y, width, _ = onward[0]
    back = march(sight, x, y, heading(onward[:3][::-1]), width, GAP)
    if len(back) > 3 and len(onward) > 3 and not clear_of(onward[3:], back[3:], 0.8).all():
        # A seed in a hook or a loop: one march, from the far end, knows where it has been.
        longer = max(onward, back, key=len)
        x, y, width, _ = longer[-2]
        whole = march(sight, x, y, heading(longer[-5:][::-1]), width, GAP)
        return np.concatenate([longer[:-3:-1], whole]) if 2 * len(whole) > len(longer) else longer
    return np.concatenate([back[::-1], onward])


@compiled
def clear_of(curve: Array, points: Array, widths: float) -> Array:
    """Which of `points` are more than so many widths from a curve."""
    clear = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        clear[i] = True
        for k in range(len(curve)):
            dx, dy = curve[k, 0] - points[i, 0], curve[k, 1] - points[i, 1]
            if dx * dx + dy * dy <= (widths * curve[k, 2]) ** 2:
                clear[i] = False
                break
    return clear


def _longest_stretch(curve: Array, clear: Array, least: int) -> Array:
    """The longest part of a curve that at most crosses another, and does not run along it."""
    if clear.all():
        return curve
    clear = clear.copy()
    for start, end in runs(~clear):
        clear[start:end] = end - start <= 4 and start > 0 and end < len(clear)
    start, end = max(runs(clear), key=lambda run: run[1] - run[0], default=(0, 0))
    return curve[start:end] if end - start >= least else curve[:0]


def runs(flags: Array) -> list[list[int]]:
    padded = np.concatenate([[False], flags, [False]])
    return np.nonzero(padded[1:] != padded[:-1])[0].reshape(-1, 2).tolist()


def _add(curves: list[Array], new: Array) -> list[Array]:
    """Where two curves run together, the one with more evidence keeps the shared part."""
    kept: list[Array] = []
    for curve in sorted([*curves, new], key=lambda curve: -curve[:, 3].sum()):
        for other in kept:
            curve = _longest_stretch(curve, clear_of(other, curve, 1.2), _SHORTEST)
        if len(curve) >= _SHORTEST:
            kept.append(curve)
    return kept


def _join(curves: list[Array]) -> list[Array]:
    """Put pieces together whose ends point at each other, the surest pair first."""
    while len(curves) > 1:
        options = [
            (_join_cost(first, second), i, j, first, second)
            for i, j in combinations(range(len(curves)), 2)
            for first, second in product(*((curves[k], curves[k][::-1]) for k in (i, j)))
        ]
        cost, i, j, first, second = min(options, key=lambda option: option[0])
        if cost > 1:
            break
        curves = [curve for k, curve in enumerate(curves) if k not in (i, j)]
        curves.append(np.concatenate([first, second[::-1]]))
    return curves


def _join_cost(first: Array, second: Array) -> float:
    """Under 1 if the last points of the two curves face each other across a believable gap."""
    dx, dy = (second[-1, :2] - first[-1, :2]).tolist()
    gap = math.hypot(dx, dy) / max(first[-1, 2], second[-1, 2])
    shorter, longer = sorted((first[:, 3].sum(), second[:, 3].sum()))
    # A long gap needs a long piece beyond it, measured in steps as clear as the main piece's.
    allowed = GAP / 2 + 3 * shorter / longer * max(len(first), len(second))
    if gap > allowed:
        return np.inf
    out, back = heading(first, 5), heading(second, 5) + np.pi
    if gap < 3:
        return (1 - math.cos(out - back)) / 1.2
    bearing = math.atan2(dy, dx)
    before, after = (math.remainder(turn, math.tau) for turn in (bearing - out, back - bearing))
    # On a circular arc the two turns are equal.
    return max(gap / allowed, abs(before - after) / 0.9, abs(before + after) / 2.0)
