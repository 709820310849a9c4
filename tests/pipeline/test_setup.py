from dataclasses import replace

import numpy as np
import pytest

import surgeme
from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.settings.sync import SyncSettings
from surgeme.pipeline.setup import align, place_tip
from surgeme.simulate.drilling import TIP, simulate_drilling


@pytest.fixture(scope="module")
def trial():
    return simulate_drilling(3, seconds=3, taps=False, dropouts=0)


def test_the_tip_on_the_specimen_whatever_the_camera_does(trial):
    placed = place_tip(trial.tracker, Settings(pose={"tip": TIP, "reference": "Reference"}))
    true = trial.recording.streams["drill"].channels["position"]
    np.testing.assert_allclose(placed.streams["drill"].channels["position"], true, atol=1e-9)


def test_the_signs_of_quaternions_change_no_metric(trial):
    settings, rng = Settings(pose={"tip": TIP, "reference": "reference"}), np.random.default_rng(0)
    flipped = trial.tracker
    for name, stream in flipped.streams.items():
        turns = stream.channels["orientation"] * rng.choice([-1, 1], (len(stream), 1))
        flipped = flipped.with_stream(name, stream.with_channel("orientation", turns))
    first, second = (surgeme.measure(place_tip(r, settings)) for r in (trial.tracker, flipped))
    np.testing.assert_allclose(first["value"], second["value"], rtol=1e-9)


def test_a_reference_on_its_own_clock_leaves_gaps_where_it_is_silent(trial):
    reference = trial.tracker.streams["reference"]
    rows = np.setdiff1d(np.arange(0, len(reference), 2), np.arange(101, 160))
    sparse = trial.tracker.with_stream("reference", reference.take(rows))
    drill = place_tip(sparse, Settings(pose={"reference": "reference"})).streams["drill"]
    assert np.flatnonzero(~drill.valid).tolist() == list(range(101, 160))


def test_one_tip_for_two_tools_needs_a_choice(trial):
    two = trial.tracker.with_stream("other", trial.tracker.streams["drill"])
    with pytest.raises(InputError, match="one tip for 2 tools"):
        place_tip(two, Settings(pose={"tip": TIP}))
    placed = place_tip(two, Settings(pose={"tip": TIP}, motion={"keep": ["Other"]}))
    assert placed.streams["drill"] is two.streams["drill"]
    assert placed.streams["other"] is not two.streams["other"]


def test_a_counters_clock_is_never_taken_as_shared(trial):
    assert align(trial.tracker, trial.sensor, SyncSettings()).method == "clock"
    counted = replace(trial.sensor, format="ati-netft")
    with pytest.raises(InputError, match="different clocks"):
        align(trial.tracker, counted, SyncSettings())
    assert align(trial.tracker, counted, SyncSettings(method="start")).offset == 0


def test_an_offset_between_distant_clocks_counts_from_start_to_start(trial):
    dated = Recording({"drill": trial.tracker.streams["drill"].shifted(1.7e9)})
    assert align(dated, trial.sensor, SyncSettings(), 1.5).offset == 1.7e9 + 1.5
    with pytest.raises(InputError, match="share no time"):
        align(dated, trial.sensor, SyncSettings(), 500)
