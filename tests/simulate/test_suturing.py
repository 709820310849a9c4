import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.simulate.suturing import ITEMS, Fault, practised, simulate_suturing


def position(trial, tool="right"):
    return trial.recording.streams[tool].channels["position"]


def lengths(trial):
    return np.array([s.end - s.start for s in trial.recording.segments["gesture"]])


def test_a_seed_fixes_the_trial():
    assert np.array_equal(position(simulate_suturing(3)), position(simulate_suturing(3)))
    assert not np.array_equal(position(simulate_suturing(3)), position(simulate_suturing(4)))


@pytest.mark.parametrize("rate", [10, 30, 100])
def test_gestures_tile_the_task_and_channels_are_whole(rate):
    recording = simulate_suturing(1, rate=rate, stitches=3, force=True).recording
    gestures = recording.segments["gesture"]
    assert [s.end for s in gestures[:-1]] == [s.start for s in gestures[1:]]
    assert (gestures[0].label, gestures[-1].label) == ("G1", "G11")
    assert len(gestures.named("G6")) == 3
    assert 0 < gestures[0].start < gestures[-1].end < recording.extent[1]
    for stream in recording.streams.values():
        assert all(np.isfinite(values).all() for values in stream.channels.values())
        assert np.linalg.norm(stream.channels["orientation"], axis=1) == pytest.approx(1)


def test_skill_shortens_time_and_path_and_raises_the_rating():
    def summary(skill):
        trials = [simulate_suturing(seed, skill=skill, surgeon=seed) for seed in range(4)]
        paths = [np.linalg.norm(np.diff(position(t), axis=0), axis=1).sum() for t in trials]
        return np.mean([[lengths(t).sum() for t in trials], paths, [-t.rating for t in trials]], 1)

    assert (np.diff([summary(0.1), summary(0.5), summary(0.9)], axis=0) < 0).all()


def test_the_rating_is_the_sum_of_its_items_and_the_mean_of_its_raters():
    _, rating, ratings = simulate_suturing(2)
    assert rating == sum(ratings[item] for item in ITEMS)
    assert rating == (ratings["rater1"] + ratings["rater2"]) / 2


def test_hesitation_lengthens_its_gesture_alone():
    plain, slow = simulate_suturing(5), simulate_suturing(5, fault=Fault("hesitation", "G3"))
    chosen = np.array([s.label == "G3" for s in plain.recording.segments["gesture"]])
    assert lengths(slow) == pytest.approx(lengths(plain) * np.where(chosen, 2.5, 1), abs=0.1)


def test_tremor_adds_only_a_fast_oscillation():
    added = position(simulate_suturing(5, fault=Fault("tremor"))) - position(simulate_suturing(5))
    power = np.abs(np.fft.rfft(added[:, 0])) ** 2
    assert power[np.fft.rfftfreq(len(added), 1 / 30) > 6].sum() > 0.99 * power.sum()


def test_excess_force_leaves_the_motion_alone():
    plain, rough = (simulate_suturing(5, force=True, fault=f) for f in (None, Fault("force")))
    peaks = [np.abs(t.recording.streams["right"].channels["force"]).max() for t in (plain, rough)]
    assert peaks[1] > 2 * peaks[0]
    assert np.array_equal(position(plain), position(rough))
    with pytest.raises(InputError, match="force=True"):
        simulate_suturing(fault=Fault("force"))


def test_practice_helps_less_and_less():
    gains = np.diff([practised(0.2, order) for order in range(1, 8)])
    assert practised(0.2, 1) == 0.2
    assert (gains > 0).all() and (np.diff(gains) < 0).all()
