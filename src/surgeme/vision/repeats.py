"""Frames that only repeat a picture, as when a 7.5 Hz fluoroscope is recorded at 30 Hz.

Compression, or the noise of a camera that films a monitor, makes each copy differ a little, so
they are told by the tip: while it moves, it does so in jumps that come at a steady beat.
"""

from dataclasses import replace

import numpy as np

from surgeme.core.track import Track, transform
from surgeme.core.types import Array

_JUMP = 1.0  # pixels: a step that no jitter explains
_QUIET = 0.3  # of the jumps on either side: the most that the tip stirs between them
_LONGEST = 16  # frames for which a picture may be held: 3.75 Hz recorded at 60
_FEWEST = 12  # beats from which a rhythm can be told


def hold_repeats(track: Track) -> Track:
    """Each repeated frame with the tip and shape, in the scene, of the frame that it repeats."""
    tip = track.scene_tip
    steps = np.r_[np.nan, np.linalg.norm(np.diff(tip, axis=0), axis=1)]
    beat = _beat(steps)
    if beat is None:
        return track
    fresh = _fresh(steps, beat) | np.isnan(steps) | track.manual
    source = np.maximum.accumulate(np.where(fresh, np.arange(len(track)), 0))
    rows = np.flatnonzero(~fresh)
    onward = np.linalg.inv(track.to_scene[rows]) @ track.to_scene[source[rows]]
    tip, shape = track.tip.copy(), track.shape.copy()
    tip[rows] = transform(onward, tip[source[rows], None])[:, 0]
    shape[rows] = transform(onward, shape[source[rows]])
    rate = 1 / (beat * np.median(np.diff(track.time)))
    note = f"The picture changes {rate:.3g} times a second; the frames between are repeats."
    return replace(track, tip=tip, shape=shape, notes=(*track.notes, note))


def _beat(steps: Array) -> float | None:
    """The frames for which each picture is shown, if that is more than one."""
    jumps = np.flatnonzero(steps > _JUMP)
    if len(jumps) < 2:
        return None
    # Only brisk movement tells: a tip that is slowing to a stop also skips a step.
    least = np.minimum(steps[jumps[1:]], steps[jumps[:-1]])
    between = np.maximum.reduceat(np.where(steps > _JUMP, 0, steps), jumps)[:-1]
    gaps = np.where(between < _QUIET * least, np.diff(jumps), 1)
    gaps = gaps[(least >= np.median(least)) & np.isfinite(between) & (gaps <= _LONGEST)]
    if len(gaps) < _FEWEST:
        return None
    regular = np.abs(gaps - np.median(gaps)) <= 1
    beat = float(gaps[regular].mean())
    return beat if regular.mean() > 0.8 and beat > 1.13 else None


def _fresh(steps: Array, beat: float) -> Array:
    """The frames with a new picture: the jumps, and beats spread evenly between and beyond them."""
    jumps = np.flatnonzero(steps > _JUMP)
    gaps = np.diff(jumps)
    counts = np.r_[0, np.where(gaps < beat + 0.9, 1, np.rint(gaps / beat)).cumsum()]
    beyond = np.ceil(len(steps) / beat)
    beats = np.r_[-beyond, counts, counts[-1] + beyond]
    frames = np.r_[jumps[0] - beyond * beat, jumps, jumps[-1] + beyond * beat]
    rows = np.rint(np.interp(np.arange(beats[0], beats[-1]), beats, frames))
    return np.isin(np.arange(len(steps)), rows)
