"""Noise, gaps and real clocks must not look like skill, or like its lack."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from surgeme.core.errors import InputError
from surgeme.signals.filters import default_cutoff


@pytest.mark.parametrize("rate", [7.5, 20, 30, 100, 1000])
def test_a_still_noisy_tool_does_not_travel(values_of, rate):
    time = np.arange(30 * rate) / rate
    noise = np.random.default_rng(1).normal(0, 0.5, (len(time), 2))
    values = values_of(time, position=300 + noise)
    assert values["mean_speed"] < 0.1
    assert values["speed_peaks"] == values["submovements"] == 0
    assert values["dimensionless_jerk"] is None
    assert values_of(time, {"smoothing": "none"}, position=noise)["mean_speed"] > 0.8 * rate


@pytest.mark.parametrize(("seconds", "pause"), [(0.7, 0.5), (1, 1), (1, 3), (2, 1)])
@pytest.mark.parametrize("axes", [2, 3])
def test_noisy_reaches_agree_across_rates(reaches, values_of, seconds, pause, axes):
    jerks = []
    for rate in (20, 30, 100):
        time, position, path = reaches(rate, 20, seconds, pause, noise=0.25, seed=7, axes=axes)
        values = values_of(time, position=position)
        assert values["path_length"] == approx(path, rel=0.05)
        jerks.append(values["dimensionless_jerk"])
    assert max(jerks) / min(jerks) < 1.25


@given(st.floats(0.5, 2000))
def test_the_cut_off_stays_below_the_rate(rate):
    assert 0 < default_cutoff(rate) < 0.4 * rate


def test_a_cut_off_that_cannot_work_is_refused(reaches, values_of):
    time, position, _ = reaches(10)
    with pytest.raises(InputError, match="Set smoothing below 4"):
        values_of(time, {"smoothing": 6}, position=position)


@pytest.mark.parametrize("settings", [{}, {"smoothing": "none"}])
def test_a_long_gap_adds_no_path_or_jerk(reaches, rows_of, settings):
    time, position, path = reaches(30, pause=2)
    whole = rows_of(time, settings, position=position)
    position[time > 7] += 500
    position[(time > 6.5) & (time < 7.5)] = np.nan
    rows = rows_of(time, settings, position=position)
    assert rows["path_length"].value == approx(path, rel=0.01)
    assert rows["path_length"].valid == approx(25 / 26, abs=0.003)
    assert rows["dimensionless_jerk"].value < whole["dimensionless_jerk"].value
    assert rows["duration"].value == 26


@pytest.mark.parametrize("rate", [5, 30])
def test_five_missing_samples_are_bridged(rows_of, rate):
    time = np.delete(np.arange(100) / rate, range(40, 45))
    row = rows_of(time, position=np.outer(time, [3, 4]))["path_length"]
    assert (row.value, row.valid) == approx((5 * 99 / rate, 1))


def test_lost_tracking_never_looks_like_economy(reaches, rows_of):
    time, position, _ = reaches(30)
    position[time > 8] = np.nan
    rows = rows_of(time, position=position)
    for name in ("path_length", "speed_peaks", "dimensionless_jerk", "idle_time"):
        assert rows[name].value is None
        assert "47%" in rows[name].reason
    assert rows["mean_speed"].value == approx(10, rel=0.02)


def repeated(time, position):
    return np.repeat(time, 2), np.repeat(position, 2, axis=0)


def polled_faster(time, position):
    return np.arange(4 * len(time)) / 120, np.repeat(position, 4, axis=0)


def in_bursts(time, position):
    return np.ceil(time * 6 - 1e-9) / 6 + 1e-5 * (np.arange(len(time)) - 1) % 5e-5, position


def since_1970(time, position):
    return time + 1.7e9, position


def some_dropped(time, position):
    kept = np.random.default_rng(0).random(len(time)) > 0.1
    kept[[0, -1]] = True
    return time[kept], position[kept]


@pytest.mark.parametrize("log", [repeated, polled_faster, in_bursts, since_1970, some_dropped])
def test_the_logger_does_not_change_the_result(reaches, values_of, log):
    time, position, _ = reaches(30, noise=0.02)
    clean = values_of(time, position=position)
    time, position = log(time, position)
    values = values_of(np.maximum.accumulate(time), position=position)
    assert values["path_length"] == approx(clean["path_length"], rel=0.01)
    assert values["dimensionless_jerk"] == approx(clean["dimensionless_jerk"], rel=0.15)
    assert values["speed_peaks"] == clean["speed_peaks"] == 8


@given(st.integers(0, 10**6), st.sampled_from([1e-3, 1, 1e3]))
def test_frame_and_unit_do_not_matter(reaches, values_of, seed, scale):
    time, position, _ = reaches(30, count=3, noise=0.1, seed=seed)
    before = values_of(time, position=position)
    moved = scale * (Rotation.random(rng=seed).apply(position) + 1000)
    after = values_of(time, position=moved)
    assert after["path_length"] == approx(scale * before["path_length"], rel=0.01)
    for name in ("dimensionless_jerk", "sparc", "speed_peaks", "path_efficiency"):
        assert after[name] == approx(before[name], rel=0.05)


@given(
    st.integers(0, 10**6), st.integers(1, 40), st.floats(0, 1), st.sampled_from(["auto", "none"])
)
def test_any_scrap_gives_a_number_or_a_reason(rows_of, seed, count, lost, smoothing):
    rng = np.random.default_rng(seed)
    time = np.cumsum(rng.choice([0, 0.01, 0.03, 2], count, p=[0.1, 0.2, 0.65, 0.05]))
    channels = {
        "position": rng.normal(size=(count, 3)).round(seed % 3),
        "orientation": Rotation.random(count, rng=seed).as_quat(),
        "force": rng.normal(size=(count, 3)),
        "gripper": rng.normal(size=count),
    }
    for values in channels.values():
        values[rng.random(count) < lost] = np.nan
    stages = [(0, 0.05, "a"), (0.5, 9, "a")]
    for stage in ("all", "a"):
        for row in rows_of(time, {"smoothing": smoothing}, stages, stage, **channels).values():
            assert np.isfinite(row.value) if row.reason is None else row.value is None
            assert 0 <= row.valid <= 1
