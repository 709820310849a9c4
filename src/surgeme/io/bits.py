"""What Numba lacks for reading text quickly: many bytes at a time, and exact decimal scaling."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

WINDOW = 32  # bytes that `matches` looks at
REACH = 64  # the largest power of ten
_EXACT = [Fraction(10) ** power for power in range(-REACH, REACH + 1)]
POWERS = np.array([float(power) for power in _EXACT])
_LACKS = np.array([float(power - Fraction(float(power))) for power in _EXACT])
_U = np.uint64


def _load(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.load(builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer()), align=1)


def _word(context: Any, text: Any, at: Any) -> Any:
    """The eight bytes from `at`, the first one lowest."""
    return types.uint64(text, types.uint64), partial(_load, kind=ir.IntType(64))


def _matches(context: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each byte of the window from `at`, set if it is that `byte`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WINDOW)
        first = ir.Constant(ir.VectorType(ir.IntType(32), WINDOW), None)
        one = builder.insert_element(ir.Constant(vector, None), values[2], ir.IntType(32)(0))
        window = _load(context, builder, signature, values, vector)
        flags = builder.icmp_unsigned("==", window, builder.shuffle_vector(one, one, first))
        return builder.zext(builder.bitcast(flags, ir.IntType(WINDOW)), ir.IntType(64))

    return types.uint64(text, types.uint64, types.uint8), emit


def _lowest(context: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""
    return types.uint64(types.uint64), lambda _, builder, __, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


def _multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once."""
    return a(a, b, c), lambda _, builder, __, values: builder.fma(*values)


word: Any = intrinsic(_word)
matches: Any = intrinsic(_matches)
lowest: Any = intrinsic(_lowest)
multiply_add: Any = intrinsic(_multiply_add)


@njit(forceinline=True)
def all_digits(eight: np.uint64) -> bool:
    outside = (eight + _U(0x4646464646464646)) | (eight - _U(0x3030303030303030))
    return not outside & _U(0x8080808080808080)


@njit(forceinline=True)
def as_number(eight: np.uint64) -> np.uint64:
    """Eight digits are joined into pairs, then fours, then one number."""
    x = eight & _U(0x0F0F0F0F0F0F0F0F)
    x = (x * _U(10 * 2**8 + 1)) >> _U(8) & _U(0x00FF00FF00FF00FF)
    x = (x * _U(100 * 2**16 + 1)) >> _U(16) & _U(0x0000FFFF0000FFFF)
    return (x * _U(10_000 * 2**32 + 1)) >> _U(32)


@njit(error_model="numpy")
def quotient(mantissa: np.uint64, decimals: int) -> float:
    """mantissa ÷ 10^decimals, rounded as Python rounds it, where neither is an exact float."""
    high = np.float64(mantissa)
    low = np.float64(np.int64(mantissa - _U(high)))
    power = POWERS[REACH + decimals]
    rough = high / power
    rest = multiply_add(-rough, power, high) + low - rough * _LACKS[REACH + decimals]
    return float(rough + rest / power)
