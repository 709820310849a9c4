from itertools import chain

import numpy as np
import pytest

from surgeme import InputError, Recording, Stream
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.gestures.bic_ann.boundaries import GrowingWindow, delta_bic, fit_weight
from surgeme.gestures.bic_ann.features import Extractor, window_times
from surgeme.gestures.bic_ann.model import steady
from surgeme.gestures.bic_ann.networks import Networks, train_networks
from surgeme.gestures.bic_ann.selection import choose_features
from surgeme.gestures.changepoints.cost import GaussianCost


def by_hand(rate=50):
    t = np.arange(10 * rate) / rate
    channels = {
        "position": np.column_stack([-3 * t, t**2, 0 * t + 7]),
        "orientation": np.tile([0.8, 0, -0.6, 0], (len(t), 1)),
        "force": np.column_stack([4 + 2 * np.cos(2 * np.pi * 5 * t), t, 0 * t]),
        "torque": np.zeros((len(t), 3)),
    }
    return Recording({"drill": Stream(t, channels)})


NAMES = list(Extractor.of([by_hand()], (), 1.0).features)


@pytest.mark.parametrize("rate", [50, 200])
def test_the_63_features_have_their_known_values(rate):
    recording = by_hand(rate)
    row = Extractor.of([recording], (), 1.0)(recording, np.array([5.0]), NAMES)[0]
    assert len(row) == 63
    expected = {
        "mean_force_x": 4, "variance_force_x": 2, "max_force_x": 6, "frequency_force_x": 5,
        "frequency_force_z": 0, "max_force_y": 5.48, "mean_position_z": 7, "mean_speed_x": 3,
        "mean_displacement_x": -0.06, "mean_acceleration_y": 2, "variance_acceleration_y": 0,
        "mean_orientation_qy": -0.6,
    }  # fmt: skip
    assert {name: row[NAMES.index(name)] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_a_clock_in_the_wrong_unit_is_refused_at_once():
    stream = Stream(np.array([0, 1e9]), {"position": np.eye(2)})
    with pytest.raises(InputError, match="at most 12"):
        window_times(Recording({"drill": stream}), 0.02)


def test_selection_takes_one_feature_of_each_component_and_then_the_uncorrelated():
    a, b, c, *noise = np.random.default_rng(0).normal(size=(7, 5000))
    rows = np.column_stack(
        [a + noise[0] / 2, a, a + noise[1] / 2, b, b + noise[2] / 2, c, a + 2 * noise[3]]
    )
    names = ["a1", "a", "a2", "b", "b1", "c", "max_force_z"]
    scaled = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    boundary, action = choose_features(scaled, names, BicAnnSettings(components=2))
    assert [name.rstrip("1") for name in boundary] == ["a", "b", "c"]
    assert action == [*boundary[:2], "max_force_z"]


def test_the_presets_hold_11_and_9_features():
    scaled = np.random.default_rng(0).normal(size=(100, 63))
    paper = BicAnnSettings(boundary_features="paper", action_features="paper")
    boundary, action = choose_features(scaled, NAMES, paper)
    assert (len(boundary), len(action), len({*boundary} & {*action})) == (11, 9, 6)
    with pytest.raises(InputError, match="max_force_x, which these recordings cannot give"):
        choose_features(scaled[:, 12:], NAMES[12:], paper)
    with pytest.raises(InputError, match="Did you mean 'max_force_x'"):
        choose_features(scaled, NAMES, BicAnnSettings(action_features=["max_forse_x"]))


def test_four_seconds_are_trimmed_unless_the_action_is_short():
    assert steady(3000, BicAnnSettings()) == slice(200, 2800)
    assert steady(100, BicAnnSettings()) == slice(25, 75)
    assert steady(1, BicAnnSettings()) == slice(0, 1)


def test_delta_bic_is_the_papers_formula():
    rows = np.random.default_rng(0).normal(size=(120, 4))
    whole, left, right = (np.linalg.slogdet(np.cov(p.T))[1] for p in (rows, rows[:50], rows[50:]))
    expected = (120 * whole - 50 * left - 70 * right) / 2 - 1.5 * (4 + 10) * np.log(120) / 2
    found = delta_bic(GaussianCost.of(rows, 1e-12), 0, np.array([50]), 120, 1.5)
    assert found == pytest.approx(expected)


def test_the_window_grows_to_each_boundary_with_a_fitted_weight():
    codes = np.repeat([0, 1, 0, 2], [900, 100, 2500, 300])
    rows = np.random.default_rng(0).normal(size=(len(codes), 3)) + 4 * codes[:, None]
    search = GrowingWindow(rows, BicAnnSettings())
    assert search.boundaries(fit_weight([(search, codes)], 10)).tolist() == [900, 1000, 3500]
    assert len(search.boundaries(0.3)) > 10
    assert len(search.boundaries(1e4)) == 0


def test_gradients_match_differences():
    rng = np.random.default_rng(0)
    networks = Networks.random(9, 3, rng)
    assert [w.shape[1:] for w in networks.weights] == [
        (9, 20),
        (20, 20),
        (20, 20),
        (20, 14),
        (14, 1),
    ]
    rows, targets = rng.normal(size=(16, 9)), rng.random((16, 3)) < 0.4

    def loss():
        return -np.log(np.where(targets, networks(rows), 1 - networks(rows))).mean(axis=0).sum()

    slopes = networks.gradients(rows, targets)
    for values, slope in zip(chain(*networks), chain(*slopes), strict=True):
        before = loss()
        values[1, 0, 0] += 1e-7
        assert (loss() - before) / 1e-7 == pytest.approx(slope[1, 0, 0], abs=1e-5)


def test_the_networks_learn_what_no_line_separates():
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    codes = (rows.prod(axis=1) > 0).astype(int)
    outputs = train_networks(rows[:1500], codes[:1500], 0)(rows[1500:])
    assert (outputs.argmax(axis=1) == codes[1500:]).mean() > 0.93
