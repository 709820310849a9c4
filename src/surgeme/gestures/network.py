"""A small recurrent network: a dense layer, two layers of gated units, and a score per gesture.

Arrays are steps × sequences × units. A network is the list of its weights, so it is stored as
it is: a matrix and a bias, then for each layer and direction a matrix, a bias and a recurrent
matrix, and last the scores' matrix and bias.
"""

from collections.abc import Callable

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures import gru

type Network = list[Array]
#: From the gradient of an output to that of the input; those of the weights go to `gradients`.
type _Undo = Callable[[Array], Array]

_LAYERS = 2


def new_network(
    features: int, units: int, classes: int, causal: bool, rng: np.random.Generator
) -> Network:
    def matrix(rows: int, columns: int, gain: float) -> Array:
        return rng.normal(0, gain / np.sqrt(rows), (rows, columns))

    directions, width = 1 if causal else 2, max(units, 48)
    weights = [matrix(features, width, 1.4), np.zeros(width)]
    for _ in range(_LAYERS):
        for _ in range(directions):
            # The units start with memories of many lengths.
            bias = np.r_[np.zeros(units), np.linspace(-1, 3, units), np.zeros(units)]
            weights += [matrix(width, 3 * units, 1), bias, matrix(units, 3 * units, 0.5)]
        width = directions * units
    weights += [matrix(width, classes, 0.3), np.zeros(classes)]
    return [array.astype(np.float32) for array in weights]


class Pass:
    """One network's way through some sequences. A causal one can be given them piece by piece.

    With `rng`, the pass is for training: units drop out, and `backward` may follow.
    """

    def __init__(
        self, network: Network, rng: np.random.Generator | None = None, dropout: float = 0.0
    ) -> None:
        self.network, self.rng, self.dropout = network, rng, dropout
        self.directions = (len(network) - 4) // (3 * _LAYERS)
        self.memory: dict[int, Array] = {}
        self.gradients: dict[int, Array] = {}
        self._tape: list[_Undo] = []

    def forward(self, rows: Array) -> Array:
        """The logarithm of each gesture's probability."""
        hidden = _times(rows, self.network[0]) + self.network[1]
        self._record(lambda error: self._learn(0, rows, error))
        hidden = self._masked(hidden, hidden > 0)
        for layer in range(_LAYERS):
            hidden = self._masked(self._recurrent(2 + 3 * self.directions * layer, hidden), True)
        last = len(self.network) - 2
        self._record(lambda error: _times(self._learn(last, hidden, error), self.network[last].T))
        return normalised(_times(hidden, self.network[last]) + self.network[last + 1])

    def backward(self, error: Array) -> list[Array]:
        """The gradient of each weight, from that of the scores before they were normalised."""
        while self._tape:
            error = self._tape.pop()(error)
        return [self.gradients[n] for n in range(len(self.network))]

    def _record(self, undo: _Undo) -> None:
        if self.rng is not None:
            self._tape.append(undo)

    def _learn(self, index: int, inputs: Array, error: Array) -> Array:
        self.gradients[index], self.gradients[index + 1] = _outer(inputs, error), error.sum((0, 1))
        return error

    def _masked(self, values: Array, active: Array | bool) -> Array:
        if self.rng is None:
            return values * active
        mask = dropout_mask(self.rng, values.shape, self.dropout) * active
        self._record(lambda error: error * mask)
        return values * mask

    def _recurrent(self, first: int, inputs: Array) -> Array:
        ways = [self._one_way(first + 3 * n, inputs, 1 - 2 * n) for n in range(self.directions)]

        def undo(error: Array) -> Array:
            shares = np.split(error, len(ways), axis=2)
            return np.asarray(sum(back(e) for (_, back), e in zip(ways, shares, strict=True)))

        self._record(undo)
        return np.concatenate([states for states, _ in ways], axis=2)

    def _one_way(self, index: int, inputs: Array, order: int) -> tuple[Array, _Undo]:
        weights, bias, recurrent = self.network[index : index + 3]
        inputs = np.ascontiguousarray(inputs[::order])
        gates = _times(inputs, weights)
        gates += bias
        states = np.empty((len(inputs) + 1, inputs.shape[1], len(recurrent)), np.float32)
        states[0] = self.memory.get(index, 0)
        recalled = np.empty_like(states[1:])
        gru.forward(gates, recurrent, states, recalled)
        self.memory[index] = states[-1].copy()

        def undo(error: Array) -> Array:
            echoes, error = np.empty_like(gates), np.ascontiguousarray(error[::order])
            gru.backward(error, gates, recurrent.T.copy(), states, recalled, echoes)
            self.gradients[index + 2] = _outer(states[:-1], echoes)
            return _times(self._learn(index, inputs, gates), weights.T)[::order]

        return states[1:][::order], undo


def normalised(scores: Array) -> Array:
    """Scores as logarithms of probabilities."""
    scores = scores - scores.max(axis=-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))


def dropout_mask(rng: np.random.Generator, shape: tuple[int, ...], share: float) -> Array:
    """Zeros, and elsewhere the factor that keeps the mean. Random bytes are the cheapest dice."""
    dice = np.frombuffer(rng.bytes(int(np.prod(shape))), np.uint8).reshape(shape)
    dropped = round(256 * share)
    return (dice >= dropped) * np.float32(256 / (256 - dropped))


def _times(values: Array, matrix: Array) -> Array:
    """`values @ matrix` as one product, where NumPy would make one for each step."""
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _outer(inputs: Array, error: Array) -> Array:
    return inputs.reshape(-1, inputs.shape[-1]).T @ error.reshape(-1, error.shape[-1])
