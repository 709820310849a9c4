"""Compiled passes over a delimited log, as bytes that end in a line end.

`at` holds a place in each row: the start of a cell, or the row's line end once cells run out.
"""

import numpy as np
from numba import njit

from surgeme.core.types import Array

_POWERS = 10.0 ** np.arange(64)
_END, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _POINT, _ZERO, _E = b'\n\r "+-.0e'
_BLOCK = 2**18  # bytes, to stay in the processor's cache
_ONE = np.uint64(1)  # an unsigned index spares Numba its test for negative ones


def find_rows(text: Array, start: int, mark: int) -> Array:
    """Where each line from `start` begins, unless it holds only separators."""
    blocks = range(start, len(text), _BLOCK)
    ends = np.concatenate([at + np.flatnonzero(text[at : at + _BLOCK] == _END) for at in blocks])
    return _filled(text, start, ends, mark)


@njit(cache=True, nogil=True)
def _filled(text: Array, start: int, ends: Array, mark: int) -> Array:
    rows, count = np.empty(len(ends), dtype=np.int64), 0
    for end in ends:
        rows[count], at = start, np.uint64(start)
        while at < end and (text[at] == mark or text[at] <= _QUOTE):
            at += _ONE
        count, start = count + (at < end), end + 1
    return rows[:count]


@njit(cache=True, nogil=True, inline="always")
def _next_cell(text: Array, at: np.uint64, mark: int) -> np.uint64:
    while text[at] != mark and text[at] != _END:
        at += _ONE
    return at + np.uint64(text[at] == mark)


@njit(cache=True, nogil=True)
def skip(text: Array, at: Array, cells: Array, mark: int) -> None:
    for row in range(len(at)):
        here = np.uint64(at[row])
        for _ in range(cells[row]):
            here = _next_cell(text, here, mark)
        at[row] = here


@njit(cache=True, nogil=True)
def changes(text: Array, at: Array, mark: int) -> Array:
    """Which cells differ from the one above."""
    changed = np.ones(len(at), dtype=np.bool_)
    for row in range(1, len(at)):
        here, above = np.uint64(at[row]), np.uint64(at[row - 1])
        while text[here] == text[above] and text[here] != mark and text[here] != _END:
            here, above = here + _ONE, above + _ONE
        changed[row] = text[here] != text[above]
    return changed


@njit(cache=True, nogil=True)
def numbers(text: Array, at: Array, values: Array, mark: int) -> None:
    """Fill `values` from the next cells: NaN if empty, infinity if not a plain number."""
    for row in range(len(at)):
        i = np.uint64(at[row])
        for column in range(values.shape[1]):
            while text[i] in (_SPACE, _QUOTE):
                i += _ONE
            first, sign = i, -1.0 if text[i] == _MINUS else 1.0
            i += np.uint64(text[i] in (_MINUS, _PLUS))
            mantissa, digits, power, fraction = 0, 0, 0, 0
            while True:
                digit = np.uint8(text[i] - _ZERO)
                if digit < 10:
                    digits += 1
                    if mantissa < 10**17:
                        mantissa, power = mantissa * 10 + int(digit), power - fraction
                    else:
                        power += 1 - fraction
                elif text[i] == _POINT and not fraction:
                    fraction = 1
                else:
                    break
                i += _ONE
            if digits and text[i] | 32 == _E:
                i += _ONE
                way, exponent = -1 if text[i] == _MINUS else 1, 0
                i += np.uint64(text[i] in (_MINUS, _PLUS))
                digits = digits if np.uint8(text[i] - _ZERO) < 10 else 0
                while np.uint8(text[i] - _ZERO) < 10 and exponent < 1000:
                    exponent, i = exponent * 10 + text[i] - _ZERO, i + _ONE
                power += way * exponent
            value = np.nan if i == first else np.inf
            if digits and abs(power) < len(_POWERS):
                scale = _POWERS[abs(power)]
                value = sign * (mantissa / scale if power < 0 else mantissa * scale)
            while text[i] in (_SPACE, _QUOTE, _RETURN):
                i += _ONE
            values[row, column] = value if text[i] in (mark, _END) else np.inf
            i = _next_cell(text, i, mark)
        at[row] = i
