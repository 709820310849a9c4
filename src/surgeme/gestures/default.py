"""The default recogniser: features of any channels, an ensemble of networks, and a grammar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.types import Array, Progress, silent
from surgeme.gestures.ensemble import Ensemble, Reading, observed
from surgeme.gestures.examples import PHASES, Examples
from surgeme.gestures.features import Block, choose_inputs, describe, without_trial_context
from surgeme.gestures.frames import ROUNDING
from surgeme.gestures.grammar import Grammar
from surgeme.gestures.inputs import Input, read_inputs, whole_span
from surgeme.gestures.labels import (
    gestures_of,
    refuse_unlearnable,
    to_segments,
    true_codes,
    vocabulary,
)
from surgeme.gestures.recogniser import Recogniser
from surgeme.gestures.scaling import Scaler, Usual
from surgeme.gestures.streaming import GestureStream
from surgeme.gestures.training import train_networks

_STEP = 0.2  # seconds; less where gestures are too short for it
_FEWEST_STEPS = 10  # in a gesture of median length


@dataclass
class DefaultRecogniser(Recogniser):
    """The parameters are those of `[gestures]` in the settings."""

    method: ClassVar[str] = "default"

    causal: bool = False
    effort: str = "full"
    channels: Sequence[str] = ()
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: GestureSettings) -> Self:
        return cls(settings.causal, settings.effort, settings.channels, settings.seed)

    @property
    def labels(self) -> list[str]:
        return self.ensemble_.labels

    @property
    def inputs(self) -> list[Input]:
        return self.ensemble_.inputs

    def fit(self, recordings: Sequence[Recording], groups: Sequence[str] | None = None) -> Self:
        return self.train(recordings, groups, silent)

    def train(
        self, recordings: Sequence[Recording], groups: Sequence[str] | None, progress: Progress
    ) -> Self:
        labels = vocabulary(recordings)
        recordings = [recording for recording in recordings if gestures_of(recording).labels]
        inputs, step = choose_inputs(recordings, self.channels), _step_for(recordings)
        raws, codes = [], []
        for recording in recordings:
            ticks, raw, blocks = self._describe(recording, inputs, step, PHASES)
            # A causal answer stands until the next tick, so it aims at the middle of that time.
            truth = true_codes(recording, ticks + self.causal * step / 2, labels)
            raws.append(raw)
            codes.append(np.where(observed(raw), truth, -1))
        refuse_unlearnable(np.concatenate(codes))
        if _mostly_single_gestures(codes):
            blocks = without_trial_context(blocks)
        scaler = Scaler.fit(blocks, raws, self.causal)
        rows = [scaler(raw, Usual(self.causal)) for raw in raws]
        examples = Examples(scaler, rows, codes, len(labels))
        networks = train_networks(examples, self.effort, self.causal, self.seed, progress)
        grammar = Grammar.fit(codes, len(labels))
        self.ensemble_ = Ensemble(labels, inputs, step, scaler, networks, grammar)
        return self

    def predict(self, recording: Recording) -> Segments:
        ensemble, (first, last) = self.ensemble_, whole_span(recording)
        reading, phases = Reading(ensemble, self.causal), 1 if self.causal else PHASES
        ticks, raw, _ = self._describe(recording, ensemble.inputs, ensemble.step, phases)
        seen = observed(raw)
        if self.causal:
            codes, belief = reading.follow(raw)
            edges, seen[0] = ticks, True
        else:
            log_beliefs = reading.log_beliefs(raw, phases)
            codes = ensemble.grammar.decode(log_beliefs * seen[:, None])
            belief = np.exp(log_beliefs[np.arange(len(codes)), codes])
            edges = ticks - ensemble.step / phases / 2
        edges = np.r_[edges, last].clip(first, last)
        return to_segments(edges, np.where(seen, codes, -1), belief, ensemble.labels)

    def stream(self) -> GestureStream:
        return GestureStream(self.ensemble_) if self.causal else super().stream()

    def state(self) -> dict[str, Any]:
        return {"params": self.get_params(), **self.ensemble_.state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        recogniser = cls(**state["params"])
        recogniser.ensemble_ = Ensemble.from_state(state)
        return recogniser

    def _describe(
        self, recording: Recording, inputs: Sequence[Input], step: float, phases: int
    ) -> tuple[Array, Array, list[Block]]:
        series = read_inputs(inputs, recording)
        first, last = recording.extent
        if self.causal:  # a stream knows only of the samples that it is given
            first = min(float(own.time[0]) for own in series)
        steps = max(int((last - first + ROUNDING) / step), 0) + 1
        ticks = first + np.arange(phases * steps) * (step / phases)
        return ticks, *describe(inputs, series, ticks, step, self.causal)


def _step_for(recordings: Sequence[Recording]) -> float:
    lengths = [s.end - s.start for r in recordings for s in gestures_of(r) if s.end > s.start]
    return round(float(np.clip(np.median(lengths) / _FEWEST_STEPS, _STEP / 2, _STEP)), 2)


def _mostly_single_gestures(trials: Sequence[Array]) -> bool:
    """Whether over a quarter of the labelled time is in recordings of one gesture each."""
    labelled = [codes[codes >= 0] for codes in trials]
    single = sum(len(codes) for codes in labelled if len(np.unique(codes)) == 1)
    return 4 * single > sum(map(len, labelled))
