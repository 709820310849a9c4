import json
import shutil

import pytest

from surgeme.api.gestures import evaluate_gestures, predict_gestures, train_gestures
from surgeme.io.labels import read_labels
from surgeme.simulate.suturing_study import write_study

LDA = ("--method", "lda-bayes", "--neighbours", 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"), surgeons=2, repetitions=3, stitches=1)


@pytest.fixture(scope="module")
def trials(study):
    from surgeme import load_study

    return load_study(study).trials


@pytest.fixture(scope="module")
def model(study, run, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "suturing.model"
    result = run("gestures", "train", study, "--out", path, "--effort", "quick", "--json")
    assert result.exit_code == 0
    assert "left.position" in json.loads(result.stdout)["channels"]
    return path


def test_predict_writes_a_labels_file(model, trials, run, tmp_path):
    motion, out = trials[0].files["motion"], tmp_path / "labels.csv"
    assert run("gestures", "predict", motion, "--model", model, "--out", out).exit_code == 0
    written, given = read_labels(out), read_labels(trials[0].files["labels"])
    assert written.predicted
    assert written.labels[:3] == given.labels[:3]
    assert list(predict_gestures(motion, model).table["label"]) == [s.label for s in written]


def test_a_recording_without_the_channels_is_refused_by_name(model, run, tmp_path):
    (tmp_path / "tip.csv").write_text("time,x,y\n0,0,0\n0.1,1,1\n0.2,2,1\n")
    result = run("gestures", "predict", tmp_path / "tip.csv", "--model", model)
    assert result.exit_code == 2
    assert "tip.csv" in result.stderr
    assert "left.gripper" in result.stderr


def test_inputs_are_never_written_over(model, study, trials, run):
    motion = trials[0].files["motion"]
    commands = [("predict", motion, "--model", model, "--out", out) for out in (motion, model)]
    commands += [("train", study, "--out", out) for out in (motion, study / "trials.csv")]
    for command in commands:
        assert "is also an input" in run("gestures", *command).stderr


def test_evaluate_gives_the_scores_by_fold_trial_and_gesture(study, run):
    result = run("gestures", "evaluate", study, "--effort", "quick", "--json", "--jobs", 1)
    found = json.loads(result.stdout)
    assert found["accuracy"] > 75 > 40 > found["accuracy_chance"]
    assert [fold["trials"] for fold in found["folds"]] == [3, 3]
    for key in ("accuracy", "edit", "f1_10", "f1_25", "f1_50", "boundary_f1", "boundary_error"):
        assert found[key] == pytest.approx(sum(trial[key] for trial in found["trials"]) / 6)
    samples = [sum(row) for row in found["confusion"]["samples"]]
    assert samples == [gesture["samples"] for gesture in found["gestures"]]


def test_the_held_out_surgeon_is_never_learned_from(study, trials, tmp_path):
    """With labels that only one surgeon uses, an honest evaluation can score nothing."""
    copy = shutil.copytree(study, tmp_path / "study")
    for trial in trials[:3]:
        labels = copy / trial.files["labels"].relative_to(study)
        labels.write_text(labels.read_text().replace(",G", ",X"))
    result = evaluate_gestures(copy, method="lda-bayes", neighbours=1, jobs=1)
    assert result.scores["accuracy"] == 0
    assert any("no example of" in note for note in result.summary["notes"])
    assert result.confusion.loc["G3", "X3"] > 0


def test_the_papers_protocol_and_grid_make_a_page(study, run, tmp_path):
    (tmp_path / "grid.toml").write_text("[gestures.lda_bayes]\ngrid_contexts = [[0, 1], [2, 2]]")
    options = ("--merge", "11234455", "--settings", tmp_path / "grid.toml", "--out", tmp_path)
    result = run("gestures", "evaluate", study, *LDA, "--paper", "--grid", "-j", 1, *options)
    assert result.exit_code == 0
    assert "all combined" in result.stdout
    assert len((tmp_path / "evaluation-grid.csv").read_text().splitlines()) == 1 + 2 * 3 * 5
    page = (tmp_path / "evaluation.html").read_text("utf-8")
    assert page.count("<img") == 4
    assert "G1+G2" in page


def test_bad_trials_are_named_and_the_rest_are_used(study, trials, run, tmp_path):
    copy = shutil.copytree(study, tmp_path / "study")
    gone, flat = (copy / trial.files["motion"].relative_to(study) for trial in trials[:2])
    gone.unlink()
    flat.write_text("time,x,y\n" + "".join(f"{t},{t},{t % 3}\n" for t in range(90)))
    result = run("gestures", "train", copy, "--out", tmp_path / "model", *LDA, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 3
    assert list(found["failed"]) == [trial.name for trial in trials[:2]]
    assert len(found["trials"]) == 4


def test_training_can_be_limited_to_surgeons_and_channels(study, trials):
    trained = train_gestures(
        study, method="lda-bayes", surgeons=[trials[0].surgeon], channels=["left.gripper"]
    )
    assert trained.trials == [trial.name for trial in trials[:3]]
    assert list(map(str, trained.recogniser.inputs)) == ["left.gripper"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "lda"), "not a gesture method"),
        (("--split", "surgeons"), "Did you mean 'surgeon'"),
        (("--effort", "fast"), "effort"),
        (("--channels", "forse"), "Did you mean 'force'"),
        (("--surgeons", "nobody"), "no surgeon 'nobody'"),
        (("--grid", "--method", "default"), "belong to lda-bayes"),
    ],
)
def test_bad_options_are_explained(study, run, options, message):
    result = run("gestures", "evaluate", study, *options)
    assert result.exit_code == 2
    assert message in result.stderr
