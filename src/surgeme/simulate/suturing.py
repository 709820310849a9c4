"""Two simulated robot arms placing a running suture, with gesture labels and ratings.

Motion is a sum of minimum-jerk movements. Lower skill makes them slower and less well aimed, and
each miss is followed by a correction, so time, path and smoothness all follow from one number.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments, rows_between
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals.rotations import from_rotation_vector, multiply
from surgeme.simulate.suturing_gestures import GESTURES, LEFT, RIGHT, Move, draw_sequence

FAULTS = ("tremor", "hesitation", "force")
ITEMS = ("respect_for_tissue", "needle_handling", "time_and_motion", "flow", "overall", "product")

_STITCH_SPACING = 7.0  # mm
_REST = np.array([[-34, -8, 24, 0, 0.3], [34, -8, 24, 0, 0.3]])  # x, y, z, roll and grip


@dataclass(frozen=True)
class Fault:
    """A planted weakness. Hesitation affects `gesture` alone; tremor and force, the whole trial."""

    kind: Literal["tremor", "hesitation", "force"]
    gesture: str = "G2"
    strength: float = 1.0  # 1 is plain to an observer

    def __post_init__(self) -> None:
        if self.kind not in FAULTS:
            raise InputError(f"'{self.kind}' is not a fault. {suggest(self.kind, FAULTS)}")
        if self.gesture not in GESTURES:
            raise InputError(f"'{self.gesture}' is not a gesture. Choose from {list(GESTURES)}.")


class SuturingTrial(NamedTuple):
    recording: Recording  # streams `left` and `right`, and `gesture` segments
    rating: float  # 6 to 30: the mean of two raters' totals
    ratings: dict[str, float]  # each item's mean, and the totals of `rater1` and `rater2`


class _Style:
    """A surgeon's habits, the same in all their trials and unrelated to skill."""

    def __init__(self, surgeon: int) -> None:
        rng = np.random.default_rng([surgeon, 1])
        self.origin = rng.normal(0, 8, 3)
        self.size = rng.lognormal(0, 0.06)
        self.tilt = np.array([[0.2, 0.6, 0], [0.2, -0.6, 0]]) + rng.normal(0, 0.12, (2, 3))
        self.opening = rng.uniform(0.7, 1.0)  # rad
        self.pressure = rng.lognormal(0, 0.06)
        self.tremor_frequency = rng.uniform(7, 9)
        tempo = rng.lognormal(0, 0.05)
        self.tempo = {label: tempo * rng.lognormal(0, 0.07) for label in GESTURES}
        self.bias = {
            move: rng.normal(0, [1.2, 1.2, 1.2, 0.12, 0])
            for gesture in GESTURES.values()
            for move in gesture.moves
        }


class _Hands:
    """Both hands' pose and load, built up one movement at a time."""

    def __init__(self, time: Array, clock: Array) -> None:
        self.time = time
        self.clock = clock  # the time as the task sees it: it stands still in a pause
        self.goal = _REST.copy()
        self.steps = np.zeros((2, len(time), 5))
        self.load = np.zeros((2, len(time), 3))

    def move(self, hand: int, begin: float, end: float, goal: Array, load: float) -> None:
        first, last = self.clock.searchsorted([begin, end])
        rows = slice(first, last + 1)
        phase = np.clip((self.clock[rows] - begin) / (end - begin), 0, 1)
        phases = np.column_stack([phase] * 4 + [np.clip(3 * phase - 2, 0, 1)])
        change = goal - self.goal[hand]
        self.steps[hand, rows] += np.diff(_minimum_jerk(phases), axis=0, prepend=0) * change
        self.goal[hand] = goal
        resistance = -change[:3] / np.linalg.norm(change[:3])
        self.load[hand, rows] += np.outer(load * np.sin(np.pi * phase) ** 2, resistance)

    def pose(self, hand: int) -> Array:
        return _REST[hand] + self.steps[hand].cumsum(axis=0)


