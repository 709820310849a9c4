"""Which segments are the same action again."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from surgeme.core.types import Array
from surgeme.gestures.changepoints.cost import GaussianCost

MAX_GROUPS = 12  # more than a person would want to name
_EXEMPLARS = 300


def group_segments(cost: GaussianCost, edges: Array, count: int | None = None) -> Array:
    """A group for each segment between `edges` (in cells), numbered in order of first use.

    Neighbours are known to differ, so by default groups are joined until they are half as far
    apart as neighbours typically are. Only the longest segments are compared with one another;
    each of the rest joins the group that it is nearest to on average.
    """
    segments = np.arange(len(edges) - 1)
    if len(segments) == 1:
        return segments
    chosen = np.sort(np.argsort(-np.diff(edges), kind="stable")[:_EXEMPLARS])
    first, second = np.triu_indices(len(chosen), 1)
    tree = linkage(np.sqrt(cost.contrasts(edges, chosen[first], chosen[second])), "average")
    if count is None:
        typical = np.median(cost.contrasts(edges, segments[:-1], segments[1:]))
        count = min(1 + int((tree[:, 2] ** 2 > typical / 2).sum()), MAX_GROUPS)
    kinds = cut_tree(tree, min(count, len(chosen))).ravel()
    groups = np.zeros(len(segments), dtype=int)
    groups[chosen] = kinds
    if len(rest := np.setdiff1d(segments, chosen)):
        pairs = np.repeat(rest, len(chosen)), np.tile(chosen, len(rest))
        distances = np.sqrt(cost.contrasts(edges, *pairs)).reshape(len(rest), -1)
        members = np.eye(kinds.max() + 1)[kinds]
        groups[rest] = (distances @ (members / members.sum(axis=0))).argmin(axis=1)
    return np.argsort(np.argsort(np.unique(groups, return_index=True)[1]))[groups]
