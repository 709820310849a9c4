"""A compiled parser for files of nothing but numbers and white space."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from surgeme.core.types import Array

_POWERS = 10.0 ** np.arange(23)  # each is exact, so one division rounds correctly
_SPACES = np.uint64(0x2020202020202020)


def parse_rows(raw: bytes, width: int) -> Array | None:
    """Rows of `width` plain decimals, each with its line end; None if `raw` is anything else."""
    if len(raw) < 8 or not raw.endswith(b"\n"):
        return None
    eights = np.ndarray(len(raw) - 7, "<u8", raw, strides=(1,))
    values, whole = _parse(np.frombuffer(raw, np.uint8), eights, width)
    return values if whole else None


@njit(cache=True, nogil=True, error_model="numpy")
def _parse(text: Array, eights: Array, width: int) -> tuple[Array, bool]:
    # Unsigned indices spare the test for negative ones. Padding and signs are passed without a
    # branch, since the processor cannot foresee them.
    one, size, last = np.uint64(1), np.uint64(len(text)), np.uint64(len(eights))
    values = np.empty(len(text) // 2 + width)
    count, row_start, i = np.uint64(0), np.uint64(0), np.uint64(0)
    while i < size:
        if i < last:
            others = (eights[i] ^ _SPACES) | np.uint64(2**56)
            i += np.uint64(trailing_zeros(others) >> 3)  # type: ignore[call-arg]
        c = text[i]
        if c <= 32:
            i += one
            if c == 10:
                if count != row_start and count - row_start != width:
                    break
                row_start = count
            continue
        i += np.uint64(1 * (c == 45) + 1 * (c == 43))
        first, mantissa, decimals = i, 0, 0
        while 48 <= text[i] <= 57:
            mantissa = mantissa * 10 + (text[i] - 48)
            i += one
        length = np.int64(i - first)
        if text[i] == 46:
            i += one
            while 48 <= text[i] <= 57:
                mantissa = mantissa * 10 + (text[i] - 48)
                decimals += 1
                i += one
        if not 0 < length + decimals <= 15 or text[i] > 32:
            break
        values[count] = mantissa * (1 - 2 * (c == 45)) / _POWERS[np.uint64(decimals)]
        count += one
    return values[:row_start].reshape(-1, width), i == size and count == row_start
