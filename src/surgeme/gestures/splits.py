"""Which trials to hold out together."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from surgeme.core.errors import InputError, suggest
from surgeme.core.study import Trial
from surgeme.gestures.labels import in_order

SPLITS = ("surgeon", "specimen", "repetition", "trial")
#: The protocols of Lin et al.: two trials held out, within each surgeon or with all combined.
PAPER_SPLITS = ("pairs", "combined")


class Fold(NamedTuple):
    name: str
    train: list[int]  # indices of trials
    test: list[int]


def split_keys(trials: Sequence[Trial], split: str) -> list[str]:
    """A key for each trial. Those with the same key are held out together.

    A repetition is a trial's `order`, or without one its place among its surgeon's trials.
    Recordings of one action may have an empty key: they then belong to no fold.
    """
    if split not in SPLITS:
        raise InputError(f"'{split}' is not a split. {suggest(split, SPLITS)}")
    if split == "trial":
        return [trial.name for trial in trials]
    if split == "repetition":
        return _repetitions(trials)
    for trial in trials:
        if not getattr(trial, split) and not trial.action:
            raise InputError(
                f"trial '{trial.name}' has no {split}. Fill in that column, or use another split."
            )
    return [getattr(trial, split) or "" for trial in trials]


def surgeon_folds(surgeons: int) -> int:
    """One for each, or ten above twenty, so that time does not grow with a study's square."""
    return surgeons if surgeons <= 20 else 10


def folds(trials: Sequence[Trial], split: str = "surgeon") -> list[Fold]:
    """Hold out each key in turn. Recordings of one action are trained on, but never tested."""
    if split not in SPLITS + PAPER_SPLITS:
        raise InputError(f"'{split}' is not a split. {suggest(split, SPLITS + PAPER_SPLITS)}")
    if split in PAPER_SPLITS:
        return _pair_folds(trials, within_surgeon=split == "pairs")
    keys = split_keys(trials, split)
    names = in_order(key for key, trial in zip(keys, trials, strict=True) if not trial.action)
    count = surgeon_folds(len(names)) if split == "surgeon" else len(names)
    result = []
    for first in range(count):
        held = names[first::count]
        train = [i for i, key in enumerate(keys) if key not in held]
        test = [i for i, key in enumerate(keys) if key in held and not trials[i].action]
        name = held[0] if len(held) == 1 else f"{held[0]} and {len(held) - 1} more"
        result.append(Fold(name, train, test))
    if not result:
        raise InputError("there is no trial to hold out. Label at least one whole procedure.")
    if not all(fold.train for fold in result):
        remedy = "Add trials." if len(trials) < 2 else "Add another, or split by trial."
        raise InputError(f"holding out the only {split} leaves nothing to train on. {remedy}")
    return result


def _pair_folds(trials: Sequence[Trial], within_surgeon: bool) -> list[Fold]:
    """As many folds as trials, each holding out one and the next, where a third is left."""
    keys = split_keys(trials, "surgeon") if within_surgeon else [""] * len(trials)
    result = []
    for key in in_order(keys):
        own = [i for i in range(len(trials)) if keys[i] == key]
        whole = [i for i in own if not trials[i].action]
        if len(whole) < 3:
            continue
        for a, b in zip(whole, [*whole[1:], whole[0]], strict=True):
            name = f"{trials[a].name} + {trials[b].name}"
            result.append(Fold(name, [i for i in own if i not in (a, b)], [a, b]))
    if not result:
        whose = " by one surgeon" if within_surgeon else ""
        raise InputError(f"holding out two trials needs at least three{whose}. Use another split.")
    return result


def _repetitions(trials: Sequence[Trial]) -> list[str]:
    if all(trial.order is not None for trial in trials if not trial.action):
        return ["" if trial.action else f"{trial.order:g}" for trial in trials]
    seen: defaultdict[str, int] = defaultdict(int)
    keys = []
    for trial in trials:
        seen[trial.surgeon] += not trial.action
        keys.append("" if trial.action else str(seen[trial.surgeon]))
    return keys
