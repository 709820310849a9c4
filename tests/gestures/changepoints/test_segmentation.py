from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import surgeme
from surgeme import InputError, Recording, Segment, Segments, Stream
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.recurring import group_segments
from surgeme.gestures.changepoints.segmentation import segment_recording
from surgeme.gestures.scoring import match_boundaries
from surgeme.simulate.drilling import ACTIONS, simulate_drilling

ORDER = [ACTIONS[i] for i in (2, 0, 1, 0, 2, 1)]
NOISES = {
    "white": lambda e, rate: e,
    "autoregressive": lambda e, rate: lfilter([1], [1, -0.98], e, axis=0),
    "smooth": lambda e, rate: gaussian_filter1d(e, 0.2 * rate, axis=0),
    "very smooth": lambda e, rate: gaussian_filter1d(e, rate, axis=0),
    "one count of flicker": lambda e, rate: np.round(0.3 * e),
}


@pytest.fixture(scope="module")
def drilling():
    return simulate_drilling(3, actions=ORDER, seconds=8, taps=False)


def recorded(rows, rate):
    channels = {"position": rows[:, :3], "force": rows[:, 3:]}
    return Recording({"tool": Stream(np.arange(len(rows)) / rate, channels)})


def changed(recording, **channels):
    stream = recording.streams["drill"]
    return recording.with_stream("drill", replace(stream, channels=stream.channels | channels))


def boundaries(recording, **options):
    return segment_recording(recording, **options).boundaries


@pytest.mark.parametrize("search", ["exact", "fast"])
def test_actions_are_found_and_grouped(drilling, search):
    found = segment_recording(drilling.recording, search=search)
    assert found.boundaries == pytest.approx(drilling.boundaries, abs=0.4)
    assert [s.label for s in found.segments] == [f"group{n}" for n in (1, 2, 3, 2, 1, 3)]
    assert found.segments[0].start == 0
    assert found.segments[-1].end == pytest.approx(drilling.actions[-1].end)


@pytest.mark.parametrize(("rate", "seconds"), [(10, 30), (30, 4), (500, 6), (50, 150)])
def test_other_rates_and_lengths(rate, seconds):
    drilled = simulate_drilling(1, seconds=seconds, rate=rate, taps=False)
    match = match_boundaries(drilled.boundaries, boundaries(drilled.recording), 0.5)
    assert match.missed == 0
    assert match.false <= seconds // 100


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(("rate", "seconds"), [(10, 100), (50, 8), (50, 120), (250, 40)])
def test_nothing_is_found_in_stationary_noise(kind, rate, seconds):
    for seed in range(3):
        white = np.random.default_rng(seed).normal(size=(rate * (seconds + 20), 6))
        rows = NOISES[kind](white, rate)[10 * rate : -10 * rate]
        assert boundaries(recorded(rows, rate)) == []


def test_a_change_of_correlation_alone_is_found():
    rows = np.random.default_rng(0).normal(size=(2000, 6))
    rows[1200:, 1] = 0.95 * rows[1200:, 0] + 0.31 * rows[1200:, 1]
    assert boundaries(recorded(rows, 50)) == pytest.approx([24], abs=0.2)


def test_units_origins_and_quaternion_signs_change_nothing(drilling):
    own = drilling.recording.streams["drill"].channels
    signs = np.random.default_rng(0).choice([-1, 1], (len(own["force"]), 1))
    other = changed(
        drilling.recording,
        position=own["position"] / 1000 + 1.5,
        force=own["force"] / 4.448,
        orientation=own["orientation"] * signs,
    )
    assert segment_recording(other) == segment_recording(drilling.recording)


def test_constant_and_collinear_channels_are_survived(drilling):
    own = drilling.recording.streams["drill"].channels
    other = changed(
        drilling.recording,
        force=own["force"][:, [2, 2, 2]] * [1, -2, 0],
        torque=np.full_like(own["torque"], 0.1),
    )
    assert boundaries(other) == pytest.approx(drilling.boundaries, abs=0.4)
    assert boundaries(recorded(np.full((500, 6), 0.1), 50)) == []


def test_a_huge_glitch_does_not_hide_the_actions(drilling):
    position = drilling.recording.streams["drill"].channels["position"].copy()
    position[100:106] += 2000
    found = boundaries(changed(drilling.recording, position=position), channels=["position"])
    assert match_boundaries(drilling.boundaries, found, 0.5).missed == 0


def test_dropouts_are_not_boundaries(drilling):
    position = drilling.recording.streams["drill"].channels["position"].copy()
    position[200:260] = position[700:705] = np.nan
    found = boundaries(changed(drilling.recording, position=position))
    assert found == pytest.approx(drilling.boundaries, abs=0.4)


def test_taps_and_breaks_are_left_out(drilling):
    position = drilling.recording.streams["drill"].channels["position"].copy()
    position[120:240] += 50
    recording = changed(drilling.recording, position=position)
    found = segment_recording(recording.with_segments("tap", Segments([Segment(2, 4, "tap")])))
    assert found.boundaries == pytest.approx(drilling.boundaries, abs=0.4)
    assert found.segments.named("break") == (Segment(2, 4, "break"),)


def test_options_steer_the_result(drilling):
    assert boundaries(drilling.recording, penalty=1000) == []
    assert np.diff([0, *boundaries(drilling.recording, min_duration=12)]).min() >= 12
    assert len(segment_recording(drilling.recording, groups=2).segments.labels) == 2


@pytest.mark.parametrize("samples", [2, 3, 30])
def test_a_tiny_recording_is_one_segment(samples):
    rows = np.random.default_rng(0).normal(size=(samples, 6))
    assert len(segment_recording(recorded(rows, 50)).segments) == 1


def test_a_recording_with_no_valid_sample_is_refused():
    with pytest.raises(InputError, match="valid samples"):
        segment_recording(recorded(np.full((100, 6), np.nan), 50))


def test_hundreds_of_segments_are_grouped():
    kinds = np.arange(400) % 3
    rows = np.random.default_rng(0).normal(size=(400 * 30, 2)) + 6 * np.repeat(kinds, 30)[:, None]
    assert group_segments(GaussianCost.of(rows), 30 * np.arange(401)).tolist() == kinds.tolist()


def test_real_peeling(data):
    for trial in surgeme.load_study(data / "pose-force" / "peeling").trials:
        recording = surgeme.read(trial)
        truth = [segment.start for segment in recording.segments["gesture"][1:]]
        assert match_boundaries(truth, boundaries(recording), 0.5).f1 >= 75
