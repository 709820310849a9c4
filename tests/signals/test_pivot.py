import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.signals import rotations
from surgeme.signals.pivot import calibrate_pivot
from surgeme.simulate.drilling import TIP, simulate_drilling, simulate_pivoting


def poses(stream):
    return stream.channels["position"].copy(), stream.channels["orientation"].copy()


def test_exact_poses_give_the_exact_tip_whatever_their_signs():
    position, orientation = poses(simulate_pivoting(noise=0))
    orientation[::3] *= -1
    position[5] = np.nan
    found = calibrate_pivot(position, orientation)
    np.testing.assert_allclose(found.tip, TIP, atol=1e-8)
    assert (found.used, found.rms) == (239, pytest.approx(0, abs=1e-8))


def test_slips_are_rejected_only_on_request():
    position, orientation = poses(simulate_pivoting())
    position[:40] += [15, 0, 10]
    robust = calibrate_pivot(position, orientation, reject_outliers=True)
    assert robust.rejected == 40
    assert np.linalg.norm(robust.tip - TIP) < 0.1
    assert np.linalg.norm(calibrate_pivot(position, orientation).tip - TIP) > 1


def test_a_hinge_cannot_determine_the_tip():
    orientation = rotations.from_rotation_vector(np.outer(np.linspace(-1, 1, 50), [1, 0, 0]))
    with pytest.raises(InputError, match="one axis"):
        calibrate_pivot(-rotations.rotate(orientation, np.array(TIP)), orientation)


def test_nor_can_free_movement_or_three_poses():
    position, orientation = poses(simulate_pivoting())
    with pytest.raises(InputError, match="at least 4"):
        calibrate_pivot(position[:3], orientation[:3])
    with pytest.raises(InputError, match="stays in place"):
        calibrate_pivot(position + np.arange(240)[:, None] * 3, orientation, unit="mm")


def test_a_tip_that_wanders_comes_with_a_warning():
    marker = simulate_drilling(seconds=5).tracker.streams["drill"]
    assert "did not stay" in calibrate_pivot(*poses(marker), unit="mm").warning
    assert calibrate_pivot(*poses(simulate_pivoting()), unit="mm").warning is None
