"""What the Gaussian cost is asked about each channel, and how much each answer counts."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from surgeme.core.types import Array
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.frames import Channel, Frames, mean_square

#: Smooth motion is credited with this many independent samples a second, whatever its rate.
INDEPENDENT_RATE = 10.0
#: The default penalty, for each column of the recording. docs/segmentation.md has its origin.
PENALTY_PER_COLUMN = 14.0

_RIDGE = 0.1  # differences within a third of a smooth channel's spread count for little
_STILL = 1e-3  # squared speeds below this share of the mean are all rest
_PASSING = 14  # tenths of a second in a running median, which hides whatever lasts half as long


def frame_cost(frames: Frames, cells: Array) -> GaussianCost:
    """The cost over the level and the activity of each channel, and the velocity of a pose."""
    groups, ridges, weights = zip(
        *(part for channel in frames.channels for part in _parts(channel, frames.rate)), strict=True
    )
    return GaussianCost.of_groups(groups, ridges, cells)._replace(weights=np.array(weights))


def default_penalty(frames: Frames) -> float:
    return PENALTY_PER_COLUMN * sum(channel.values.shape[1] for channel in frames.channels)


def _parts(channel: Channel, rate: float) -> Iterator[tuple[Array, float, float]]:
    """Each group's columns, ridge and weight."""
    values, seen = channel.values, channel.seen
    share = min(1.0, INDEPENDENT_RATE / rate)
    steps = np.diff(values, axis=0)[seen[1:] & seen[:-1]]
    # A mean squared step is 2 (1 − autocorrelation): the rougher a channel, the more it tells.
    boost = max(1.0, mean_square(steps) / (share / 2))
    yield _observed(values, seen), _RIDGE / boost**2, boost * share / 2

    reach = round(1 / share)
    smooth = uniform_filter1d(values, reach, axis=0, mode="nearest")
    padded = np.pad(smooth, ((reach, reach), (0, 0)), mode="edge")
    velocity = padded[2 * reach :] - padded[: -2 * reach]
    velocity /= np.sqrt(mean_square(velocity[seen] - velocity[seen].mean(axis=0))) or 1.0
    activity = np.log((velocity**2).mean(axis=1, keepdims=True) + _STILL) / 2
    # A pose speaks through its velocity too, so its activity counts for less.
    yield (
        _observed(activity, seen),
        1.0,
        share * values.shape[1] * (0.6 if channel.is_pose else 1.5),
    )
    if channel.is_pose:
        # The median keeps each stroke of a rhythmic action from becoming a segment of its own.
        yield _observed(_median(velocity, reach), seen), _RIDGE, share


def _median(values: Array, reach: int) -> Array:
    return np.column_stack([median_filter(column, _PASSING * reach + 1) for column in values.T])


def _observed(values: Array, seen: Array) -> Array:
    return values if seen.all() else np.where(seen[:, None], values, np.nan)
