"""The time loops of a gated recurrent unit (Cho et al. 2014), forward and backward.

Arrays are time × sequences × units. Gates are laid out as reset, update, candidate.
"""

import numba
import numpy as np

from surgeme.core.types import Array

_FAST = {"contract", "arcp", "nsz", "nnan", "ninf"}


@numba.njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy", inline="always")
def _tanh(x: np.float32) -> np.float32:
    """A Padé approximant, good to 1e-4: unlike the library's tanh, it is vectorised."""
    f = np.float32
    x = min(max(x, f(-4.97)), f(4.97))
    s = x * x
    top = f(135135) + s * (f(17325) + s * (f(378) + s))
    return x * top / (f(135135) + s * (f(62370) + s * (f(3150) + s * f(28))))


@numba.njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
def forward(gates: Array, weights: Array, states: Array, recalled: Array) -> None:
    """Fill `states[1:]` from `states[0]`.

    `gates` comes in as each gate's drive from the input, and leaves as its value. `recalled`
    gets what the past state offered to the candidate, which the backward pass needs.
    """
    steps, count, units = recalled.shape
    half = np.float32(0.5)
    echo = np.empty_like(gates[0])
    for t in range(steps):
        np.dot(states[t], weights, echo)
        for b in range(count):
            gate, heard = gates[t, b], echo[b]
            for j in range(2 * units):
                gate[j] = half + half * _tanh(half * (gate[j] + heard[j]))
            reset, update, new = gate[:units], gate[units : 2 * units], gate[2 * units :]
            past, offered = states[t, b], heard[2 * units :]
            state, kept = states[t + 1, b], recalled[t, b]
            for j in range(units):
                new[j] = _tanh(new[j] + reset[j] * offered[j])
            for j in range(units):
                kept[j] = offered[j]
                state[j] = new[j] + update[j] * (past[j] - new[j])


@numba.njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
def backward(
    errors: Array, gates: Array, transposed: Array, states: Array, recalled: Array, echoes: Array
) -> None:
    """Turn `gates` into the gradient of their drive, and fill `echoes` with that of the echo."""
    steps, count, units = recalled.shape
    one = np.float32(1)
    carried, through = np.zeros_like(states[0]), np.zeros_like(states[0])
    for t in range(steps - 1, -1, -1):
        for b in range(count):
            gate, echo, carry = gates[t, b], echoes[t, b], carried[b]
            reset, update, new = gate[:units], gate[units : 2 * units], gate[2 * units :]
            past, offered, error, back = states[t, b], recalled[t, b], errors[t, b], through[b]
            passed = echo[2 * units :]
            for j in range(units):
                carry[j] += error[j] + back[j]
            for j in range(units):
                z, n, total = update[j], new[j], carry[j]
                new[j] = total * (one - z) * (one - n * n)
                update[j] = total * (past[j] - n) * z * (one - z)
                carry[j] = total * z
            for j in range(units):
                passed[j] = new[j] * reset[j]
                reset[j] = passed[j] * offered[j] * (one - reset[j])
            for j in range(2 * units):
                echo[j] = gate[j]
        np.dot(echoes[t], transposed, through)
