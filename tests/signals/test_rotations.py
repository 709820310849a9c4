import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from surgeme.signals import rotations


@pytest.fixture
def turns():
    half_turns = Rotation.from_rotvec(np.pi * np.vstack([np.eye(3), np.zeros(3)]))
    return Rotation.concatenate([Rotation.random(50, rng=1), half_turns])


def quaternions(turns):
    return turns.as_quat(scalar_first=True)


def test_matrices_agree_with_scipy(turns):
    assert_allclose(rotations.to_matrix(quaternions(turns)), turns.as_matrix(), atol=1e-12)
    back = rotations.from_matrix(turns.as_matrix())
    assert_allclose(np.abs((back * quaternions(turns)).sum(axis=1)), 1)
    assert_allclose(rotations.from_matrix(np.eye(3)), [1, 0, 0, 0])


def test_products_and_rotated_vectors_agree_with_scipy(turns):
    product = rotations.multiply(quaternions(turns), quaternions(turns[::-1]))
    assert_allclose(rotations.to_matrix(product), (turns * turns[::-1]).as_matrix(), atol=1e-12)
    vector = np.array([1.0, -2.0, 3.0])
    assert_allclose(rotations.rotate(quaternions(turns), vector), turns.apply(vector), atol=1e-12)


def test_rotation_vectors_agree_with_scipy(turns):
    vectors = turns.as_rotvec()
    assert_allclose(rotations.to_rotation_vector(-quaternions(turns))[:50], vectors[:50])
    matrices = rotations.to_matrix(rotations.from_rotation_vector(vectors))
    assert_allclose(matrices, turns.as_matrix(), atol=1e-12)


def test_interpolation_agrees_with_scipy(turns):
    time, at = np.arange(50.0), np.linspace(0, 49, 333)
    ours = rotations.interpolate(at, time, quaternions(turns[:50]))
    assert_allclose(rotations.to_matrix(ours), Slerp(time, turns[:50])(at).as_matrix(), atol=1e-9)


def test_sign_flips_change_nothing():
    smooth = rotations.from_rotation_vector(np.linspace(0, 9, 91)[:, None] * [0.6, 0, 0.8])
    smooth[40:43] = np.nan
    flipped = smooth * np.random.default_rng(0).choice([-1, 1], (91, 1))
    assert_allclose(rotations.continuous(flipped), smooth)
    assert_allclose(rotations.continuous(-flipped), smooth)
    assert_allclose(rotations.angle(flipped[:30]), np.arange(30) / 10)


def test_a_zero_quaternion_is_missing():
    assert np.isnan(rotations.normalise(np.zeros((1, 4)))).all()
    assert np.isnan(rotations.from_matrix(np.full((1, 3, 3), np.nan))).all()
