"""A compiled parser for files of nothing but numbers and white space."""

import numpy as np
from numba import njit

from surgeme.core.types import Array

_POWERS = 10.0 ** np.arange(23)  # each is exact, so one division rounds correctly


@njit(cache=True, nogil=True)
def parse_rows(text: Array, width: int) -> tuple[Array, bool]:
    """The rows of `text` (bytes, ending in a line end), and whether all was plain decimals."""
    size = len(text)
    values = np.empty(size // 2 + width)
    count, row_start, i = 0, 0, 0
    while i < size:
        c = text[i]
        if c <= 32:
            i += 1
            if c == 10:
                if count - row_start not in (0, width):
                    break
                row_start = count
            continue
        sign = -1.0 if c == 45 else 1.0
        if c == 45 or c == 43:
            i += 1
        first, point, mantissa = i, -1, 0
        while True:
            digit = np.uint8(text[i] - 48)
            if digit < 10:
                mantissa = mantissa * 10 + digit
            elif text[i] == 46 and point < 0:
                point = i
            else:
                break
            i += 1
        length = i - first - (point >= 0)
        if length == 0 or length > 18 or text[i] > 32:
            break
        values[count] = sign * mantissa / _POWERS[i - point - 1 if point >= 0 else 0]
        count += 1
    return values[:row_start].reshape(-1, width), i == size and count == row_start