def simulate_suturing(
    seed: int = 0,
    *,
    skill: float = 0.7,
    surgeon: int = 0,
    stitches: int = 4,
    rate: float = 30.0,
    force: bool = False,
    fault: Fault | None = None,
) -> SuturingTrial:
    """One trial at a `skill` from 0 to 1, in the style that the number `surgeon` stands for.

    With the same seed, a trial with a fault differs from one without by that fault alone.
    """
    if not 0 <= skill <= 1 or stitches < 1 or rate < 10:
        raise InputError("Give a skill from 0 to 1, at least one stitch, and at least 10 Hz.")
    if fault and fault.kind == "force" and not force:
        raise InputError("Excess force shows only in a force channel. Pass force=True.")
    order, aim, noise, judging = np.random.default_rng([seed, surgeon, 2]).spawn(4)
    style = _Style(surgeon)
    sequence = draw_sequence(order, skill, stitches)
    seconds = np.array([GESTURES[g].seconds * style.tempo[g] for g, _ in sequence])
    seconds *= (1.9 - 0.9 * skill) * order.lognormal(0, 0.2 - 0.08 * skill, len(sequence))
    edges = order.uniform(0.5, 1.5) + np.r_[0, seconds.cumsum()]
    labels = [label for label, _ in sequence]
    hands, starts = _timeline(edges, labels, rate, fault)
    for (label, stitch), start, length in zip(sequence, edges, seconds, strict=False):
        for move in GESTURES[label].moves:
            goal = _goal(move, style, stitch)
            span = start + length * np.array([move.begin, move.end])
            _reach(hands, move, span, goal, skill, aim)
    streams = {
        name: _stream(hands, hand, style, skill, force, fault, noise)
        for name, hand in (("left", LEFT), ("right", RIGHT))
    }
    gestures = Segments(map(Segment, starts[:-1], starts[1:], labels, strict=True))
    recording = Recording(streams, {"gesture": gestures}, format="simulated")
    return SuturingTrial(recording, *_rate(skill, fault, judging))


def practised(skill: float, order: int, gain: float = 0.35) -> float:
    """Skill at attempt `order` (from 1): practice closes a share `gain` of the way to mastery."""
    return skill + gain * (1 - skill) * (1 - float(np.exp(-(order - 1) / 3)))


def _minimum_jerk(phase: Array) -> Array:
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def _strength(fault: Fault | None, kind: str) -> float:
    return fault.strength if fault and fault.kind == kind else 0.0


def _timeline(
    edges: Array, labels: list[str], rate: float, fault: Fault | None
) -> tuple[_Hands, list[float]]:
    """Hands at rest on a clock that pauses where they hesitate, and the gestures' true edges."""
    waits = np.diff(edges) * 1.5 * _strength(fault, "hesitation")
    waits *= [bool(fault and label == fault.gesture) for label in labels]
    starts = edges + np.r_[0, waits.cumsum()]
    time = np.arange(int((starts[-1] + 1) * rate)) / rate
    clock = np.interp(time, np.r_[0, starts, starts[-1] + 1], np.r_[0, edges, edges[-1] + 1])
    for i in np.flatnonzero(waits):
        rows = rows_between(time, starts[i], starts[i + 1])
        phase = (time[rows] - starts[i]) / (starts[i + 1] - starts[i])
        moving = (edges[i + 1] - edges[i]) / (starts[i + 1] - starts[i])
        halted = np.abs(2 * phase % 1 - 0.5) < (1 - moving) / 2  # two halts, eased below
        pace = gaussian_filter1d(1.0 - halted, 0.1 * rate) + 1e-6
        clock[rows] = edges[i] + (edges[i + 1] - edges[i]) * (pace.cumsum() - pace) / pace.sum()
    return _Hands(time, clock), (np.round(starts * rate) / rate).tolist()


