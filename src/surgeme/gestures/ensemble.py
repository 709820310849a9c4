"""All that the default recogniser learns, and its way from raw features to beliefs."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple, Self

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.features import Block
from surgeme.gestures.grammar import Grammar
from surgeme.gestures.inputs import Input
from surgeme.gestures.network import Network, Pass, normalised
from surgeme.gestures.scaling import Scaler, Usual

_RELUCTANCE = 0.1  # the lead in probability at which a causal model changes its mind


class Ensemble(NamedTuple):
    labels: list[str]
    inputs: list[Input]
    step: float  # seconds between the frames that a network reads
    scaler: Scaler
    networks: list[Network]
    grammar: Grammar

    def state(self) -> dict[str, Any]:
        return {**self._asdict(), "scaler": asdict(self.scaler)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        blocks = [Block(*block) for block in state["scaler"]["blocks"]]
        return cls(
            list(state["labels"]),
            [Input(*i) for i in state["inputs"]],
            float(state["step"]),
            Scaler(**{**state["scaler"], "blocks": blocks}),
            state["networks"],
            Grammar(*state["grammar"]),
        )


class Reading:
    """An ensemble's pass over one recording. A causal one gives the same in pieces as at once."""

    def __init__(self, ensemble: Ensemble, causal: bool) -> None:
        self.scaler, self.usual = ensemble.scaler, Usual(causal)
        self.passes = [Pass(network) for network in ensemble.networks]
        self.current = -1

    def log_beliefs(self, raw: Array, phases: int = 1) -> Array:
        """Frames × gestures. Each of the interleaved `phases` is read as a sequence of its own."""
        rows = self.scaler(raw, self.usual).reshape(-1, phases, raw.shape[1])
        votes = np.mean([own.forward(rows) for own in self.passes], axis=0)
        return normalised(votes).reshape(len(raw), -1)

    def follow(self, raw: Array) -> tuple[Array, Array]:
        """Each frame's code and its probability, decided then and there."""
        beliefs = np.exp(self.log_beliefs(raw))
        codes = beliefs.argmax(axis=1)
        for frame, belief in enumerate(beliefs):
            if belief[codes[frame]] > belief[self.current] + _RELUCTANCE or self.current < 0:
                self.current = codes[frame]
            codes[frame] = self.current
        return codes, beliefs[np.arange(len(codes)), codes]


def observed(raw: Array) -> Array:
    """Which frames have a sample of any input."""
    return np.asarray(np.isfinite(raw).any(axis=1))
