"""Unit quaternions, scalar first, in the last axis. NaN passes through as a missing sample.

A quaternion and its negative are the same rotation, and trackers switch between them freely, so
nothing here depends on the sign.
"""

import numpy as np

from surgeme.core.types import Array


def normalise(quaternions: Array) -> Array:
    """Unit length; a zero quaternion, which trackers write for a lost tool, becomes NaN."""
    length = np.linalg.norm(quaternions, axis=-1, keepdims=True)
    return quaternions / np.where(length > 1e-6, length, np.nan)


def inverse(quaternions: Array) -> Array:
    return quaternions * np.array([1.0, -1.0, -1.0, -1.0])


def multiply(first: Array, second: Array) -> Array:
    """The rotation whose matrix is `to_matrix(first) @ to_matrix(second)`."""
    a, b, c, d = np.moveaxis(first, -1, 0)
    w, x, y, z = np.moveaxis(second, -1, 0)
    parts = [
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    ]
    return np.stack(parts, axis=-1)


def rotate(quaternions: Array, vectors: Array) -> Array:
    """Vectors in the tool's frame, expressed in the tracker's."""
    axis = quaternions[..., 1:]
    twice = 2 * np.cross(axis, vectors)
    return np.asarray(vectors + quaternions[..., :1] * twice + np.cross(axis, twice))


def to_matrix(quaternions: Array) -> Array:
    w, x, y, z = np.moveaxis(quaternions, -1, 0)
    cells = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return np.stack(cells, axis=-1).reshape(*quaternions.shape[:-1], 3, 3)


def from_matrix(matrices: Array) -> Array:
    """Quaternions of rotation matrices (… × 3 × 3), with a scalar part of zero or more."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its parts; the largest part loses the fewest digits.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = np.argmax([rows[i, i] for i in range(4)], axis=0)
    chosen = np.take_along_axis(rows, np.asarray(best)[None, None], axis=0)[0]
    quaternions = normalise(np.moveaxis(chosen, 0, -1))
    return np.where(quaternions[..., :1] < 0, -quaternions, quaternions)


def from_rotation_vector(vectors: Array) -> Array:
    """Quaternions of turns about each vector by its length in radians."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), vectors * np.sinc(half / np.pi) / 2], axis=-1)


def to_rotation_vector(quaternions: Array) -> Array:
    """The axis times the angle in radians, the short way round."""
    axis = np.where(quaternions[..., :1] < 0, -quaternions[..., 1:], quaternions[..., 1:])
    return np.asarray(2 * axis / np.sinc(angle(quaternions)[..., None] / (2 * np.pi)))


def angle(quaternions: Array) -> Array:
    """How far each one turns, from 0 to π."""
    sine = np.linalg.norm(quaternions[..., 1:], axis=-1)
    return np.asarray(2 * np.arctan2(sine, np.abs(quaternions[..., 0])))


def continuous(quaternions: Array) -> Array:
    """The same n rotations with no jump in sign, also across gaps.

    The result is the same whatever signs came in: the first sample's largest part is positive.
    """
    rows = np.flatnonzero(np.isfinite(quaternions).all(axis=1))
    if not len(rows):
        return quaternions
    seen = quaternions[rows]
    agreement = np.einsum("ij,ij->i", seen[1:], seen[:-1])
    flips = np.append(seen[0, np.abs(seen[0]).argmax()], agreement) < 0
    signs = np.ones(len(quaternions))
    signs[rows] = np.where(np.logical_xor.accumulate(flips), -1.0, 1.0)
    return quaternions * signs[:, None]


def interpolate(at: Array, time: Array, quaternions: Array) -> Array:
    """Orientations at other times, along the shortest arc; held beyond the first and last."""
    index = np.interp(at, time, np.arange(len(time)))
    before, after = np.floor(index).astype(int), np.ceil(index).astype(int)
    turn = to_rotation_vector(multiply(inverse(quaternions[before]), quaternions[after]))
    return multiply(quaternions[before], from_rotation_vector(turn * (index - before)[:, None]))
