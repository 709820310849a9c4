"""Which trials can be held against each other."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from surgeme.core.study import Trial
from surgeme.core.types import Array

FEWEST_SURGEONS = 3

Key = tuple[str | None, str | None]


def scenarios_of(trials: Sequence[Trial]) -> tuple[list[Key], Array]:
    """Tasks and targets, and each trial's. They are told apart only if each has enough surgeons."""
    for keys in ([(t.task, t.target) for t in trials], [(t.task, None) for t in trials]):
        surgeons = defaultdict(set)
        for key, trial in zip(keys, trials, strict=True):
            surgeons[key].add(trial.surgeon)
        if len(surgeons) == 1 or min(map(len, surgeons.values())) >= FEWEST_SURGEONS:
            codes = {key: i for i, key in enumerate(surgeons)}
            return list(codes), np.array([codes[key] for key in keys])
    return [(None, None)], np.zeros(len(trials), dtype=int)
