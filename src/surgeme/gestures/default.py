"""The default recogniser: features of any channels, an ensemble of learners, and a grammar."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.types import Array
from surgeme.gestures.examples import PHASES, Examples
from surgeme.gestures.features import Block, default_inputs, describe
from surgeme.gestures.grammar import decode, fit_grammar
from surgeme.gestures.inputs import Input, read_inputs, shared_inputs, whole_span
from surgeme.gestures.labels import to_segments, true_codes, vocabulary
from surgeme.gestures.recogniser import Recogniser
from surgeme.gestures.ridge import Ridge
from surgeme.gestures.scaling import Scaler, Usual


@dataclass
class DefaultRecogniser(Recogniser):
    method: ClassVar[str] = "default"

    causal: bool = False
    effort: str = "full"
    channels: Sequence[str] = ()
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: GestureSettings) -> Self:
        return cls(settings.causal, settings.effort, settings.channels, settings.seed)

    def fit(self, recordings: Sequence[Recording], groups: Sequence[str] | None = None) -> Self:
        self.labels = vocabulary(recordings)
        shared = shared_inputs(recordings, self.channels)
        self.inputs = shared if self.channels else default_inputs(shared)
        self.step = 0.2
        ticks, raws, layouts = zip(*map(self._describe, recordings), strict=True)
        codes = [true_codes(r, t, self.labels) for r, t in zip(recordings, ticks, strict=True)]
        self.scaler = Scaler.fit(layouts[0], raws, self.causal)
        rows = [self.scaler(raw, Usual(self.causal)) for raw in raws]
        examples = Examples(self.scaler, rows, codes, len(self.labels))
        self.ridge = Ridge.fit(examples, self.causal, np.random.default_rng(self.seed))
        self.grammar = fit_grammar(codes, len(self.labels))
        return self

    def predict(self, recording: Recording) -> Segments:
        ticks, raw, _ = self._describe(recording)
        rows = self.scaler(raw, Usual(self.causal))
        phases = rows.reshape(-1, PHASES, rows.shape[1]).swapaxes(0, 1)
        logits = self.ridge.scores(phases, []).swapaxes(0, 1).reshape(len(rows), -1)
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        first, last = whole_span(recording)
        count = int((ticks - self.step / PHASES / 2 < last - 1e-6).sum())
        codes = decode(logits[:count], self.grammar)
        edges = np.r_[first, ticks[1:count] - self.step / PHASES / 2, last]
        return to_segments(edges, codes, np.exp(logits[np.arange(count), codes]), self.labels)

    def state(self) -> dict[str, Any]:
        return {
            "params": self.get_params(),
            "labels": self.labels,
            "inputs": self.inputs,
            "step": self.step,
            "scaler": asdict(self.scaler),
            "ridge": asdict(self.ridge),
            "grammar": self.grammar,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        model = cls(**state["params"])
        model.labels, model.step, model.grammar = state["labels"], state["step"], state["grammar"]
        model.inputs = [Input(*i) for i in state["inputs"]]
        blocks = [Block(*block) for block in state["scaler"]["blocks"]]
        model.scaler = Scaler(**{**state["scaler"], "blocks": blocks})
        model.ridge = Ridge(**state["ridge"])
        return model

    def _describe(self, recording: Recording) -> tuple[Array, Array, list[Block]]:
        series = read_inputs(self.inputs, recording)
        first, last = whole_span(recording)
        count = PHASES * (int((last - first) / self.step) + 1)
        ticks = first + np.arange(count) * (self.step / PHASES)
        return ticks, *describe(self.inputs, series, ticks, self.step, self.causal)
