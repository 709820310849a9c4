from dataclasses import replace

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.gestures.default import DefaultRecogniser
from surgeme.simulate.suturing import simulate_suturing


def suturing(seed):
    return simulate_suturing(seed, stitches=1, force=True).recording


@pytest.fixture(scope="module")
def model():
    return DefaultRecogniser(causal=True, effort="quick").fit([suturing(n) for n in range(3)])


def uneven(recording):
    """Each tool on its own jittery clock, with a short dropout and a long gap."""
    rng, streams = np.random.default_rng(0), {}
    for name, stream in recording.tools.items():
        position = stream.channels["position"].copy()
        position[40:48] = np.nan
        time = stream.time + rng.uniform(0, 0.03, len(stream))
        stream = replace(stream.with_channel("position", position), time=time)
        streams[name] = stream.take((time < 6) | (time > 9))
    return replace(recording, streams=streams)


@pytest.mark.parametrize("change", [lambda recording: recording, uneven])
def test_sample_by_sample_gives_the_answers_of_the_batch_call(model, change):
    recording, stream = change(suturing(9)), model.stream()
    samples = [
        (time, {name: {channel: values[row] for channel, values in own.channels.items()}})
        for name, own in recording.tools.items()
        for row, time in enumerate(own.time)
    ]
    samples.sort(key=lambda sample: sample[0])
    guesses = [stream.push(*sample) for sample in samples]
    batch, live = model.predict(recording), stream.segments()
    assert len(batch) > 3
    assert [(s.start, s.label) for s in live] == [(s.start, s.label) for s in batch]
    assert [s.confidence for s in live] == pytest.approx([s.confidence for s in batch], abs=2e-4)
    codes = batch.codes(np.array([time for time, _ in samples]), model.labels)
    assert [model.labels.index(guess.label) if guess else -1 for guess in guesses] == list(codes)


def test_the_future_changes_nothing(model):
    recording = suturing(9)
    cut = replace(recording, streams={n: s.take(slice(400)) for n, s in recording.streams.items()})
    time = cut.streams["left"].time
    whole, part = (model.predict(r).codes(time, model.labels) for r in (recording, cut))
    assert whole.tolist() == part.tolist()


def test_bad_samples_are_refused(model):
    stream = model.stream()
    assert stream.push(0, {}) is None
    assert not stream.segments()
    stream.push(1, {"left": {"position": [0, 0, 0]}})
    with pytest.raises(InputError, match="follows one at 1 s"):
        stream.push(0.5, {})
    with pytest.raises(InputError, match="needs 3 values, not 2"):
        stream.push(2, {"left": {"position": [0, 0]}})
    with pytest.raises(InputError, match="over an hour"):
        stream.push(1e9, {})


def test_a_model_that_looks_ahead_has_no_stream():
    with pytest.raises(InputError, match="--causal"):
        DefaultRecogniser().stream()
