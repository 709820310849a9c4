from dataclasses import replace

import numpy as np
import pytest

import surgeme
from surgeme.core.segments import Segments
from surgeme.gestures.default import DefaultRecogniser
from surgeme.simulate.drilling import ACTIONS, simulate_drilling


def quick(recordings, **options):
    return DefaultRecogniser(effort="quick", **options).fit(recordings)


def drilling(seed, order, **options):
    actions = [ACTIONS[n] for n in order]
    return simulate_drilling(seed, actions=actions, seconds=10, **options).recording


@pytest.fixture(scope="module")
def drill_model():
    return quick([drilling(seed, (0, 1, 2)) for seed in range(3)])


def test_actions_are_found_in_an_order_never_seen(drill_model, agreement):
    recording = drilling(9, (2, 1, 0, 2))
    assert agreement(recording, drill_model.predict(recording)) > 95


def test_recordings_of_one_action_each_teach_a_whole_procedure(agreement):
    model = quick([drilling(seed, [seed % 3], taps=False) for seed in range(6)])
    recording = drilling(9, (1, 0, 2, 0))
    assert agreement(recording, model.predict(recording)) > 90


def test_quaternion_signs_change_nothing(drill_model):
    recording = drilling(9, (1, 0))
    drill = recording.streams["drill"]
    signs = np.random.default_rng(0).choice([-1, 1], (len(drill), 1))
    flipped = drill.with_channel("orientation", drill.channels["orientation"] * signs)
    flipped = recording.with_stream("drill", flipped)
    assert drill_model.predict(flipped) == drill_model.predict(recording)


def test_unlabelled_time_is_not_learned(strokes, agreement):
    """Most of the `up` strokes have no label, and must not be taken for their neighbours."""
    trials = [strokes(seed, ["up", "across", "up", "back", "up"]) for seed in range(4)]
    trials = [r.with_segments("gesture", Segments(r.segments["gesture"][1:4])) for r in trials]
    recording = strokes(9, ["up", "back", "up", "across", "up"])
    assert agreement(recording, quick(trials).predict(recording)) > 90


def test_constant_channels_and_label_columns_do_no_harm(strokes, agreement):
    def dressed(recording, level):
        tip = recording.streams["tip"]
        tip = tip.with_channel("gripper", np.full(len(tip), level))
        return recording.with_stream("tip", tip.with_channel("label", np.zeros(len(tip))))

    model = quick([dressed(strokes(seed), 0.3) for seed in range(3)])
    assert [i.channel for i in model.inputs] == ["gripper", "position"]
    assert agreement(strokes(9), model.predict(dressed(strokes(9), 7.0))) > 90


def test_a_new_surgeon_on_jigsaws_with_and_without_idle_ends(jigsaws, agreement):
    trials = surgeme.load_study(jigsaws("Knot_Tying")).trials
    model = quick([surgeme.read(trial) for trial in trials if trial.surgeon != "C"])
    assert {i.stream for i in model.inputs} == {"left", "right"}
    held_out = [surgeme.read(trial) for trial in trials if trial.surgeon == "C"]

    def idle(recording):
        count = len(recording.streams["left"])
        rows = np.arange(-900, count + 900)
        streams = {
            name: replace(stream.take(rows.clip(0, count - 1)), time=rows / 30)
            for name, stream in recording.tools.items()
        }
        return replace(recording, streams=streams)

    for recordings in (held_out, map(idle, held_out)):
        assert np.mean([agreement(r, model.predict(r)) for r in recordings]) > 85
