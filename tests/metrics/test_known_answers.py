import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from surgeme.core.recording import Recording
from surgeme.core.stream import Stream
from surgeme.metrics.measure import measure
from surgeme.metrics.profiles import local_peaks, spectral_arc_length

RAW = {"smoothing": "none"}


@pytest.mark.parametrize("rate", [20, 30, 100])
@pytest.mark.parametrize(("seconds", "length"), [(1, 20), (2.5, 0.3), (1, 900)])
def test_a_minimum_jerk_reach_scores_360(reaches, values_of, rate, seconds, length):
    time, position, _ = reaches(rate, 1, seconds, pause=0, length=length)
    values = values_of(time, RAW, position=position)
    assert values["dimensionless_jerk"] == approx(360, rel=0.01)
    assert values["path_length"] == approx(length)
    assert values["mean_speed"] == approx(length / seconds)
    assert values["mean_acceleration"] == approx(3.75 * length / seconds**2, rel=0.01)
    assert values["path_efficiency"] == approx(1)
    assert values["speed_peaks"] == values["submovements"] == 1


def test_the_published_gaussian_profile(values_of):
    speed = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)
    assert spectral_arc_length(speed, 100) == approx(-1.41403, abs=1e-5)
    x = np.r_[0, np.cumsum(speed)] / 100
    values = values_of(np.arange(201) / 100, RAW, position=np.c_[x, 0 * x])
    assert values["sparc"] == approx(-1.41403, abs=1e-5)
    assert values["log_dimensionless_jerk"] == approx(-5.81636, abs=0.002)
    assert -np.log(values["dimensionless_jerk"]) == approx(-6.977, abs=0.02)


def test_a_circle(values_of):
    time = np.arange(601) / 60
    turn = 2 * np.pi * time / 5
    values = values_of(time, position=10 * np.c_[np.cos(turn), np.sin(turn)])
    assert values["path_length"] == approx(40 * np.pi, rel=0.002)
    assert values["slope_variation_x"] == approx(80, rel=0.002)
    assert values["slope_variation_y"] == approx(80, rel=0.002)
    assert values["mean_acceleration"] == approx(10 * (2 * np.pi / 5) ** 2, rel=0.02)
    assert values["working_volume"] == approx(100 * np.pi, rel=0.002)
    assert values["path_efficiency"] == approx(0, abs=0.002)
    assert values["idle_time"] == 0
    assert values["depth_path"] is None


def test_reaches_are_counted_and_timed(reaches, values_of):
    time, position, _ = reaches(50, count=5, seconds=1, pause=2)
    values = values_of(time, position=position)
    assert values["speed_peaks"] == values["submovements"] == 5
    assert values["submovement_duration"] == approx(0.85, abs=0.06)
    assert values["idle_time"] == approx(17 - 5 * values["submovement_duration"], abs=0.01)


def test_a_peak_must_top_five_samples_on_each_side():
    speed = np.zeros(40)
    speed[[10, 15, 30]] = 2, 3, 1
    assert local_peaks(np.arange(40) / 20, speed)[1].tolist() == approx([3, 1])


def test_tremor_is_not_filtered_away(values_of):
    time = np.arange(2000) / 100
    x = 5 * np.sin(time) + 0.2 * np.sin(2 * np.pi * 9 * time)
    assert values_of(time, position=np.c_[x, 0 * x])["tremor"] == approx(0.2 / 2**0.5, rel=0.03)


def test_tremor_is_missing_at_a_slow_rate(reaches, rows_of):
    time, position, _ = reaches(15)
    row = rows_of(time, position=position)["tremor"]
    assert row.value is None and "samples a second" in row.reason


@pytest.mark.parametrize("settings", [RAW, {}])
def test_angular_path_ignores_quaternion_signs(values_of, settings):
    time = np.arange(301) / 30
    turned = Rotation.from_rotvec(np.outer(27 * time, [0, 0.6, 0.8]), degrees=True)
    quaternions = turned.as_quat(scalar_first=True)
    quaternions *= np.random.default_rng(0).choice([-1, 1], (301, 1))
    values = values_of(time, settings, position=np.zeros((301, 3)), orientation=quaternions)
    assert values["angular_path"] == approx(270, rel=0.002)


def test_depth_follows_the_tools_own_axis(values_of):
    time = np.arange(101) / 20
    lying = np.tile(Rotation.from_euler("y", 90, degrees=True).as_quat(scalar_first=True), (101, 1))
    position = np.outer(time, [3, 0, 4])
    assert values_of(time, position=position, orientation=lying)["depth_path"] == approx(15)
    assert values_of(time, position=position)["depth_path"] == approx(20)


def test_force_by_hand(values_of):
    time = np.arange(1001) / 100
    force = np.outer(np.where((time >= 2) & (time < 4), 1.0, 0.0), [3, 4, 0])
    force[700] = 0, 0, -12  # one sample, which a filter would flatten
    values = values_of(time, {"force_threshold": 4}, force=force, torque=force / 10)
    assert values["max_force"] == 12
    assert values["max_torque"] == approx(1.2)
    assert values["force_impulse"] == approx(10.12)
    assert values["mean_force"] == approx(1012 / 1001)
    assert values["time_above_force"] == approx(2.01)
    biased = values_of(time, {"force_bias": 1}, force=force + np.array([9, -2, 1]))
    assert biased["max_force"] == approx(12)


def test_closings_are_counted_but_noise_is_not(values_of):
    time = np.arange(600) / 30
    noise = np.random.default_rng(0).normal(0, 0.01, 600)
    assert values_of(time, gripper=np.cos(np.pi * time / 2) + noise)["gripper_actuations"] == 5
    assert values_of(time, gripper=noise)["gripper_actuations"] == 0


def test_two_hands_and_a_master(reaches):
    time, position, _ = reaches(30, count=4)
    _, busy, _ = reaches(30, count=8, seconds=0.6, pause=0.4)
    busy = np.pad(busy, ((0, len(time) - len(busy)), (0, 0)), "edge")
    streams = {
        "left": Stream(time, {"position": position}),
        "right": Stream(time, {"position": -2 * position}),
        "master_left": Stream(time, {"position": busy}, role="master"),
    }
    values = {(row.tool, row.metric): row.value for row in measure(Recording(streams))}
    assert values["both", "bimanual_coordination"] == approx(1)
    assert (values["left", "speed_peaks"], values["right", "speed_peaks"]) == (8, 4)
