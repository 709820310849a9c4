"""Wire that never moves, and so looks like part of the scene."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.background import without_lines
from surgeme.vision.tracking.curves import clear_of, find_curves, heading, through
from surgeme.vision.tracking.march import march
from surgeme.vision.tracking.ridges import ALL_ROUND, Sight, fan
from surgeme.vision.tracking.sightings import Traits, describe
from surgeme.vision.tracking.survey import WIDTHS, Look

_AROUND = np.mgrid[-1:1.1:0.5, -1:1.1:0.5].reshape(2, -1).T  # a click is not exact


def resting_shafts(moving: Sequence[tuple[Sight, Array]], look: Look) -> list[Array]:
    """Lines into which the moving part of the wire runs on, in a good share of the frames.

    A tip may also point into a line of the anatomy, but seldom, and not with its other end free.
    """
    onward = [
        (line, facing[0, :2], k)
        for k, (sight, curve) in enumerate(moving)
        if not (_at_border(sight, curve[0]) or _at_border(sight, curve[-1]))
        for facing in (curve, curve[::-1])
        if len(line := _running_on(sight, facing, look))
    ]
    frames, backed = len({id(sight.frame) for sight, _ in moving}), []
    for line, tip, _ in onward:
        middle = line[len(line) // 2 :][:3]
        tips = {k: end for other, end, k in onward if not clear_of(other, middle, 1.0).all()}
        wander = np.linalg.norm(list(tips.values()) - tip, axis=1).max()
        leaves = _at_border(moving[0][0], line[-1])
        if len(tips) >= max(2, frames / 4) and (leaves or wander > 2 * look.width):
            backed.append((line, {k: tuple(end) for k, end in tips.items()}))
    shafts, tip_of = [], dict[int, tuple]()
    for line, ends in sorted(backed, key=lambda pair: -len(pair[1])):
        if all(tip_of.get(k, end) == end for k, end in ends.items()):  # only one end can run on
            shafts.append(line)
            tip_of |= ends
    return shafts


def _running_on(sight: Sight, curve: Array, look: Look) -> Array:
    """The line beyond a curve's end, if the frame itself shows no seam, or a catheter's end."""
    alone = sight._replace(gain=0.0, floor=max(sight.floor, 0.3 * look.contrast))
    part = curve[: max(3, len(curve) - 3)]
    x, y, width, _ = part[-1]
    width = max(width, look.width) if len(part) < 8 else width
    same = alone._replace(widest=1.6 * width)
    line = _smooth_part(march(same, x, y, heading(part), width, 4.0), heading(part))
    wide = np.convolve(line[:, 2] > 1.45 * width, np.ones(5)) >= 5 if len(line) else np.zeros(0)
    line = line[: max(wide.argmax() - 4, 0)] if wide.any() else line
    long = len(line) > 9 or (len(line) > 5 and _at_border(sight, line[-1]))
    if long and np.linalg.norm(np.diff(line[:7, :2], axis=0), axis=1).max() < 2 * width:
        before, after = np.median(line[:3, 3]), np.median(line[4:12, 3])
        if 0.55 < after / before < 1.8 and np.median(line[:, 3]) > 0.5 * look.contrast:
            return line
    line = _smooth_part(march(alone, x, y, heading(part), width, 4.0), heading(part))
    leaves = len(line) > 12 and _at_border(sight, line[-1])
    if leaves and _of_one_width(sight, line[6:]) and np.median(line[:, 3]) > 0.7 * look.contrast:
        return line
    return line[:0]


def _at_border(sight: Sight, step: Array) -> bool:
    rows, columns = sight.frame.shape
    x, y, width, _ = step
    return bool(min(x, y, columns - 1 - x, rows - 1 - y) < 2 * width)


def _smooth_part(line: Array, angle: float) -> Array:
    """A line up to where it first turns a corner, which a shaft does not."""
    points = line[:, :2] @ [1, 1j]
    ways = np.r_[np.full(3, np.exp(1j * angle)), points[3:] - points[:-3]]
    corners = np.flatnonzero(np.abs(np.angle(ways[3:] * ways[:-3].conj())) > 0.7)
    return line[: corners[0]] if len(corners) else line


def line_at(picture: Array, point: Array) -> tuple[Look, Array] | None:
    """The clearest line that leads away from a point which a person has given."""
    best, most = None, 0.0
    for sign, width in product((-1.0, 1.0), WIDTHS):
        sight = _alone(picture, sign, width)
        for x, y in point + width * _AROUND:
            angle, _ = fan(sight, x, y, 0.0, width, ALL_ROUND)
            x, y = x - 2 * width * np.cos(angle), y - 2 * width * np.sin(angle)
            line = march(sight, x, y, angle, width, 3.0)
            near = line[:30]
            if len(line) > 8 and _of_one_width(sight, near) and (merit := near[:, 3].sum()) > most:
                best, most = (Look.of(line, sign), np.vstack([(x, y, *line[0, 2:]), line])), merit
    return best


def _of_one_width(sight: Sight, curve: Array) -> bool:
    thin, usual, thick = np.quantile(curve[:, 2], [0.15, 0.5, 0.85])
    return bool(thin > 0.7 * usual and thick < min(1.25 * usual, 0.97 * sight.widest))


def unmistakable_line(picture: Array) -> tuple[Look, Array] | None:
    """A line that can only be a wire: long, even and clear, from the border to a sharp free end."""
    found = []
    for sign, width in product((-1.0, 1.0), WIDTHS[:2]):
        sight = _alone(picture, sign, width)
        for rough in find_curves(sight, width):
            look = Look.of(rough, sign)
            own = sight._replace(floor=max(sight.floor, 0.3 * look.contrast))
            strict = through(own, rough[np.abs(rough[:, 3] - look.contrast).argmin()], width)
            if look.contrast > 5 * sight.floor:
                found += [
                    (look, c) for c in (rough, strict) if len(c) > 30 and _wire_like(sight, c, look)
                ]
    return max(found, key=lambda pair: pair[1][:, 3].sum(), default=None)


def _wire_like(sight: Sight, curve: Array, look: Look) -> bool:
    ends = Traits(*describe(sight, curve, look.width, look.contrast).ends.T)
    free = ends.margin.argmax()
    return bool(
        ends.margin.min() < 3 * look.width < ends.margin[free] / 3
        and _of_one_width(sight, curve)
        and np.quantile(curve[:, 3], 0.2) > 0.6 * look.contrast
        and ends.sharpness[free] > 0.75
        and ends.clarity[free] * sight.floor > 0.6 * look.contrast
    )


def _alone(picture: Array, sign: float, width: float) -> Sight:
    """A sight with no background, whose floor is above the picture's own texture."""
    sight = Look(sign, width).sight(picture, without_lines(picture, sign, width))
    return sight._replace(gain=0.0, widest=1.7 * width)
