"""The gestures of a running suture: their order, and where each takes the two hands.

Labels follow the JIGSAWS vocabulary. The places and times are invented, not fitted to recordings.
"""

from typing import NamedTuple

import numpy as np

LEFT, RIGHT = 0, 1


class Move(NamedTuple):
    """One hand's aimed movement, over a share of its gesture."""

    hand: int
    begin: float
    end: float
    place: tuple[float, float, float]  # mm from the stitch: across the wound, along it, up
    roll: float  # rad about the shaft
    grip: float  # 0 closed to 1 open, reached late in the movement
    load: float = 0.0  # peak force on the tissue, N


class Gesture(NamedTuple):
    name: str
    seconds: float  # at the highest skill
    moves: tuple[Move, ...]


GESTURES = {
    "G1": Gesture("reaching for the needle", 2.6, (
        Move(RIGHT, 0.0, 0.7, (38, -22, 6), 0.2, 1.0),
        Move(RIGHT, 0.6, 1.0, (36, -24, 1), 0.3, 0.0, 0.2),
    )),
    "G2": Gesture("positioning the needle", 2.4, (
        Move(RIGHT, 0.0, 0.7, (8, 0, 6), -0.8, 0.0),
        Move(RIGHT, 0.6, 1.0, (6, 0, 0), -1.0, 0.0, 0.4),
        Move(LEFT, 0.1, 0.9, (-14, 0, 10), 0.0, 0.5),
    )),
    "G3": Gesture("pushing the needle through", 4.2, (
        Move(RIGHT, 0.0, 0.6, (2, 0, -3), 0.0, 0.0, 1.8),
        Move(RIGHT, 0.45, 1.0, (-1, 0, -1), 0.9, 0.0, 1.3),
        Move(LEFT, 0.4, 1.0, (-8, 0, 3), -0.4, 1.0),
    )),
    "G4": Gesture("passing the needle", 3.0, (
        Move(LEFT, 0.0, 0.55, (-3, 3, 22), 0.3, 0.0),
        Move(RIGHT, 0.0, 0.5, (7, 3, 22), -0.2, 1.0),
        Move(RIGHT, 0.5, 0.8, (3, 3, 22), -0.3, 0.0),
        Move(LEFT, 0.75, 1.0, (-10, 3, 20), 0.2, 0.8),
    )),
    "G5": Gesture("moving to the centre", 1.8, (
        Move(RIGHT, 0.0, 1.0, (14, -2, 18), 0.0, 0.0),
        Move(LEFT, 0.2, 1.0, (-20, 0, 18), 0.0, 0.3),
    )),
    "G6": Gesture("pulling the suture", 3.6, (
        Move(LEFT, 0.0, 0.25, (-6, 0, 1), -0.5, 0.0, 0.5),
        Move(RIGHT, 0.1, 0.45, (12, 0, 10), 0.3, 0.9),
        Move(LEFT, 0.25, 1.0, (-52, 8, 38), 0.7, 0.0, 1.1),
    )),
    "G8": Gesture("orienting the needle", 3.2, (
        Move(LEFT, 0.0, 0.35, (-3, 0, 17), -0.5, 0.0),
        Move(RIGHT, 0.2, 0.6, (6, 1, 18), 0.6, 0.8),
        Move(RIGHT, 0.55, 0.9, (4, 0, 16), -0.5, 0.0),
        Move(LEFT, 0.8, 1.0, (-9, 0, 17), 0.0, 0.7),
    )),
    "G9": Gesture("tightening the suture", 2.6, (
        Move(RIGHT, 0.0, 0.45, (-10, 2, 9), 0.0, 0.2),
        Move(RIGHT, 0.45, 1.0, (26, 5, 22), 0.4, 0.2, 1.4),
    )),
    "G11": Gesture("dropping the suture", 3.0, (
        Move(LEFT, 0.0, 0.4, (-26, 16, 5), 0.2, 1.0),
        Move(LEFT, 0.45, 1.0, (-34, 26, 2), 0.0, 0.3),
        Move(RIGHT, 0.3, 1.0, (34, 26, 2), 0.0, 0.3),
    )),
}  # fmt: skip

LABEL_NAMES = {label: gesture.name for label, gesture in GESTURES.items()}


def draw_sequence(rng: np.random.Generator, skill: float, stitches: int) -> list[tuple[str, int]]:
    """Each gesture with its stitch. The less skilled reorient the needle and retry more often."""
    fumble = 1 - skill
    sequence = [("G1", 0)] + [("G5", 0)] * (rng.random() < 0.75)
    for stitch in range(stitches):
        labels = ["G8"] * (rng.random() < 0.1 + 0.5 * fumble) + ["G2", "G3"]
        if rng.random() < 0.25 * fumble:
            labels += ["G8", "G2", "G3"] if rng.random() < 0.4 else ["G2", "G3"]
        labels += ["G6"] + ["G9"] * (rng.random() < 0.2)
        labels += ["G4" if stitch < stitches - 1 else "G11"]
        sequence += [(label, stitch) for label in labels]
    return sequence
