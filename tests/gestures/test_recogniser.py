"""What every recogniser of ours must do."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from surgeme.core.errors import InputError
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.recogniser import make_recogniser
from surgeme.pipeline.gestures import load_recogniser, save_recogniser

SETTINGS = {
    "default": {"effort": "quick"},
    "causal": {"effort": "quick", "causal": True},
    "lda-bayes": {"method": "lda-bayes", "lda_bayes": {"neighbours": 1}},
}


@pytest.fixture(scope="module", params=SETTINGS)
def model(request, strokes):
    settings = GestureSettings(**SETTINGS[request.param])
    return make_recogniser(settings).fit([strokes(seed) for seed in range(4)])


def with_tip(recording, **changes):
    return recording.with_stream("tip", replace(recording.streams["tip"], **changes))


@pytest.mark.parametrize("rate", [10, 25, 200])
def test_a_new_trial_is_recognised_at_any_rate(model, strokes, agreement, rate):
    recording = strokes(9, rate=rate)
    assert agreement(recording, model.predict(recording)) > 88


def test_segments_cover_the_recording_and_have_confidences(model, strokes):
    recording = strokes(9)
    segments = model.predict(recording)
    assert [s.start for s in segments] == [0, *(s.end for s in segments[:-1])]
    assert segments[-1].end == pytest.approx(recording.extent[1] + 1 / 25)
    assert all(0 < s.confidence <= 1 for s in segments)


def test_labels_origin_and_tool_name_change_nothing(model, strokes):
    recording = strokes(9)
    tip = recording.streams["tip"]
    moved = tip.with_channel("position", tip.channels["position"] + 500)
    other = replace(recording, streams={"wire": moved}, segments={})
    assert [s[:3] for s in model.predict(other)] == [s[:3] for s in model.predict(recording)]


def test_a_long_gap_gets_no_label(model, strokes, agreement):
    recording = strokes(9)
    position = recording.streams["tip"].channels["position"].copy()
    position[250:350] = np.nan
    segments = model.predict(with_tip(recording, channels={"position": position}))
    assert not any(s.start < 13.5 and s.end > 11.5 for s in segments)
    assert agreement(recording, segments) > 70


def test_two_samples_are_enough(model, strokes):
    recording = strokes(9)
    assert len(model.predict(recording.with_stream("tip", recording.streams["tip"].take(slice(2)))))


def test_a_saved_model_predicts_the_same(model, strokes, tmp_path):
    save_recogniser(model, tmp_path / "model")
    assert load_recogniser(tmp_path / "model").predict(strokes(9)) == model.predict(strokes(9))


def test_a_clone_learns_the_same_and_forgets_earlier_fits(model, strokes):
    twin = clone(model).fit([strokes(7, ["up", "back"])]).fit([strokes(seed) for seed in range(4)])
    assert twin.predict(strokes(9)) == model.predict(strokes(9))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channels": {"force": np.ones((2, 3))}, "time": np.arange(2.0)}, "needs tip.position"),
        ({"channels": {"position": np.ones((2, 3))}, "time": np.arange(2.0)}, "2 columns"),
        ({"units": {"position": "px"}}, "'mm'.*'px'"),
    ],
)
def test_other_channels_are_refused(model, strokes, changes, message):
    with pytest.raises(InputError, match=message):
        model.predict(with_tip(strokes(9), **changes))


def test_labels_that_teach_nothing_are_refused(model, strokes):
    with pytest.raises(InputError, match="only 'up'"):
        clone(model).fit([strokes(0, ["up"])])
    late = Segments([Segment(100, 101, "a"), Segment(101, 102, "b")])
    with pytest.raises(InputError, match="under two gestures have samples"):
        clone(model).fit([strokes(0).with_segments("gesture", late)])


def test_only_the_default_method_can_be_causal():
    with pytest.raises(InputError, match="cannot be causal"):
        make_recogniser(GestureSettings(method="lda-bayes", causal=True))
    with pytest.raises(InputError, match="Did you mean 'lda-bayes'"):
        make_recogniser(GestureSettings(method="lda_bayes"))
