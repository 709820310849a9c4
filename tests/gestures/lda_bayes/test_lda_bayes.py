import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import surgeme
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.study import Trial
from surgeme.gestures.evaluation import evaluate
from surgeme.gestures.lda_bayes import experiments
from surgeme.gestures.lda_bayes.discriminant import Gaussians, Moments, Projection
from surgeme.gestures.lda_bayes.features import paper_inputs, stack
from surgeme.gestures.splits import folds


@pytest.fixture
def classes():
    rng = np.random.default_rng(0)
    codes = rng.choice(4, 600, p=[0.1, 0.2, 0.3, 0.4])
    rows = (rng.normal(size=(600, 6)) + rng.normal(size=(4, 6))[codes]) @ rng.normal(size=(6, 6))
    return rows * [1, 10, 100, 0.1, 1, 1] + 1000, codes


def test_stacking_pads_with_the_mean_of_twenty_samples():
    stacked = stack(np.arange(30.0)[:, None], neighbours=2, step=2)
    assert stacked[1].tolist() == [9.5, 9.5, 1, 3, 5]
    assert stacked[15].tolist() == [11, 13, 15, 17, 19]
    assert stacked[27].tolist() == [23, 25, 27, 29, 19.5]


def test_the_projection_is_that_of_scikit_learn(classes):
    rows, codes = classes
    ours = Projection.fit(Moments.of([(rows, codes)], 4, rows[0]), 1e-12)(rows)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit_transform(rows, codes)
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs - theirs.mean(axis=0)), atol=1e-5)


def test_constant_and_repeated_columns_change_no_projection(classes):
    rows, codes = classes
    plain, padded = (
        np.abs(Projection.fit(Moments.of([(own, codes)], 4, own[0]), 1e-9)(own))
        for own in (rows, np.c_[rows, rows[:, :2], np.full(len(rows), 0.1)])
    )
    np.testing.assert_allclose(padded, plain, atol=1e-4)


def test_the_decision_is_prior_times_density(classes):
    points, codes = classes[0][:, :3], classes[1]
    expected = [
        np.log(np.mean(codes == code))
        + multivariate_normal(own.mean(axis=0), np.cov(own.T, bias=True)).logpdf(points)
        for code in range(4)
        for own in [points[codes == code]]
    ]
    joint = Gaussians.fit(points, codes, 5).log_joint(points)
    np.testing.assert_allclose(joint[:, :4] - 1.5 * np.log(2 * np.pi), np.transpose(expected), 1e-3)
    assert joint.argmax(axis=1).max() == 3  # the class with no points is never chosen


def test_positions_and_rotations_are_left_out(jigsaws):
    recording = surgeme.read(surgeme.load_study(jigsaws("Knot_Tying")).trials[0])
    inputs = paper_inputs([recording], ())
    assert {i.channel for i in inputs} == {"velocity", "angular_velocity", "gripper"}
    assert len({i.stream for i in inputs}) == 4


def test_the_grid_and_table_agree_with_training_each_fold_afresh(strokes):
    trials = [Trial(f"t{n}", "AB"[n // 3]) for n in range(6)]
    recordings = [strokes(n, rate=10) for n in range(6)]
    own = {"neighbours": 3, "dimensions": 1, "grid_contexts": [(3, 2)], "grid_dimensions": [1]}
    settings = GestureSettings(method="lda-bayes", margin=1, lda_bayes=own)
    afresh = {
        split: evaluate(settings, trials, recordings, folds(trials, split)).scores["accuracy"]
        for split in ("pairs", "combined")
    }
    assert 50 < afresh["pairs"] < 100
    grid = experiments.grid(recordings, folds(trials, "pairs"), settings)
    assert grid[1] == {"m": 3, "s": 2, "d": 1, "w": 1, "accuracy": pytest.approx(afresh["pairs"])}
    rows = experiments.recognition_rates(trials, recordings, settings)
    table = {row["surgeons"]: row["w1"] for row in rows}
    assert table["all combined"] == pytest.approx(afresh["combined"])
    assert (table["A"] + table["B"]) / 2 == pytest.approx(afresh["pairs"])
