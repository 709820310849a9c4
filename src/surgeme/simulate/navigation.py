"""How a simulated surgeon drives a wire to a target: pushes, pauses, wrong turns and collisions."""

from typing import Any, NamedTuple

import numpy as np

from surgeme.core.segments import Segment, Segments
from surgeme.core.types import Array
from surgeme.simulate.phantom import Phantom

_START = 28.0  # mm of wire in view at first
_TIP = 16.0  # mm that bend when the tip leans
_BOW = 55.0  # mm that buckle behind a held tip


class Pose(NamedTuple):
    """`lean` (the tip) and `bow` (the shaft) are signed shares of the room beside the route."""

    route: str
    depth: float  # mm
    lean: float = 0.0
    bow: float = 0.0


class Navigation:
    """One attempt, as minimum-jerk moves between poses.

    `skill` runs from 0 (a novice) to 1 (an expert), and `pace` multiplies every speed. With a
    `catheter`, the wire starts inside one parked at that depth in mm, and withdraws into it.
    """

    def __init__(
        self,
        phantom: Phantom,
        target: str,
        rng: np.random.Generator,
        *,
        skill: float,
        pace: float,
        width: float,
        collisions: int | None,
        catheter: float | None,
    ) -> None:
        self.phantom, self._rng, self._skill, self._pace = phantom, rng, skill, pace
        self._radius = width / 2
        self._start = catheter or _START
        self._times, self._poses = [0.0], [Pose(target, self._start)]
        self._events: list[Segment] = []
        self._plan(target, collisions)
        if catheter:
            self._move(2.0, depth=catheter, lean=0.0)
            self._move(0.5)

    @property
    def duration(self) -> float:
        return self._times[-1]

    def events(self, label: str) -> Segments:
        """The spans of each `collision`, `rest` at the wall, free `bow` or `retraction`."""
        return Segments(self._events).named(label)

    def poses(self, time: Array) -> list[Pose]:
        step = np.interp(time, self._times, np.arange(len(self._times)))
        move = np.minimum(step.astype(int), len(self._times) - 2)
        u = (step - move)[:, None]
        numbers = np.array([pose[1:] for pose in self._poses])
        eased = numbers[move] + np.diff(numbers, axis=0)[move] * u**3 * (10 - 15 * u + 6 * u * u)
        return [Pose(self._poses[m + 1].route, *row) for m, row in zip(move, eased, strict=True)]

    def wire(self, pose: Pose, count: int) -> Array:
        """Points from entry to tip, in pixels."""
        depth = np.linspace(0, pose.depth, count)
        centre, normal, room = self._beside(pose.route, depth)
        lean = np.clip(1 + (depth - pose.depth) / _TIP, 0, 1) ** 2
        bow = np.sin(np.pi * np.clip((pose.depth - depth) / min(_BOW, pose.depth), 0, 1)) ** 2
        return centre + normal * (room * (pose.lean * lean + pose.bow * bow))[:, None]

    def force(self, time: Array) -> Array:
        """Newtons on the phantom: friction while the wire slides, and far more in a collision."""
        depth, lean, bow = np.array([pose[1:] for pose in self.poses(time)]).T
        colliding = self.events("collision").codes(time, ["collision"]) == 0
        heavy = 1.6 - self._skill
        sliding = np.abs(np.gradient(depth, time)) * depth * 2e-5
        return np.asarray(heavy * (0.05 + sliding + 0.15 * lean**4 + 1.2 * np.abs(bow) * colliding))

    def _beside(self, name: str, depth: Array) -> tuple[Array, Array, Array]:
        """The route's points and normals, and the pixels that the wire can move to either side."""
        route = self.phantom.routes[name]
        rows = np.arange(len(route.points))
        room = self.phantom.clearance_at(route.points) - self._radius
        table = np.column_stack([route.points, route.normals, room])
        found = np.column_stack([np.interp(depth, rows, column) for column in table.T])
        return found[:, :2], found[:, 2:4], found[:, 4]

    def _plan(self, target: str, collisions: int | None) -> None:
        rng, routes = self._rng, self.phantom.routes
        trouble = (1.15 - self._skill) * (self.phantom.targets[target].vascular_difficulty or 0) / 6
        if collisions is None:
            collisions = int(rng.poisson(2.2 * trouble))
        mishaps = ["collision"] * collisions
        mishaps += ["rest"] * rng.poisson(0.6 * trouble) + ["bow"] * rng.poisson(0.5 * trouble)
        mishaps += ["retraction"] * rng.poisson(1.2 * trouble)
        rng.shuffle(mishaps)
        depths = np.sort(rng.uniform(self._start + 12, routes[target].fork, len(mishaps)))
        self._move(0.5)
        for mishap, depth in zip(mishaps, depths, strict=True):
            self._advance(depth)
            if mishap == "retraction":
                self._retract(depth - rng.uniform(10, 22))
            elif mishap == "bow":
                self._buckle("bow", int(rng.choice([-1, 1])))
            else:
                self._touch(mishap)
        if rng.random() < 0.5 * trouble:
            self._wrong_turn(target)
        self._advance(routes[target].length)
        self._move(0.4)

    def _move(self, seconds: float, **changes: Any) -> None:
        self._times.append(self.duration + seconds / self._pace)
        self._poses.append(self._poses[-1]._replace(**changes))

    def _advance(self, goal: float) -> None:
        """An expert takes a few long strokes, a novice many short ones with pauses between."""
        rng, skill = self._rng, self._skill
        while (left := goal - self._poses[-1].depth) > 0.01:
            stroke = (16 + 30 * skill) * rng.uniform(0.7, 1.3)
            stroke = left if left < 1.3 * stroke else stroke
            lean = rng.uniform(-1, 1) * (0.65 - 0.45 * skill)
            seconds = 0.3 + stroke / (48 + 14 * skill)
            self._move(seconds, depth=self._poses[-1].depth + stroke, lean=lean)
            self._move(rng.uniform(0.02, 0.3 - 0.2 * skill))

    def _retract(self, depth: float) -> None:
        begin, depth = self.duration, max(depth, self._start)
        self._move(0.35 + (self._poses[-1].depth - depth) / 60, depth=depth, lean=0.0)
        self._events.append(Segment(begin, self.duration, "retraction"))

    def _buckle(self, label: str, side: float) -> None:
        begin, seconds = self.duration, self._rng.uniform(0.3, 0.45)
        self._move(seconds, bow=side * self._rng.uniform(0.45, 0.8))
        self._move(seconds, bow=0.0)
        self._events.append(Segment(begin, self.duration, label))

    def _touch(self, label: str) -> None:
        """Turn the tip to whichever wall it can reach: the mouth of a branch offers none."""
        pose = self._poses[-1]
        centre, normal, room = self._beside(pose.route, np.array([pose.depth]))
        sides = self._rng.permutation([-1.0, 1.0])
        gaps = self.phantom.clearance_at(centre + normal * room * sides[:, None])
        side = sides[np.argmin(gaps.round())]
        self._move(0.35, lean=side)
        if label == "collision":
            self._buckle(label, -side)
        else:
            begin = self.duration
            self._move(self._rng.uniform(0.5, 0.9))
            self._events.append(Segment(begin, self.duration, label))
        self._move(0.3, lean=0.3 * side)

    def _wrong_turn(self, target: str) -> None:
        """Into the nearest other branch and out again."""
        routes = self.phantom.routes
        others = [name for name in routes if name != target]
        wrong = min(others, key=lambda name: abs(routes[name].fork - routes[target].fork))
        shared = min(routes[wrong].fork, routes[target].fork)
        if self._poses[-1].depth > shared:
            self._retract(min(shared, self._poses[-1].depth - 10))
        self._move(0.1, route=wrong)
        self._advance(routes[wrong].fork + 35)
        self._retract(shared)
        self._move(0.1, route=target)
