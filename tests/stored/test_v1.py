"""Files of format version 1, made from simulated data. They must open in every later release.

Never write `v1/` again: a new format gets a folder and a test of its own.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import surgeme

STORED = Path(__file__).parent / "v1"
MOTION = STORED / "study" / "motion" / "S2-1.csv"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED / "study", tmp_path / "study")


def test_a_study_opens_with_its_settings_and_corrections(study):
    opened = surgeme.load_study(study)
    corrected, untouched, wire = opened.trials
    assert opened.settings.force_threshold == 2
    assert (corrected.group, corrected.rating, untouched.rating) == ("expert", 21, 30)
    assert (wire.surgeon, wire.completed) == ("007", False)

    results = surgeme.analyze(study)
    assert not results.failed
    rows = results.metrics.groupby(["trial", "stage", "metric"]).first()
    assert rows.value["S2-1", "all", "duration"] == pytest.approx(19)
    assert rows.value["S2-1", "first bite", "duration"] == pytest.approx(9)
    assert rows.unit["wire", "all", "tip_wall_distance"] == "mm"
    assert rows.value["wire", "arch", "duration"] > 0


def test_manual_points_and_the_history_are_kept(study):
    track = surgeme.track(
        study / "wire.mp4", points=surgeme.load_study(study).trials[2].files["points"]
    )
    assert track.status[20] == "manual" and np.isnan(track.x[30])
    assert surgeme.undo(study, "S2-1") == "Set group"
    assert surgeme.load_study(study).trials[0].group == "intermediate"


@pytest.mark.parametrize("name", ["default", "causal", "lda-bayes", "bic-ann"])
def test_a_recogniser_labels_as_it_did(name):
    recording, recogniser = surgeme.read(MOTION), surgeme.load_recogniser(STORED / f"{name}.model")
    time = recording.streams["left"].time
    then = surgeme.read(MOTION, labels=STORED / f"{name}.labels.csv").segments["gesture"]
    now, labels = recogniser.predict(recording), then.labels
    assert len(labels) > 2
    assert np.mean(now.codes(time, labels) == then.codes(time, labels)) > 0.98


def test_a_skill_model_rates_as_it_did():
    score = surgeme.score(MOTION, STORED / "skill.model")
    assert score.rating == pytest.approx(21.28, abs=0.1)
    assert score.rating_interval[0] < score.rating < score.rating_interval[1]
    assert score.feedback
