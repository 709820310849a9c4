"""What training yields, and how it divides and names a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.core.types import Array
from surgeme.gestures.bic_ann.boundaries import GrowingWindow
from surgeme.gestures.bic_ann.features import Extractor, window_times
from surgeme.gestures.bic_ann.networks import Networks
from surgeme.gestures.inputs import Input, whole_span
from surgeme.gestures.labels import to_segments

NOT_IDENTIFIED = "not identified"


class Verdict(NamedTuple):
    code: int  # one past the last action if not identified
    belief: float
    fired: int  # how many networks


@dataclass(frozen=True, eq=False)
class Model:
    options: BicAnnSettings
    labels: list[str]
    extractor: Extractor
    boundary_features: list[str]
    action_features: list[str]
    centre: Array  # of each of `features`, in training
    scale: Array
    usual: Array  # actions × features: the mean of the training segments' scaled means
    spread: Array  # and their standard deviation; NaN for an action seen once
    networks: Networks
    penalty: float

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(self.boundary_features + self.action_features))

    def columns(self, names: Sequence[str]) -> list[int]:
        return list(map(self.features.index, names))

    def describe(self, recording: Recording) -> tuple[Array, Array]:
        """Each window's time and standardised features."""
        times = window_times(recording, self.options.hop)
        return times, (self.extractor(recording, times, self.features) - self.centre) / self.scale

    def search(self, scaled: Array) -> GrowingWindow:
        return GrowingWindow(scaled[:, self.columns(self.boundary_features)], self.options)

    def identify(self, scaled: Array) -> Verdict:
        """A network fires if its mean output over the segment reaches the threshold."""
        rows = complete(scaled[:, self.columns(self.action_features)])
        if not len(rows):
            return Verdict(len(self.labels), 0.0, 0)
        outputs = self.networks(rows[:: 1 + len(rows) // 2000]).mean(axis=0)
        fired = int((outputs >= self.options.threshold).sum())
        if fired == 1 or (fired and self.options.several == "strongest"):
            return Verdict(int(outputs.argmax()), float(outputs.max()), fired)
        return Verdict(len(self.labels), 0.0, fired)

    def predict(self, recording: Recording) -> Segments:
        times, scaled = self.describe(recording)
        codes, belief = np.zeros(len(times), dtype=int), np.zeros(len(times))
        for a, b in pairwise([0, *self.search(scaled).boundaries(self.penalty), len(times)]):
            codes[a:b], belief[a:b], _ = self.identify(scaled[a:b])
        unseen = np.isnan(scaled).any(axis=1)
        codes[unseen], belief[unseen] = len(self.labels), 0
        edges = np.append(times, max(whole_span(recording)[1], times[-1] + 1e-3))
        return to_segments(edges, codes, belief, [*self.labels, NOT_IDENTIFIED])

    def state(self) -> dict[str, Any]:
        return vars(self) | {"options": self.options.model_dump()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Model:
        inputs, *rest = state["extractor"]
        rebuilt: dict[str, Any] = {
            "options": BicAnnSettings(**state["options"]),
            "extractor": Extractor([Input(*i) for i in inputs], *rest),
            "networks": Networks(*state["networks"]),
        }
        return cls(**{**state, **rebuilt})


def complete(rows: Array) -> Array:
    return rows[np.isfinite(rows).all(axis=1)]


def steady(count: int, options: BicAnnSettings) -> slice:
    """The windows of an action that are left when the transients at both ends are trimmed."""
    trimmed = min(round(options.trim / options.hop), count // 4)
    return slice(trimmed, count - trimmed)
