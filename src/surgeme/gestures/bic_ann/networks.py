"""One binary network for each action. They share no weight, but are trained side by side."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.adam import Adam

HIDDEN = (20, 20, 20, 14)

_STEPS, _BATCH = 600, 128
_RATE, _DECAY = 0.01, 0.05
_REACH = 2.0  # standard deviations; one feature far beyond training must not outvote the rest
_BLOCK = 4096  # rows evaluated at once


class Networks(NamedTuple):
    """Logistic units over standardised features. Each array's first axis is the action."""

    weights: list[Array]
    biases: list[Array]

    @classmethod
    def random(cls, inputs: int, actions: int, rng: np.random.Generator) -> Networks:
        shapes = list(pairwise((inputs, *HIDDEN, 1)))
        # A logistic unit passes on a quarter of a change, and its output is centred on a half.
        weights = [
            rng.normal(0, (4 if i else 1) / np.sqrt(n), (actions, n, m))
            for i, (n, m) in enumerate(shapes)
        ]
        biases = [-w.sum(axis=1, keepdims=True) * (0.5 if i else 0) for i, w in enumerate(weights)]
        return cls(weights, biases)

    def __call__(self, rows: Array) -> Array:
        """Each network's output, from 0 to 1: rows × actions."""
        blocks = np.array_split(rows, 1 + len(rows) // _BLOCK)
        return np.concatenate([self._layers(block)[-1][..., 0].T for block in blocks])

    def gradients(self, rows: Array, targets: Array) -> Networks:
        """Of each network's mean cross-entropy against its column of `targets`."""
        *layers, output = self._layers(rows)
        error = (output - targets.T[..., None]) / len(rows)
        slopes = Networks([], [])
        for below, weight in zip(layers[::-1], self.weights[::-1], strict=True):
            slopes.weights.insert(0, below.swapaxes(-1, -2) @ error)
            slopes.biases.insert(0, error.sum(axis=1, keepdims=True))
            error = error @ weight.swapaxes(1, 2) * below * (1 - below)
        return slopes

    def _layers(self, rows: Array) -> list[Array]:
        layers = [rows.clip(-_REACH, _REACH)]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            layers.append(0.5 + 0.5 * np.tanh(0.5 * (layers[-1] @ weight + bias)))
        return layers


def train_networks(rows: Array, codes: Array, seed: int) -> Networks:
    """Adam on batches in which every action is equally likely, however long it lasted."""
    rng = np.random.default_rng(seed)
    counts = np.bincount(codes)
    networks = Networks.random(rows.shape[1], len(counts), rng)
    optimisers = [Adam(array, 0.01) for array in (*networks.weights, *networks.biases)]
    batches = rng.choice(len(rows), (_STEPS, _BATCH), p=1 / (counts[codes] * len(counts)))
    for step, batch in enumerate(batches, 1):
        slopes = networks.gradients(rows[batch], codes[batch, None] == np.arange(len(counts)))
        rate = _RATE * min(1, 3 * (1 - step / _STEPS))
        for adam, slope in zip(optimisers, [*slopes.weights, *slopes.biases], strict=True):
            adam.step(slope, rate, _DECAY)
    return networks
