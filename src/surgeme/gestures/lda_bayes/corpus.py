"""Labelled trials as the paper's frames, stacked only when asked for, since stacks are large."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.gestures.labels import true_codes, vocabulary
from surgeme.gestures.lda_bayes.discriminant import Gaussians, Moments, Projection
from surgeme.gestures.lda_bayes.features import paper_frames, paper_inputs, stack

#: The neighbours m on each side, and the step s between them.
Context = tuple[int, int]


class Corpus:
    def __init__(self, recordings: Sequence[Recording], channels: Sequence[str]) -> None:
        self.labels, self.inputs = vocabulary(recordings), paper_inputs(recordings, channels)
        self.frames = [paper_frames(self.inputs, recording) for recording in recordings]
        self.codes = [
            np.where(frames.whole, true_codes(recording, frames.time, self.labels), -1)
            for recording, frames in zip(recordings, self.frames, strict=True)
        ]

    def stacked(self, trial: int, context: Context) -> Array:
        return stack(self.frames[trial].rows, *context)

    def moments(self, trials: Sequence[int], context: Context) -> Moments:
        origin = self.stacked(0, context).mean(axis=0)
        pairs = ((self.stacked(i, context), self.codes[i]) for i in trials)
        return Moments.of(pairs, len(self.labels), origin)

    def projected(
        self, trials: Sequence[int], context: Context, projection: Projection
    ) -> tuple[Array, Array]:
        """The points of these trials end to end, and their codes."""
        points = [projection(self.stacked(i, context)) for i in trials]
        return np.concatenate(points), np.concatenate([self.codes[i] for i in trials])

    def fit(self, context: Context, dimensions: int, ridge: float) -> tuple[Projection, Gaussians]:
        trials = range(len(self.frames))
        mean, matrix = Projection.fit(self.moments(trials, context), ridge)
        projection = Projection(mean, matrix[:, :dimensions])
        points, codes = self.projected(trials, context, projection)
        return projection, Gaussians.fit(points, codes, len(self.labels))
