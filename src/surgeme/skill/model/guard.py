"""Trials that must not be rated: unfinished, badly tracked, or unlike those learned from.

Giving up early shortens every path and time, so without this it would earn the best rating.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, Self

import numpy as np

from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.core.words import listed
from surgeme.skill.model.attempt import Attempt, columns_of, matrix
from surgeme.skill.model.domains import OCCURRENCES
from surgeme.skill.model.scenarios import FEWEST_SURGEONS
from surgeme.skill.model.signature import Channel, Course, Signature
from surgeme.skill.model.warping import likeness
from surgeme.skill.table import Column

_MOST_COURSES = 40
_NEEDED = 0.75  # the share of training trials that have a channel, for it to be asked for
_RATE_FACTOR, _REACH_FACTOR, _SIZE_FACTOR = 2.5, 2.2, 4.0  # beyond the training trials' range
_SIZES = ("duration", "path_length", "max_force")
_STRANGE = 3.0  # deviations from how trials of new surgeons look
_LEAST_SPREAD = np.array([0.06, 0.04])  # of distance and doubt, where training trials are all alike
_COMPLETE = 0.8
_ENOUGH = 7  # surgeons


class Flag(NamedTuple):
    kind: Literal["unfinished", "tracking", "device", "unit", "task"]
    reason: str


def own_flags(trial: Trial, signature: Signature) -> list[Flag]:
    """What is wrong with a trial whatever the model."""
    flags = [Flag("unfinished", "It is marked as unfinished.")] * (not trial.completed)
    for channel, share in signature.observed.items():
        if share < (least := trial.settings.min_valid) and channel.name != "orientation":
            reason = (
                f"The {channel} was recorded for only {share:.0%} of the time, not {least:.0%}."
            )
            flags.append(Flag("tracking", reason))
    return flags


@dataclass(frozen=True, eq=False)
class Guard:
    """What finished trials of one task and target are like."""

    rates: list[tuple[Channel, float, float]]
    sizes: list[tuple[Column, float, float]]
    reach: tuple[float, float]  # the least that counts as finished, and the most that was seen
    counts: list[tuple[Column, float]]  # how often each gesture or stage is needed
    least_done: float
    courses: list[Course]
    least_covered: float
    oddness: Array  # the mean and the spread, of a new surgeon's distance and of doubt in gestures

    @classmethod
    def fit(cls, attempts: Sequence[Attempt], trust_confidence: bool) -> Self:
        """Confidence in gestures counts only from a recogniser that never saw their surgeon."""
        having = Counter(channel for a in attempts for channel in a.signature.rates)
        rates = []
        for channel in (c for c, count in having.items() if count >= _NEEDED * len(attempts)):
            own = [a.signature.rates[channel] for a in attempts if channel in a.signature.rates]
            rates.append((channel, min(own), max(own)))
        columns = columns_of(attempts)
        sized = [c for c in columns if c.kind == "all" and c.metric in _SIZES]
        values = matrix(attempts, sized)
        sizes = list(zip(sized, np.fmin.reduce(values), np.fmax.reduce(values), strict=True))
        counted = [c for c in columns if c.metric == OCCURRENCES]
        lower = partial(np.nanquantile, q=0.25, method="lower")
        usual = (float(lower(own)) for own in matrix(attempts, counted).T)
        counts = [(column, count) for column, count in zip(counted, usual, strict=True) if count]
        reach = np.array([a.signature.reach for a in attempts]).clip(1e-9)
        least_reach = reach.min() * np.exp(-np.clip(1.5 * np.log(reach).std(), 0.1, 0.4))
        sample = attempts[:: -(-len(attempts) // _MOST_COURSES)]
        looks = np.array([_look(a, _of_others(a, sample)) for a in sample])
        looks[:, 1] = looks[:, 1] if trust_confidence else np.nan
        known = np.ma.masked_invalid(looks[:, :2])
        spread = np.maximum(known.std(axis=0).filled(0), _LEAST_SPREAD)
        # The fewer the surgeons, the less is known of how a new one may look.
        surgeons = len({a.trial.surgeon for a in attempts})
        spread *= max(1, _ENOUGH / surgeons) ** 0.5 if surgeons >= FEWEST_SURGEONS else np.nan
        return cls(
            rates, sizes, (least_reach, reach.max()), counts,
            min(_COMPLETE, np.quantile([_done(a, counts)[0] for a in attempts], 0.02) - 0.01),
            [a.signature.course for a in sample], min(_COMPLETE, looks[:, 2].min() - 0.02),
            np.array([known.mean(axis=0).filled(np.nan), spread]),
        )  # fmt: skip

    def flags(self, attempt: Attempt, names: Mapping[str, str]) -> list[Flag]:
        """The later checks mean nothing once an earlier one has failed."""
        return (
            [*self._devices(attempt), *own_flags(attempt.trial, attempt.signature)]
            or list(self._scale(attempt))[:1]
            or list(self._course(attempt, names))
        )

    def _devices(self, attempt: Attempt) -> Iterator[Flag]:
        rates = attempt.signature.rates
        found = {(channel.tool, channel.name): channel for channel in rates}
        lacking = [channel for channel, *_ in self.rates if channel[:2] not in found]
        if lacking:
            only_force = all(channel.name == "force" for channel in lacking)
            remedy = "Give its force log." if only_force else "It may be from another device."
            reason = f"It lacks the {listed(map(str, lacking))}, which the model learned from."
            yield Flag("device", f"{reason} {remedy}")
        for channel, slowest, fastest in self.rates:
            if (own := found.get(channel[:2])) is None:
                continue
            if own.unit != channel.unit:
                reason = f"The unit of its {own} is '{own.unit}', not '{channel.unit}'."
                yield Flag("unit", f"{reason} State the units as they were in training.")
            elif own.width != channel.width:
                yield Flag("device", f"Its {own} has {own.width} axes, not {channel.width}.")
            elif own.name == "position" and _beyond(rates[own], slowest, fastest, _RATE_FACTOR):
                reason = f"Its {own} has {rates[own]:.3g} samples a second, not {fastest:.3g}."
                yield Flag("device", f"{reason} It may be from another device.")

    def _scale(self, attempt: Attempt) -> Iterator[Flag]:
        sizes = [(c.metric.replace("_", " "), attempt.value(c), a, b) for c, a, b in self.sizes]
        for name, value, low, high in sizes:
            if _beyond(value, low, high, _SIZE_FACTOR):
                yield Flag(
                    "unit" if value > high or name == "max force" else "unfinished",
                    f"Its {name} is {value:.4g}, but {low:.4g} to {high:.4g} in training. It is "
                    f"{'unfinished, ' * bool(value < low)}in other units or of another task.",
                )
        if attempt.signature.reach > _REACH_FACTOR * self.reach[1]:
            reason = "It ranges over twice as far as any training trial. Check its units and task."
            yield Flag("unit", reason)

    def _course(self, attempt: Attempt, names: Mapping[str, str]) -> Iterator[Flag]:
        look = _look(attempt, self.courses)
        odd = (look[:2] - self.oddness[0]) / self.oddness[1]
        odd = odd[np.isfinite(odd)]
        done, lacking = _done(attempt, self.counts)
        short = attempt.signature.reach < self.reach[0] and self.reach[1] > 1e-9
        if max(odd.sum() / np.sqrt(max(len(odd), 1)), odd.max(initial=0) - 1) > _STRANGE:
            causes = "unfinished, or of another task" if short else "of another task or set-up"
            yield Flag("task", f"It moves unlike the training trials. It may be {causes}.")
        elif done < self.least_done:
            words = listed([names.get(label, label) for label in lacking], 4)
            yield Flag("unfinished", f"It looks unfinished: there is too little of {words}.")
        elif short or look[2] < self.least_covered:
            yield Flag("unfinished", "It looks unfinished: it stops short of the training trials.")


def _beyond(value: float, low: float, high: float, factor: float) -> bool:
    return value < low / factor or value > high * factor > 0


def _of_others(attempt: Attempt, sample: Sequence[Attempt]) -> list[Course]:
    others = [a for a in sample if a.trial.surgeon != attempt.trial.surgeon]
    return [a.signature.course for a in others or [a for a in sample if a is not attempt] or sample]


def _look(attempt: Attempt, courses: Sequence[Course]) -> Array:
    """The distance from these courses, the recogniser's doubt, and the share of them covered."""
    distance, covered = likeness(attempt.signature.course, courses)
    return np.array([distance, 1 - (attempt.confidence or np.nan), covered])


def _done(attempt: Attempt, counts: Sequence[tuple[Column, float]]) -> tuple[float, list[str]]:
    """The share of the needed gestures, or of the stages if that is less; and those lacking."""
    shares, lacking = [1.0], []
    for kind in sorted(attempt.kinds):
        if needed := {c: count for c, count in counts if c.kind == kind}:
            short = {c.stage: max(count - attempt.value(c), 0) for c, count in needed.items()}
            shares.append(1 - sum(short.values()) / sum(needed.values()))
            lacking += [label for label, count in short.items() if count]
    return min(shares), lacking
