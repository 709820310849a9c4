"""The partition with the least cost plus a penalty for each boundary."""

from collections.abc import Callable

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.types import Array
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.kernels import last_boundaries

_CANDIDATES = 32
_EXACT_CELLS = 3000  # five minutes of a recording


def exact_search(cost: GaussianCost, penalty: float, shortest: int) -> Array:
    """The best boundaries, in cells. Time grows with the square of the longest segment."""
    return _search(cost, penalty, shortest, cost.cells + 1)


def fast_search(cost: GaussianCost, penalty: float, shortest: int) -> Array:
    """Nearly the best boundaries, in time proportional to the length.

    It is the exact search with a fixed number of candidate starts: dense in the recent past, and
    further back only the best of each neighbourhood.
    """
    return _search(cost, penalty, shortest, _CANDIDATES)


def choose_search(name: str, cells: int) -> Callable[[GaussianCost, float, int], Array]:
    """`auto` is the exact search wherever that is quick even with no boundary to find."""
    automatic = exact_search if cells <= _EXACT_CELLS else fast_search
    searches = {"auto": automatic, "exact": exact_search, "fast": fast_search}
    if name not in searches:
        raise InputError(f"'{name}' is not a search. {suggest(name, searches)}")
    return searches[name]


def _search(cost: GaussianCost, penalty: float, shortest: int, capacity: int) -> Array:
    if shortest < 1 or not 0 <= penalty < np.inf:
        raise InputError("segments need at least one row, and the penalty cannot be negative.")
    # Dividing by n − 1 lets a cut raise the cost, by at most log 4 a column on either side.
    slack = 2 * np.log(4) * float(cost.widths @ cost.weights)
    last = last_boundaries(*cost, float(penalty), float(slack), int(shortest), capacity)
    boundaries = [int(last[-1])]
    while boundaries[-1]:
        boundaries.append(int(last[boundaries[-1]]))
    return np.array(boundaries[-2::-1], dtype=np.int64)
