"""The quick learner: means over windows around each step, random features of them, and ridge."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.examples import Examples

#: The edges of the windows, in steps from the present one.
_AROUND = np.array([-24, -12, -6, -3, -1, 0, 1, 2, 4, 7, 13, 25])
_BEHIND = np.array([-48, -24, -12, -6, -3, -1, 0, 1])
P = dict(hidden=1000, rows=16000, penalty=0.1, sharp=8.0, lin=0.3, decay=0.25)
_STRETCH = 120


@dataclass
class Ridge:
    edges: Array
    projection: Array
    weights: Array

    @classmethod
    def fit(cls, examples: Examples, causal: bool, rng: np.random.Generator) -> Self:
        edges = _BEHIND if causal else _AROUND
        rows, codes = examples.draw(rng, 2 * P["rows"] // _STRETCH, _STRETCH + edges[-1] - edges[0])
        steps = np.arange(0, _STRETCH, 2) - edges[0]
        codes = codes[:, steps]
        context, codes = _context(rows, steps, edges)[codes >= 0], codes[codes >= 0]
        near = np.repeat(np.diff(edges) ** -P["decay"], rows.shape[2])
        projection = rng.standard_normal((len(near) + 1, P["hidden"]))
        projection[:-1] *= near[:, None] / np.sqrt(near @ near)
        projection[-1] *= 0.5
        ridge = cls(edges, projection.astype(np.float32), np.empty(0))
        features = ridge._features(context)
        mean = features.mean(axis=0)
        features -= mean
        targets = np.eye(examples.classes, dtype=np.float32)[codes]
        gram = (features.T @ features).astype(float)
        gram[np.diag_indices_from(gram)] += P["penalty"] * len(codes)
        weights = np.linalg.solve(gram, features.T @ targets)
        weights = np.vstack([weights, targets.mean(axis=0) - mean @ weights])
        ridge.weights = (P["sharp"] * weights).astype(np.float32)
        return ridge

    def scores(self, rows: Array, memory: list[Array]) -> Array:
        """Logits for sequences × steps × features. `memory` carries a causal pass along."""
        before, after = -self.edges[0], self.edges[-1] - 1
        past = memory.pop() if memory else np.zeros_like(rows[:, :1]).repeat(before, axis=1)
        padded = np.concatenate([past, rows, rows[:, -1:].repeat(after, axis=1)], axis=1)
        memory.append(padded[:, -before:])
        logits = []
        for first in range(0, rows.shape[1], 2000):  # in pieces, so that hours need little memory
            piece = padded[:, first : first + before + 2000 + after]
            context = _context(piece, np.arange(before, piece.shape[1] - after), self.edges)
            logits.append(self._features(context) @ self.weights[:-1] + self.weights[-1])
        return np.concatenate(logits, axis=1)

    def _features(self, context: Array) -> Array:
        hidden = context @ self.projection[:-1]
        hidden += self.projection[-1]
        return np.concatenate([context * P["lin"], np.maximum(hidden, 0, out=hidden)], axis=-1)


def _context(rows: Array, steps: Array, edges: Array) -> Array:
    sums = np.zeros((len(rows), rows.shape[1] + 1, rows.shape[2]), np.float32)
    np.cumsum(rows, axis=1, out=sums[:, 1:])
    means = np.diff(sums[:, steps[:, None] + edges], axis=2)
    means /= np.diff(edges)[:, None].astype(np.float32)
    return means.reshape(len(rows), len(steps), -1)
