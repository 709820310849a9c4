"""Compiled passes over a table's bytes, which end in `PADDING` line ends.

A place in a row is the start of a cell, or the row's line end once cells run out. A `mark` that is
a space stands for any run of them. Indices are unsigned, which spares Numba its test for negative
ones.
"""

from typing import Any

import numpy as np
from numba import njit

from surgeme.core.types import Array
from surgeme.io.bits import (
    POWERS,
    REACH,
    WINDOW,
    all_digits,
    as_number,
    lowest,
    matches,
    quotient,
    word,
)

PADDING = 2 * WINDOW
_END, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\n\r "+-0e'
_SPACES = np.uint64(0x2020202020202020)
_ONE, _EIGHT, _TEN, _WINDOW, _DIGIT_0 = map(np.uint64, (1, 8, 10, WINDOW, _ZERO))


@njit(cache=True, nogil=True)
def line_ends(text: Array, ends: Array) -> tuple[int, int, bool]:
    """Fill `ends` from its second place on, while there is room.

    Returns how many it holds, the longest line's length, and whether each line's quotes pair up.
    """
    count, longest, quotes, paired = 1, 0, 0, True
    for at in range(0, len(text) - WINDOW, WINDOW):
        found = matches(text, at, _END) | matches(text, at, _QUOTE)
        while found and count < len(ends):
            place, found = at + np.int64(lowest(found)), found & (found - _ONE)
            if text[np.uint64(place)] == _QUOTE:
                quotes += 1
                continue
            longest = max(longest, place - ends[np.uint64(count - 1)])
            ends[np.uint64(count)], count, paired = place, count + 1, paired and not quotes & 1
    return count, longest, paired


@njit(forceinline=True)
def _cell_end(text: Array, at: np.uint64, mark: int) -> np.uint64:
    while text[at] == _SPACE:
        at += _ONE
    while text[at] == _QUOTE:
        at += _ONE
        while text[at] != _QUOTE and text[at] != _END:
            at += _ONE
        at += np.uint64(text[at] == _QUOTE)
    while True:
        stops = matches(text, at, mark) | matches(text, at, _END)
        if stops:
            return np.uint64(at + lowest(stops))
        at += _WINDOW


@njit(cache=True, nogil=True)
def filled_rows(text: Array, ends: Array, mark: int, headings: Array) -> Array:
    """The starts of the lines after `ends[0]`, but for blank ones and the lines of `headings`."""
    starts, count = np.empty(len(ends) - 1, dtype=np.int64), 0
    firsts = [i for i in range(len(headings)) if i == 0 or headings[i - 1] == _END]
    for line in range(len(starts)):
        starts[count] = start = ends[line] + 1
        at = np.uint64(start)
        while text[at] != _END and (text[at] == mark or text[at] <= _QUOTE):
            at += _ONE
        keep = text[at] != _END
        for i in firsts:
            at = np.uint64(start)
            while text[at] == headings[i] and text[at] != _END:
                at, i = at + _ONE, i + 1
            keep &= headings[i] != _END or text[at] > _RETURN
        count += keep
    return starts[:count]


@njit(cache=True, nogil=True)
def seek(text: Array, starts: Array, last: Array, columns: Array, mark: int) -> Array:
    """Each row's place at its column, going on from the place and column in `last` if it can."""
    places = np.empty(len(starts), dtype=np.int64)
    for row in range(len(starts)):
        wanted, at, column = columns[row], np.uint64(last[row, 0]), last[row, 1]
        if wanted < 0:
            places[row] = len(text) - PADDING
            continue
        if not 0 < column <= wanted:
            at, column = np.uint64(starts[row]), 0
        while column < wanted and text[at] != _END:
            special = matches(text, at, _QUOTE) | matches(text, at, _END)
            marks, window = matches(text, at, mark) & (special - _ONE) & ~special, at
            if not marks or mark == _SPACE:
                at = _cell_end(text, at, mark)
                at, column = at + np.uint64(text[at] == mark), column + 1
                continue
            while marks and column < wanted:  # those that come before any quote or line end
                at, marks, column = (
                    window + lowest(marks) + _ONE,
                    marks & (marks - _ONE),
                    column + 1,
                )
        places[row], last[row, 0], last[row, 1] = at, at, column
    return places


