"""The method as a `Recogniser`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.inputs import Input, whole_span
from surgeme.gestures.labels import to_segments
from surgeme.gestures.lda_bayes.corpus import Corpus
from surgeme.gestures.lda_bayes.discriminant import Gaussians, Projection
from surgeme.gestures.lda_bayes.features import RATE, paper_frames, stack
from surgeme.gestures.recogniser import Recogniser


@dataclass
class LdaBayes(Recogniser):
    """The first three parameters are the paper's m, s and d."""

    method: ClassVar[str] = "lda-bayes"

    neighbours: int = 8
    step: int = 2
    dimensions: int = 5
    ridge: float = 1e-3
    channels: Sequence[str] = ()

    @classmethod
    def from_settings(cls, settings: GestureSettings) -> Self:
        own = settings.lda_bayes
        return cls(own.neighbours, own.step, own.dimensions, own.ridge, settings.channels)

    @property
    def inputs(self) -> list[Input]:
        return self.inputs_

    def fit(self, recordings: Sequence[Recording], groups: Sequence[str] | None = None) -> Self:
        corpus, context = Corpus(recordings, self.channels), (self.neighbours, self.step)
        self.labels_, self.inputs_ = corpus.labels, corpus.inputs
        self.projection_, self.gaussians_ = corpus.fit(context, self.dimensions, self.ridge)
        return self

    def predict(self, recording: Recording) -> Segments:
        frames, (first, last) = paper_frames(self.inputs_, recording), whole_span(recording)
        points = self.projection_(stack(frames.rows, self.neighbours, self.step))
        joint = self.gaussians_.log_joint(points)
        belief = 1 / np.exp(joint - joint.max(axis=1, keepdims=True)).sum(axis=1)
        codes = np.where(frames.whole, joint.argmax(axis=1), -1)
        edges = np.r_[first, frames.time[1:] - 0.5 / RATE, last]
        return to_segments(edges, codes, belief, self.labels_)

    def state(self) -> dict[str, Any]:
        return {
            "params": self.get_params(),
            "labels": self.labels_,
            "inputs": self.inputs_,
            "projection": self.projection_,
            "gaussians": self.gaussians_,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        recogniser = cls(**state["params"])
        recogniser.labels_ = state["labels"]
        recogniser.inputs_ = [Input(*i) for i in state["inputs"]]
        recogniser.projection_ = Projection(*state["projection"])
        recogniser.gaussians_ = Gaussians(*state["gaussians"])
        return recogniser
