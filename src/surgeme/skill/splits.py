"""Which trials each fold holds out: folds × trials, true where held out.

No split looks at the labels, so the same folds serve every shuffle of them.
"""

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.splits import surgeon_folds


def by_surgeon(surgeons: Array, seed: int = 0) -> Array:
    """One surgeon at a time, or a tenth of them when there are more than twenty."""
    names, codes = np.unique(surgeons, return_inverse=True)
    return k_fold(len(names), surgeon_folds(len(names)), seed)[:, codes]


def k_fold(trials: int, folds: int = 5, seed: int = 0) -> Array:
    fold = np.random.default_rng(seed).permutation(trials) % folds
    return fold == np.arange(min(folds, trials))[:, None]


def hold_out(trials: int, share: float = 0.35, repeats: int = 10, seed: int = 0) -> Array:
    """The guidewire paper's 65/35 split, repeated because one draw is mostly luck."""
    held = np.arange(trials) < max(1, round(share * trials))
    return np.random.default_rng(seed).permuted(np.tile(held, (repeats, 1)), axis=1)
