import numpy as np
import pytest

from surgeme.core.stream import Stream
from surgeme.signals.poses import at_tip, relative_to
from surgeme.signals.sync import NoMatch, by_correlation, by_taps
from surgeme.simulate.drilling import TIP, simulate_drilling


def devices(seed, **options):
    trial = simulate_drilling(seed, seconds=8, **options)
    marker, reference = trial.tracker.streams.values()
    return trial, at_tip(relative_to(marker, reference), TIP), trial.sensor.streams["force"]


def pulses(times, rate, channel, offset=0.0, length=30):
    """Bell-shaped taps, unlike the simulator's."""
    time = np.arange(length * rate) / rate
    bells = np.exp(-0.5 * ((time[:, None] + offset - times) / 0.06) ** 2).sum(axis=1)
    noise = np.random.default_rng(rate).normal(0, 0.03, (len(time), 3))
    return Stream(time, {channel: np.outer(bells, [1, 2, -6]) + noise})


def wandering(seed, rate, start=0.0, length=20):
    time = np.arange(length * rate) / rate
    rng = np.random.default_rng(seed)
    pace, phase = rng.uniform(0.5, 9, (2, 12, 3))
    return Stream(time, {"position": np.sin((time + start)[:, None, None] * pace + phase).sum(1)})


@pytest.mark.parametrize("seed", range(6))
def test_taps_give_offset_and_drift_to_within_a_sample(seed):
    trial, tip, force = devices(seed, rate=(20, 60)[seed % 2], skill=seed / 5)
    found = by_taps([tip], [force])
    true = trial.offset + (1 + trial.drift) * force.time
    assert np.abs(found.moved(force.time) - true).max() < 1 / 60
    assert len(found.segments) == 2


def test_a_logger_with_a_rounded_rate():
    _, tip, force = devices(0, drift=0.01)
    assert by_taps([tip], [force]).drift == pytest.approx(0.01, abs=3e-4)


def test_a_marker_far_from_the_tip_shows_the_taps_too():
    trial, _, force = devices(1)
    found = by_taps([trial.tracker.streams["drill"]], [force])
    assert found.offset == pytest.approx(trial.offset, abs=1 / 60)


def test_even_taps_at_one_end():
    taps = np.array([3.0, 4, 5])
    found = by_taps([pulses(taps, 30, "position")], [pulses(taps, 500, "force", -1.234)])
    assert (found.offset, found.drift) == (pytest.approx(-1.234, abs=0.01), None)


def test_two_trains_that_fit_alike_are_ambiguous():
    twice, once = np.array([3.0, 4, 5, 10, 11, 12]), np.array([6.0, 7, 8])
    with pytest.raises(NoMatch, match="ambiguous"):
        by_taps([pulses(twice, 30, "position")], [pulses(once, 200, "force")])


def test_taps_that_match_at_one_end_only_are_of_two_trials():
    first, second = np.array([[2, 3, 4, 25, 26, 27], [2, 3, 4, 25, 25.6, 26.5]])
    with pytest.raises(NoMatch, match="one end"):
        by_taps([pulses(first, 30, "position")], [pulses(second, 200, "force")])


@pytest.mark.parametrize("seed", range(4))
def test_strokes_are_no_taps(seed):
    _, tip, force = devices(seed, taps=False)
    with pytest.raises(NoMatch):
        by_taps([tip], [force])


def test_correlation_between_rates():
    found = by_correlation([wandering(0, 60)], [wandering(0, 25, start=2.345)])
    assert found.offset == pytest.approx(2.345, abs=0.01)


def test_correlation_refuses_strangers_and_steady_rhythms():
    with pytest.raises(NoMatch):
        by_correlation([wandering(0, 60)], [wandering(1, 25)])
    time = np.arange(1200) / 60
    strokes = Stream(time, {"position": np.column_stack([np.sin(4 * time), 0 * time])})
    with pytest.raises(NoMatch, match="ambiguous"):
        by_correlation([strokes], [strokes])
