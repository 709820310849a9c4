import numpy as np
import pytest

from surgeme.vision.shape import resample_shape


def test_uneven_points_on_a_circle_become_even_points_on_it():
    angles = np.pi * np.linspace(0, 1, 14) ** 1.4
    shape = resample_shape(100 * np.c_[np.cos(angles), np.sin(angles)])
    assert np.linalg.norm(shape, axis=1) == pytest.approx(100, abs=0.15)
    assert np.linalg.norm(np.diff(shape, axis=0), axis=1) == pytest.approx(np.pi * 100 / 63, 0.01)
    assert np.allclose(shape[[0, -1]], [[100, 0], [-100, 0]])


def test_missing_and_repeated_points_are_passed_over():
    shape = resample_shape([[0, 0, 0], [0, 0, 0], [np.nan, 1, 1], [4, 8, 0]], 5)
    assert np.allclose(shape, np.outer(np.arange(5), [1, 2, 0]))


def test_one_point_and_none():
    assert resample_shape([[3, 4], [3, 4]], 3).tolist() == [[3, 4]] * 3
    assert np.isnan(resample_shape([])).all()
