"""A flat aortic arch with three branches, and the routes that a wire takes through it."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from surgeme.core.scene import Point
from surgeme.core.settings.anatomy import Target
from surgeme.core.types import Array

Side = Literal["bottom", "right", "top", "left"]

#: The plan is drawn in millimetres, with the wire entering from below.
_FIELD = (192.0, 160.0)
_AORTA_RADIUS = 12.0
_ARCH_CENTRE, _ARCH_RADIUS = np.array([96.0, 94.0]), 40.0
_BEND = 5.0  # how widely a wire rounds a corner


class _Branch(NamedTuple):
    origin: float  # degrees round the arch
    turn: float  # degrees from the aorta's direction
    length: float
    diameter: float


_BRANCHES = {
    "left_subclavian": _Branch(38, 48, 48, 12),
    "left_carotid": _Branch(78, 72, 42, 9),
    "brachiocephalic": _Branch(116, 92, 46, 10),
}
TARGETS = tuple(_BRANCHES)


@dataclass(frozen=True, eq=False)
class Route:
    """From the edge of the picture to a target, with a row for each millimetre of depth."""

    points: Array  # pixels
    normals: Array
    fork: float  # the depth up to which the route is the aorta's own

    @property
    def length(self) -> float:
        return len(self.points) - 1.0


@dataclass(frozen=True, eq=False)
class Phantom:
    pixel_size: float  # mm
    clearance: Array  # pixels to the wall of the nearest tube, negative outside the lumen
    routes: dict[str, Route]
    targets: dict[str, Target]
    gates: dict[str, tuple[Point, Point]]

    @property
    def lumen(self) -> Array:
        return self.clearance > 0

    def clearance_at(self, points: Array) -> Array:
        where = points.astype(np.float32).reshape(1, -1, 2)
        found = cv2.remap(
            self.clearance, where[..., 0], where[..., 1], cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )  # fmt: skip
        return found.reshape(points.shape[:-1])


@cache
def aortic_phantom(pixel_size: float = 0.5, entry: Side = "bottom") -> Phantom:
    """At 0.5 mm a pixel, the picture is 384 × 320 (320 × 384 for a wire from the side)."""
    turns = ("bottom", "right", "top", "left").index(entry)
    width, height = (2 * round(side / pixel_size / 2) for side in _FIELD)

    def place(plan: Array) -> Array:
        points, (across, down) = plan / pixel_size, (width, height)
        for _ in range(turns):
            points = np.stack([points[..., 1], across - 1 - points[..., 0]], axis=-1)
            across, down = down, across
        return points

    def point(plan: Array) -> Point:
        x, y = place(plan).round(1).tolist()
        return x, y

    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) * pixel_size
    clearance = np.rot90(_clearance(grid) / pixel_size, turns).astype(np.float32, order="C")
    routes, targets = {}, {}
    for name, branch in _BRANCHES.items():
        plan, origin = _route(branch)
        points = place(plan)
        heading = np.gradient(points, axis=0)
        normals = heading[:, ::-1] * (-1, 1) / np.linalg.norm(heading, axis=1, keepdims=True)
        routes[name] = Route(points, normals, origin - 3 * _BEND)
        targets[name] = Target(
            point=point(plan[-1]), diameter=branch.diameter, distance=origin, angle=branch.turn
        )
    gate = _on_arch(0) + np.array([[-1.4, 0], [1.4, 0]]) * _AORTA_RADIUS
    return Phantom(
        pixel_size, clearance, routes, targets, {"arch": (point(gate[0]), point(gate[1]))}
    )


def _on_arch(degrees: float | Array) -> Array:
    angle = np.radians(degrees)
    return _ARCH_CENTRE + _ARCH_RADIUS * np.stack([np.cos(angle), -np.sin(angle)], axis=-1)


def _branch_end(branch: _Branch, short: float = 0) -> Array:
    heading = np.radians(branch.origin + 90 - branch.turn)
    step = np.array([np.cos(heading), -np.sin(heading)])
    return _on_arch(branch.origin) + (branch.length - short) * step


def _clearance(grid: Array) -> Array:
    """Millimetres to the wall of the nearest tube."""

    def to_line(start: Array, end: Array) -> Array:
        along = np.clip((grid - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        return np.asarray(np.linalg.norm(grid - start - along[..., None] * (end - start), axis=-1))

    to_arch = np.abs(np.linalg.norm(grid - _ARCH_CENTRE, axis=-1) - _ARCH_RADIUS)
    aorta = [
        np.where(grid[..., 1] <= _ARCH_CENTRE[1], to_arch, np.inf),
        to_line(_on_arch(0), _on_arch(0) + np.array([0, _FIELD[1]])),
        to_line(_on_arch(180), _on_arch(180) + np.array([0, 30])),
    ]
    branches = [
        b.diameter / 2 - to_line(_on_arch(b.origin), _branch_end(b)) for b in _BRANCHES.values()
    ]
    return np.asarray(np.max([_AORTA_RADIUS - np.min(aorta, axis=0), *branches], axis=0))


def _route(branch: _Branch) -> tuple[Array, int]:
    """The plan of a route, and the depth of the branch's origin."""
    entry = np.array([_on_arch(0)[0], _FIELD[1]])
    corners = np.vstack(
        [entry, _on_arch(np.arange(branch.origin + 1)), _branch_end(branch, short=8)]
    )
    depth = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    reach = int(3 * _BEND)
    kernel = cv2.getGaussianKernel(2 * reach + 1, _BEND).ravel()
    columns = [np.interp(np.arange(depth[-1]), depth, column) for column in corners.T]
    rounded = [
        np.convolve(np.pad(column, reach, "reflect", reflect_type="odd"), kernel, "valid")
        for column in columns
    ]
    return np.column_stack(rounded), round(depth[-2])
