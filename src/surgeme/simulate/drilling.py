"""A simulated mastoidectomy: a tracked drill over a specimen that rests on a force sensor.

The three actions follow Lahiri et al. (2010) in name only. Their strokes and forces are invented,
so results on them show that the software works, not that it works on real drilling.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segment, Segments
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals import rotations


class _Style(NamedTuple):
    centre: tuple[float, float, float]  # mm, from the middle of the bone's surface
    stroke: tuple[float, float]  # half its length and half its width, mm
    tempo: float  # strokes a second
    load: float  # N
    tilt: tuple[float, float, float]  # the drill's rotation vector


_STYLES = {
    "rough_boundary": _Style((0, 4, -2), (9, 1.5), 0.9, 2.6, (0.5, 0.1, 0.0)),
    "fine_boundary": _Style((4, 1, -5), (3, 0.6), 2.1, 0.9, (0.3, 0.45, 0.3)),
    "obliteration": _Style((0, -2, -8), (3.5, 3.5), 1.4, 1.7, (0.1, 0.15, -0.3)),
    BREAK: _Style((-5, 0, 25), (0.3, 0.3), 0.2, 0.0, (0.6, 0.0, 0.0)),
}
ACTIONS = tuple(name for name in _STYLES if name != BREAK)

#: From the drill's marker to its burr, in the marker's frame (mm).
TIP = (-12.0, 6.0, -158.0)

_LANDMARK = np.array([-16.0, 9.0, 0.0])
_TAPPING = 6.0  # seconds at each end for the taps and the way to and from the bone
_TOUCH = 0.12  # seconds that a tap rests on the landmark
_WEIGHT = np.array([0.3, -0.2, -4.1])  # the specimen and its holder, N
_UNITS = {"position": "mm", "force": "N", "torque": "N·m"}

_Curve = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Drilling:
    """One procedure, as it was and as two devices saw it.

    `recording` has the stream `drill` (the burr's pose on the specimen, with force and torque),
    with the devices' noise but no gap, and the true `gesture` and `tap` segments. `tracker` has
    the markers `drill` and `reference` on the same clock. A time t on the clock of `sensor` is
    `offset + (1 + drift) * t` on that one.
    """

    recording: Recording
    tracker: Recording
    sensor: Recording
    offset: float
    drift: float
    taps: Array

    @property
    def actions(self) -> Segments:
        return self.recording.segments["gesture"]

    @property
    def boundaries(self) -> Array:
        """When one action gives way to the next."""
        return np.array([segment.start for segment in self.actions[1:]])


def simulate_drilling(
    seed: int = 0,
    *,
    actions: Sequence[str] = ACTIONS,
    seconds: float = 20.0,
    skill: float = 0.7,
    rate: float = 60.0,
    force_rate: float = 200.0,
    offset: float | None = None,
    drift: float | None = None,
    taps: bool = True,
    dropouts: int = 3,
    noise: float = 0.05,
) -> Drilling:
    """Drill `actions` (any order, with repeats or `break`) for about `seconds` each.

    `skill` runs from 0 to 1, and `noise` is the tracker's, in mm. With `taps`, the burr touches
    a landmark three times at each end; without, the recording holds only the actions.
    """
    for action in actions:
        if action not in _STYLES:
            raise InputError(f"'{action}' is not a drilling action. {suggest(action, _STYLES)}")
    rng = np.random.default_rng(seed)
    lengths = seconds * rng.uniform(0.75, 1.25, len(actions))
    edges = np.round((_TAPPING * taps + np.append(0, lengths.cumsum())) * rate) / rate
    end = edges[-1] + _TAPPING * taps
    touches = np.array([_touches(rng, 1.5), _touches(rng, end - 4.0)]) if taps else np.empty((0, 3))
    pose, wrench = _procedure(rng, actions, edges, touches, skill, end)
    offset = rng.uniform(-2.5, 0.6) if offset is None else offset
    drift = rng.uniform(-3e-4, 3e-4) if drift is None else drift

    time = np.arange(round(end * rate)) / rate
    exact = pose(time)
    position = exact[:, :3] + rng.normal(0, noise, (len(time), 3))
    orientation = rotations.from_rotation_vector(exact[:, 3:])
    drill = {"position": position, "orientation": orientation, **_sensed(rng, wrench(time))}
    ticks = np.arange(round((end + 1 - offset) * force_rate)) / force_rate
    sensor = _sensed(rng, wrench(offset + (1 + drift) * ticks), _WEIGHT)
    segments = {
        "gesture": Segments(
            map(Segment, edges[:-1].tolist(), edges[1:].tolist(), actions, strict=True)
        )
    }
    if taps:
        segments["tap"] = Segments(Segment(t[0] - 0.3, t[-1] + 0.3, "tap") for t in touches)
    return Drilling(
        Recording({"drill": Stream(time, drill, _UNITS)}, segments),
        _tracked(rng, time, position, orientation, _hidden(rng, time, edges, dropouts)),
        Recording({"force": Stream(ticks, sensor, _UNITS)}),
        offset,
        drift,
        touches.ravel(),
    )


def simulate_pivoting(seed: int = 0, *, samples: int = 240, noise: float = 0.1) -> Stream:
    """The drill's marker at 60 Hz while its burr rests in a divot."""
    rng = np.random.default_rng(seed)
    time = np.arange(samples) / 60
    turn, lean = 2 * np.pi * 0.6 * time, np.linspace(0.2, 0.6, samples)
    vectors = np.column_stack([lean * np.cos(turn), lean * np.sin(turn), 0.3 * np.sin(turn / 3)])
    orientation = rotations.from_rotation_vector(vectors)
    position = np.array([40.0, -25.0, -1500.0]) - rotations.rotate(orientation, np.array(TIP))
    position += rng.normal(0, noise, position.shape)
    return Stream(time, {"position": position, "orientation": orientation}, _UNITS)


def _touches(rng: np.random.Generator, first: float) -> Array:
    return first + np.cumsum([rng.uniform(0, 0.4), *rng.uniform(0.6, 0.95, 2)])


def _wander(rng: np.random.Generator, end: float, step: float, width: int = 1) -> _Curve:
    """Smooth noise of about unit size that forgets itself in `step` seconds."""
    knots = rng.normal(size=(int(end / step) + 3, width))

    def at(time: Array) -> Array:
        whole, part = np.divmod(np.clip(time, 0, end) / step, 1)
        index, blend = whole.astype(int), _ease(part)[:, None]
        return knots[index] * (1 - blend) + knots[index + 1] * blend

    return at


def _ease(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _procedure(
    rng: np.random.Generator,
    actions: Sequence[str],
    edges: Array,
    touches: Array,
    skill: float,
    end: float,
) -> tuple[_Curve, _Curve]:
    """The burr's pose and the wrench on the sensor as functions of time, for any clock."""
    styles = np.array([np.hstack(_STYLES[action]) for action in actions], dtype=float)
    styles[:, 3:7] *= rng.uniform(0.85, 1.15, (len(actions), 4))
    styles[:, 5:7] *= [0.75 + 0.3 * skill, 1.35 - 0.5 * skill]  # novices are slow and heavy
    styles[:, 7:] += rng.normal(0, 0.04, 3)  # each specimen sits at its own angle
    strokes = np.append(0, np.cumsum(styles[:, 5] * np.diff(edges)))
    slow, quick, tremor = (_wander(rng, end, step, 6) for step in (3.0, 0.5, 0.06))
    unsteady = 1.3 - skill

    def style(time: Array) -> Array:
        # One action blends into the next over 0.4 s.
        knots = np.add.outer(edges[1:-1], [-0.2, 0.2]).ravel()
        index = np.interp(time, [-1, *knots], np.arange(len(knots) + 1) // 2)
        low, blend = index.astype(int), _ease(index % 1)[:, None]
        return styles[low] * (1 - blend) + styles[np.minimum(low + 1, len(styles) - 1)] * blend

    def working(time: Array, ramp: float) -> Array:
        if not len(touches):
            return np.ones((len(time), 1))
        return _ease(1 + np.minimum(time - edges[0], edges[-1] - time) / ramp)[:, None]

    def phase(time: Array) -> Array:
        return 2 * np.pi * np.interp(time, edges, strokes) + 0.5 * unsteady * quick(time)[:, 5]

    def pose(time: Array) -> Array:
        now, angle, drifting = style(time), phase(time), slow(time)
        along, across = now[:, 3] * np.sin(angle), now[:, 4] * np.cos(angle)
        stroke = (along + 1j * across) * np.exp(0.35j * drifting[:, 5])
        drilling = now[:, :3] + drifting[:, :3] * [1.2, 1.2, 0.3]
        drilling += np.column_stack([stroke.real, stroke.imag, -0.02 * along**2])
        lift = _lift(time, touches.ravel())[:, None]
        share = working(time, 1.5)
        position = share * drilling + (1 - share) * (_LANDMARK + lift * [1.0, -1.5, 8.0])
        position += 0.1 * unsteady * tremor(time)[:, :3] * np.maximum(share, lift)
        tilt = now[:, 7:] + 0.03 * drifting[:, 2:5] + 0.012 * unsteady * quick(time)[:, :3]
        return np.hstack([position, tilt + 0.004 * along[:, None] * [0, 1, 0]])

    def wrench(time: Array) -> Array:
        angle = phase(time)
        effort = 1 + 0.3 * np.cos(2 * angle) + 0.2 * unsteady * quick(time)[:, 4]
        load = style(time)[:, 6] * np.maximum(effort, 0.1) * working(time, 0.2)[:, 0]
        push = np.column_stack([0.35 * np.cos(angle), -0.2 * np.sin(angle), -np.ones(len(time))])
        force = load[:, None] * (push + 0.06 * tremor(time)[:, 3:])
        for touch, strength in zip(touches.ravel(), [2.0, 2.6, 2.2] * len(touches), strict=True):
            force[:, 2] -= strength * np.cos(np.pi * np.clip((time - touch) / _TOUCH, -0.5, 0.5))
        lever = (pose(time)[:, :3] + np.array([0, 0, 60])) / 1000
        return np.hstack([force, np.cross(lever, force)])

    return pose, wrench


def _lift(time: Array, touches: Array) -> Array:
    """From 0 on the landmark to 1 at rest above it. The burr lands at speed and leaves slower."""
    lift = np.ones(len(time))
    for touch in touches:
        away = np.maximum(np.abs(time - touch) - _TOUCH / 2, 0)
        share = np.minimum(away / np.where(time < touch, 0.2, 0.27), 1)
        lift = np.minimum(lift, np.sin(np.pi / 2 * share))
    return lift


def _sensed(rng: np.random.Generator, wrench: Array, bias: Array | float = 0) -> dict[str, Array]:
    noise = rng.normal(size=wrench.shape)
    return {
        "force": wrench[:, :3] + 0.02 * noise[:, :3] + bias,
        "torque": wrench[:, 3:] + 0.0005 * noise[:, 3:],
    }


def _hidden(rng: np.random.Generator, time: Array, edges: Array, dropouts: int) -> Array:
    """When the surgeon's hand comes between the camera and the marker."""
    hidden = np.zeros(len(time), dtype=bool)
    for start in rng.uniform(edges[0], edges[-1], dropouts):
        hidden |= (time > start) & (time < start + rng.uniform(0.05, 0.5))
    return hidden


def _tracked(
    rng: np.random.Generator, time: Array, position: Array, orientation: Array, hidden: Array
) -> Recording:
    """The two markers as the camera sees them, while its stand sways."""
    sway = _wander(rng, time[-1], 8.0, 6)(time)
    turn = rotations.from_rotation_vector(np.array([2.2, 0.3, -0.4]) + 0.002 * sway[:, :3])
    origin = np.array([60.0, -110.0, -1450.0]) + 1.5 * sway[:, 3:]
    on_specimen = position - rotations.rotate(orientation, np.array(TIP))
    marker = {
        "position": origin + rotations.rotate(turn, on_specimen),
        "orientation": rotations.multiply(turn, orientation) * rng.choice([-1, 1], (len(time), 1)),
    }
    for values in marker.values():
        values[hidden] = np.nan
    reference = Stream(time, {"position": origin, "orientation": turn}, _UNITS, "reference")
    return Recording({"drill": Stream(time, marker, _UNITS), "reference": reference})
