"""Dynamic time warping of one course against many."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array
from surgeme.skill.model.signature import POINTS, Course

_LONGEST_STRIDE = 3
_FREE_START = POINTS // 10  # a recording may begin a little after the other


def step_costs(course: Course, others: Sequence[Course]) -> Array:
    """The distance of every point from every other's: points × others × points.

    Each block that all have counts the same, in units of the others' spread.
    """
    squares, blocks = np.zeros((POINTS, len(others) * POINTS), np.float32), 0
    for name, own in course.blocks.items():
        if all(name in o.blocks and o.blocks[name].shape == own.shape for o in others):
            theirs = np.vstack([other.blocks[name] for other in others])
            sizes = np.einsum("ij,ij->i", theirs, theirs)
            if (spread := sizes.mean()) > 1e-9:
                squares += ((own**2).sum(axis=1)[:, None] + sizes - 2 * own @ theirs.T) / spread
                blocks += 1
    return np.sqrt(squares.clip(0) / max(blocks, 1)).reshape(POINTS, len(others), POINTS)


def accumulate(costs: Array) -> Array:
    """The least summed cost of reaching each cell.

    Each of the course's points is matched once, and moves on by 0 to 3 of the other's. So whole
    rows are worked at a time, and sums that end at different places can be compared.
    """
    totals = np.empty_like(costs)
    before = np.full(costs.shape[1:], np.inf, costs.dtype)
    before[:, :_FREE_START] = 0
    for cost, total in zip(costs, totals, strict=True):
        total[:] = before
        for stride in range(1, _LONGEST_STRIDE + 1):
            np.minimum(total[:, stride:], before[:, :-stride], out=total[:, stride:])
        total += cost
        before = total
    return totals


def likeness(course: Course, others: Sequence[Course], nearest: int = 5) -> tuple[float, float]:
    """The mean distance from the nearest others, and the share of their course that it covers."""
    ends = accumulate(step_costs(course, others))[-1] / POINTS
    best = np.argsort(ends.min(axis=1))[:nearest]
    covered = POINTS - ends[best, ::-1].argmin(axis=1)  # the furthest of equal ends
    return float(ends[best].min(axis=1).mean()), float(np.median(covered)) / POINTS


def matched_points(totals: Array) -> Array:
    """From one other's totals (points × points): its match for each of the course's points."""
    path = [int(totals[-1].argmin())]
    for row in totals[-2::-1]:
        first = max(path[-1] - _LONGEST_STRIDE, 0)
        path.append(first + int(row[first : path[-1] + 1].argmin()))
    return np.array(path[::-1])