def _goal(move: Move, style: _Style, stitch: int) -> Array:
    place = style.size * np.array(move.place) + [0, _STITCH_SPACING * stitch, 0]
    return np.r_[place, move.roll, move.grip] + style.bias[move]


def _reach(
    hands: _Hands, move: Move, span: Array, goal: Array, skill: float, rng: np.random.Generator
) -> None:
    """Aim at the goal, then correct each miss with a smaller movement."""
    attempts = 1 + rng.binomial(3, 0.08 + 0.55 * (1 - skill))
    shares = np.r_[2.0, np.ones(attempts - 1)] * rng.uniform(0.8, 1.25, attempts)
    edges = span[0] + (span[1] - span[0]) * np.r_[0, shares.cumsum()] / shares.sum()
    load = move.load * (1.35 - 0.35 * skill) * rng.lognormal(0, 0.08)
    for attempt in range(attempts):
        miss = 0.6 if attempt == attempts - 1 else (4.5 - 2.5 * skill) * 0.8**attempt
        aim = goal + miss * rng.normal(0, [1, 1, 0.6, 0.05, 0])
        hands.move(move.hand, edges[attempt], edges[attempt + 1], aim, load * 0.6**attempt)


def _wander(rng: np.random.Generator, shape: tuple[int, int], samples: float) -> Array:
    """Smooth noise of unit spread that forgets itself over about so many samples."""
    smooth = gaussian_filter1d(rng.normal(size=shape), samples, axis=0, mode="wrap")
    return np.asarray(smooth * np.sqrt(2 * np.sqrt(np.pi) * samples))


def _stream(
    hands: _Hands,
    hand: int,
    style: _Style,
    skill: float,
    force: bool,
    fault: Fault | None,
    rng: np.random.Generator,
) -> Stream:
    time, pose = hands.time, hands.pose(hand)
    rate, shape = 1 / time[1], (len(time), 3)
    cycle = 2 * np.pi * min(style.tremor_frequency, 0.4 * rate) * time[:, None]
    tremor = np.sin(cycle + 2 * _wander(rng, shape, rate))
    position = pose[:, :3] + style.origin + (0.6 - 0.3 * skill) * _wander(rng, shape, 0.4 * rate)
    position += (0.015 + 0.3 * _strength(fault, "tremor")) * tremor + rng.normal(0, 0.005, shape)
    lean = style.tilt[hand] + 0.004 * pose[:, [1, 0, 2]] + 0.03 * _wander(rng, shape, 0.6 * rate)
    roll = np.outer(pose[:, 3], [0, 0, 1])
    channels = {
        "position": position,
        "orientation": multiply(from_rotation_vector(lean), from_rotation_vector(roll)),
        "gripper": style.opening * pose[:, 4] + rng.normal(0, 0.003, len(time)),
    }
    units = {"position": "mm", "gripper": "rad"}
    load = hands.load[hand] * style.pressure * (1 + 1.3 * _strength(fault, "force"))
    load = load + rng.normal(0, 0.02, shape)
    stream = Stream(time, channels, units)
    return stream.with_channel("force", load, "N") if force else stream


def _rate(
    skill: float, fault: Fault | None, rng: np.random.Generator
) -> tuple[float, dict[str, float]]:
    """Two raters' marks from 1 to 5 on each item. The second rater is a little stricter."""
    merit = 1.2 + 3.6 * skill + rng.normal(0, 0.15) + rng.normal(0, 0.25, len(ITEMS))
    for kind, item in zip(FAULTS, ("needle_handling", "flow", "respect_for_tissue"), strict=True):
        merit[ITEMS.index(item)] -= 1.5 * _strength(fault, kind)
    marks = np.clip(np.round(merit + rng.normal([[0.1], [-0.1]], 0.35, (2, len(ITEMS)))), 1, 5)
    ratings = dict(zip(ITEMS, marks.mean(axis=0).tolist(), strict=True))
    ratings["rater1"], ratings["rater2"] = marks.sum(axis=1).tolist()
    return float(marks.sum() / 2), ratings
