import json

import pytest

from surgeme.api.segment import segment
from surgeme.io.export import write_motion
from surgeme.io.labels import read_labels
from surgeme.simulate.drilling import ACTIONS, simulate_drilling

DRILLING = simulate_drilling(0, actions=ACTIONS * 2, seconds=5, taps=False)


@pytest.fixture
def motion(tmp_path):
    path = tmp_path / "drill.csv"
    write_motion(path, {"drill": DRILLING.recording.streams["drill"].shifted(1000)})
    return path


def test_boundaries_count_from_the_first_sample(run, motion):
    found = json.loads(run("segment", motion, "--json").stdout)
    assert found["boundaries"] == pytest.approx(DRILLING.boundaries, abs=0.4)
    assert found["segments"] == segment(motion).table.to_dict("records")


def test_named_groups_can_be_trained_on(run, motion, tmp_path):
    labels, plot, model = tmp_path / "labels.csv", tmp_path / "check.png", tmp_path / "model"
    result = run("segment", motion, "--out", labels, "--plot", plot, "--names", ", ".join(ACTIONS))
    assert "6 segments in 3 groups" in result.stderr
    assert [s.label for s in read_labels(labels)] == list(ACTIONS * 2)
    assert plot.read_bytes().startswith(b"\x89PNG")

    (tmp_path / "trials.csv").write_text("trial,surgeon,motion,labels\na,A,drill.csv,labels.csv\n")
    assert run("gestures", "train", tmp_path, "--out", model, "--method", "bic-ann").exit_code == 0
    run("gestures", "predict", motion, "--model", model, "--out", tmp_path / "predicted.csv")
    assert [s.label for s in read_labels(tmp_path / "predicted.csv")] == list(ACTIONS * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--channels", "forse"], "Did you mean 'force'"),
        (["--search", "quick"], "auto, exact, fast"),
        (["--penalty", "nan"], "positive multiple"),
        (["--min-duration", "-1"], "0 or more seconds"),
        (["--groups", "0"], "one or more"),
        (["--names", "a,b"], "found 3 groups, but got 2 names"),
        (["--plot", "check.doc"], ".png"),
    ],
)
def test_bad_options_name_the_remedy(run, motion, options, message):
    result = run("segment", motion, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_input_is_never_overwritten(run, motion):
    before = motion.read_bytes()
    assert run("segment", motion, "--out", motion).exit_code == 2
    assert motion.read_bytes() == before