@njit(cache=True, nogil=True)
def changes(text: Array, places: Array, mark: int) -> Array:
    """For each cell that differs from the one above: its row, its start and its end."""
    found, count, above, length = np.empty((len(places), 3), dtype=np.int64), 0, _ONE, np.int64(-1)
    for row in range(len(places)):
        at = np.uint64(places[row])
        size, same = np.int64(_cell_end(text, at, mark) - at), np.uint64(0)
        while np.int64(same) < size == length and word(text, at + same) == word(text, above + same):
            same += _EIGHT
        while np.int64(same) < size == length and text[at + same] == text[above + same]:
            same += _ONE
        if size != length or np.int64(same) < size:
            found[count, 0], found[count, 1], found[count, 2] = row, at, places[row] + size
            count, above, length = count + 1, at, size
    return found[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def numbers(
    text: Array, places: Array, slots: Array, values: Array, mark: int, point: int
) -> tuple[int, int]:
    """Read a cell for each slot from each place: NaN if empty, infinity if no plain number.

    A slot is the index in `values` for the first row, and the step to the next; a step of 0
    passes the cell over. Returns the count of infinities, and the first row with more cells or -1.
    """
    odd, longer = 0, -1
    for row in range(len(places)):
        i = np.uint64(places[row])
        for slot in range(len(slots)):
            step = slots[slot, 1]
            if step == 0:
                i = _cell_end(text, i, mark)
                i += np.uint64(text[i] == mark)
                continue
            # The sign and the padding's length take no branch: the processor cannot foresee them.
            if text[i] == _SPACE:
                i += lowest(word(text, i) ^ _SPACES) >> np.uint64(3)
            negative = text[i] == _MINUS
            end, mantissa, digits, decimals = _decimal(text, i + np.uint64(negative), point)
            closed = text[end] == mark or text[end] == _END
            if not closed and text[end] == _RETURN:
                end += _ONE
                closed = text[end] == _END
            if closed and 0 < digits <= 15:
                value = np.int64(mantissa) / POWERS[np.uint64(REACH + decimals)]
                value = -value if negative else value
            elif closed and 0 < digits <= 19:
                value = quotient(mantissa, decimals) * (1 - 2 * negative)
            else:
                end = _cell_end(text, i, mark)
                value = _unusual(text, i, end, point)
                odd += value == np.inf
            values[np.uint64(slots[slot, 0] + row * step)] = value
            i = end
            if text[i] == mark:
                i += _ONE
        while text[i] != _END and (text[i] == mark or text[i] <= _QUOTE):
            i += _ONE
        if text[i] != _END and longer < 0:
            longer = row
    return odd, longer


@njit(forceinline=True)
def _decimal(text: Array, at: np.uint64, point: int) -> tuple[Any, Any, Any, Any]:
    """Where digits with one `point` end, their value without it, their count, and the decimals."""
    first, mantissa, digit = at, np.uint64(0), np.uint64(text[at]) - _DIGIT_0
    while digit < _TEN:
        mantissa, at = mantissa * _TEN + digit, at + _ONE
        digit = np.uint64(text[at]) - _DIGIT_0
    if text[at] != point:
        return at, mantissa, np.int64(at - first), 0
    at = fraction = at + _ONE
    while all_digits(word(text, at)):
        mantissa, at = mantissa * np.uint64(10**8) + as_number(word(text, at)), at + _EIGHT
    digit = np.uint64(text[at]) - _DIGIT_0
    while digit < _TEN:
        mantissa, at = mantissa * _TEN + digit, at + _ONE
        digit = np.uint64(text[at]) - _DIGIT_0
    return at, mantissa, np.int64(at - first) - 1, np.int64(at - fraction)


@njit
def _unusual(text: Array, start: np.uint64, end: np.uint64, point: int) -> float:
    """A cell that may be empty, or have padding, quotes, a plus, many digits or an exponent."""
    while start < end and text[start] <= _QUOTE:
        start += _ONE
    if start == end:
        return np.nan
    signed = np.uint64(text[start] == _MINUS or text[start] == _PLUS)
    at, mantissa, digits, decimals = _decimal(text, start + signed, point)
    if text[at] | 32 == _E:
        way = 1 - 2 * (text[at + _ONE] == _MINUS)
        at += _ONE + np.uint64(way < 0 or text[at + _ONE] == _PLUS)
        at, exponent, figures, _ = _decimal(text, at, -1)
        decimals, digits = decimals - way * np.int64(exponent), digits * (0 < figures < 5)
    while at < end and text[at] <= _QUOTE:
        at += _ONE
    sign = 1 - 2 * (text[start] == _MINUS)
    while digits > 19 and text[start] <= _ZERO:  # leading zeros take no room
        digits, start = digits - (text[start] == _ZERO), start + _ONE
    plain = at == end and 0 < digits <= 19 and abs(decimals) <= REACH
    return sign * quotient(mantissa, decimals) if plain else np.inf
