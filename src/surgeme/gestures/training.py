"""Training an ensemble of networks, on as many cores as it has members."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from surgeme.core.types import Array, Progress
from surgeme.gestures import features
from surgeme.gestures.adam import Adam
from surgeme.gestures.examples import PHASES, Examples
from surgeme.gestures.network import Network, Pass, dropout_mask, new_network

_BATCH = 16
_ROUND = 10  # batches that are drawn at once
_SMOOTHING = 0.05
_DECAY = 0.05
#: How loudly each kind of feature speaks; for axes and rates, see `_Pupil`.
_EMPHASIS = {
    features.GRIP: 2.0, features.LOAD: 2.0, features.LEVEL: 1.0, features.PLACE: 1.0,
    features.SIZE: 0.7, features.UNUSED: 0.0,
}  # fmt: skip


class Recipe(NamedTuple):
    units: int
    steps: int  # the length of a training stretch
    rate: float
    dropout: float
    input_dropout: float
    orthogonal: bool  # learns in fewer batches, but fits the training surgeons more closely
    axes: float  # how an instrument is held differs by surgeon, so few members rely on it


def plan(examples: Examples, effort: str, causal: bool) -> tuple[list[Recipe], int]:
    """A recipe for each member, and the rounds of training: more for more data, up to a limit."""
    if effort == "quick":
        return [Recipe(32, 64, 0.015, 0.1, 0.0, True, 0.2)], 12
    rounds = int(np.clip(np.sqrt(len(examples.labelled) / PHASES) / 4, 12, 45))
    hasty = Recipe(64, 96, 0.008, 0.15, 0.0, True, 0.0)
    if causal:  # half the size, so it can train for longer
        return [hasty, hasty, hasty, hasty._replace(axes=0.4)], 3 * rounds // 2
    steady = Recipe(64, 96, 0.008, 0.3, 0.1, False, 0.0)
    return [steady, steady, steady._replace(axes=0.4), hasty._replace(dropout=0.3)], rounds


def train_networks(
    examples: Examples, effort: str, causal: bool, seed: int, progress: Progress
) -> list[Network]:
    recipes, rounds = plan(examples, effort, causal)
    streams = np.random.default_rng(seed).spawn(len(recipes))
    pupils = [
        _Pupil(examples, recipe, causal, rounds * _ROUND, rng)
        for recipe, rng in zip(recipes, streams, strict=True)
    ]
    progress("Training", 0, rounds)
    # The time loops bring a BLAS of their own, which must be loaded before it can be limited.
    Pass(pupils[0].network).forward(examples.rows[:1, None])
    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        for done in range(rounds):
            list(pool.map(_Pupil.practise, pupils))
            progress("Training", done + 1, rounds)
    return [pupil.finished() for pupil in pupils]


class _Pupil:
    """A network in training, by AdamW or, for its inner matrices, by Muon."""

    def __init__(
        self, examples: Examples, recipe: Recipe, causal: bool, total: int, rng: np.random.Generator
    ) -> None:
        self.examples, self.recipe, self.total, self.rng = examples, recipe, total, rng
        loudness = _EMPHASIS | {features.AXIS: recipe.axes, features.RATE: 0.6 / examples.doubt}
        self.emphasis = np.array([loudness[kind] for kind in examples.kinds], np.float32)
        self.network = new_network(len(examples.kinds), recipe.units, examples.classes, causal, rng)
        self.optimisers = [Adam(weights, 0.02) for weights in self.network]
        self.done = 0

    def practise(self) -> None:
        rows, codes = self.examples.draw(self.rng, _ROUND * _BATCH, self.recipe.steps)
        classes = self.examples.classes
        targets = np.eye(classes, dtype=np.float32) * (1 - _SMOOTHING) + _SMOOTHING / classes
        for batch, truth in zip(np.split(rows, _ROUND), np.split(codes, _ROUND), strict=True):
            batch = np.multiply(batch.swapaxes(0, 1), self.emphasis, order="C")
            if self.recipe.input_dropout:
                batch *= dropout_mask(self.rng, batch.shape, self.recipe.input_dropout)
            attempt = Pass(self.network, self.rng, self.recipe.dropout)
            error = np.exp(attempt.forward(batch)) - targets[truth.T]
            labelled = truth.T[..., None] >= 0
            self._update(attempt.backward(error * labelled / np.float32(labelled.sum())))

    def finished(self) -> Network:
        return [self.network[0] * self.emphasis[:, None], *self.network[1:]]

    def _update(self, gradients: Sequence[Array]) -> None:
        self.done += 1
        share = self.done / self.total
        rate = self.recipe.rate * min(1, share / 0.05, (1 - share) / 0.7 + 1 / self.total)
        for adam, gradient in zip(self.optimisers, gradients, strict=True):
            weights = adam.weights
            if self.recipe.orthogonal and weights.ndim == 2 and weights is not self.network[-2]:
                direction = _orthogonalised(0.9 * adam.remember(gradient) + 0.1 * gradient)
                direction *= (max(weights.shape) / 128) ** 0.5
                weights -= 5 * rate * (_DECAY * weights + direction)
            else:
                adam.step(gradient, rate, _DECAY * (weights.ndim == 2))


def _orthogonalised(matrix: Array) -> Array:
    """Nearly the same singular vectors with all singular values near 1, by Newton–Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
