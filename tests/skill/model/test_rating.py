import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from surgeme.core.errors import Unmeasurable
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.skill.model.groups import Grouper, predict_groups
from surgeme.skill.model.inputs import Fold, Inputs, Table
from surgeme.skill.model.rating import PENALTIES, fit_ratings, ridge
from surgeme.skill.model.rating_validation import (
    shuffled_ratings,
    validate_ratings,
    weighted_spearman,
)
from surgeme.skill.model.verdict import decide
from surgeme.skill.splits import by_surgeon
from surgeme.skill.table import Column

METRICS = ("duration", "path_length", "submovements", "tremor", "gripper_actuations")


def study(seed, skills, trials=4, signal=1.0, style=0.2):
    """Metrics that fall with skill, beside habits by which each surgeon can be recognised."""
    rng = np.random.default_rng(seed)
    surgeons = np.repeat(np.arange(len(skills)), trials)
    skill = np.asarray(skills, dtype=float)[surgeons]
    habits = rng.normal(0, style, (len(skills), len(METRICS)))[surgeons]
    values = 10 - signal * skill[:, None] + habits + rng.normal(0, 0.1, habits.shape)
    columns = [Column("all", "all", "all", metric, "") for metric in METRICS]
    return Table(values, columns, -np.ones(len(METRICS)), surgeons, 0 * surgeons, 1), skill


def validated(table, *ratings):
    folds = [Fold(str(i), table, held) for i, held in enumerate(by_surgeon(table.surgeons))]
    scales, limits = [(-np.inf, np.inf)] * len(ratings), [199] * len(ratings)
    return validate_ratings(folds, ratings, scales, limits, AnalysisSettings())


def test_ridge_is_scikit_learns_with_weights_and_an_unpenalised_column():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(20, 30)), rng.normal(size=20), rng.uniform(0.5, 2, 20)
    for own, penalty in zip(ridge(x[:, :1], x[:, 1:], weights) @ y, PENALTIES, strict=True):
        scale = np.r_[1e4, np.ones(29)]  # so large a column is as good as unpenalised
        peer = Ridge(penalty, solver="svd").fit(x * scale, y, sample_weight=weights)
        assert own == pytest.approx(np.r_[peer.intercept_, peer.coef_ * scale], abs=1e-6)


def test_a_real_signal_is_validated_with_narrow_intervals_that_cover():
    table, skill = study(1, np.linspace(0, 4, 8))
    (figures,) = validated(table, skill + np.random.default_rng(0).normal(0, 0.2, len(skill)))
    assert figures["status"] == "validated"
    assert figures["spearman"] > 0.9 > 0 > figures["spearman_mean"]
    assert figures["coverage"] >= 85
    assert figures["interval_width"] < figures["interval_width_mean"] / 2
    assert figures["mae"] < figures["mae_mean"] / 3


def test_recognising_the_person_earns_nothing():
    table, _ = study(2, np.zeros(8), style=2.0)
    ratings = np.random.default_rng(0).normal(size=(40, 8))[:, table.surgeons]
    assert sum(f["status"] == "declined" for f in validated(table, *ratings)) >= 36


def test_a_held_out_surgeons_ratings_do_not_touch_their_estimates_or_intervals():
    table, skill = study(3, np.arange(5))
    before, after = validated(table, skill, np.where(table.surgeons == 2, 50, skill))
    pairs = list(zip(before["predictions"], after["predictions"], strict=True))
    for old, new in pairs:
        same = old["estimate_interval"] == pytest.approx(new["estimate_interval"])
        assert same == (table.surgeons[old["row"]] == 2)


def test_three_against_three_is_provisional_and_two_surgeons_are_too_few():
    table, skill = study(4, [0, 0, 0, 3, 3, 3])
    assert shuffled_ratings(skill, table.surgeons, 999, 0)[1] == pytest.approx(0.1)
    folds = [Fold("", table, held) for held in by_surgeon(table.surgeons)]
    (figures,) = validate_ratings(folds, [skill], [(0, 3)], [999], AnalysisSettings())
    assert figures["status"] == "provisional"
    assert "0.10" in figures["reason"]
    with pytest.raises(Unmeasurable, match="3 surgeons"):
        validated(*study(4, [0, 3]))


@pytest.mark.parametrize(
    ("p", "least_p", "useful", "status"),
    [
        (0.05, 0.001, True, "validated"),
        (0.01, 0.001, False, "declined"),
        (0.1, 0.001, True, "declined"),
        (0.1, 0.1, True, "provisional"),
        (0.2, 0.1, True, "declined"),
    ],
)
def test_verdicts(p, least_p, useful, status):
    assert decide("rating", "", p, least_p, useful, 6, 0.05).status == status


def test_weighted_spearman_is_that_of_the_repeated_pairs():
    rng = np.random.default_rng(0)
    x, y, counts = rng.integers(5, size=12), rng.normal(size=12), rng.integers(3, size=(4, 12))
    expected = [stats.spearmanr(x.repeat(c), y.repeat(c))[0] for c in counts]
    assert weighted_spearman(x, y, counts) == pytest.approx(expected)


def test_a_harder_target_is_not_held_against_the_surgeon():
    table, skill = study(5, np.arange(6))
    hard = np.arange(len(skill)) % 2
    table = table._replace(
        values=table.values + 3 * hard[:, None], scenarios=hard, scenario_count=2
    )
    estimates = fit_ratings(table, skill[:, None]).blend(table)[:, 0]
    assert np.abs(estimates - skill).mean() < 0.3


def test_a_metric_that_is_often_missing_or_never_varies_is_left_out():
    table, _ = study(6, np.arange(4))
    table.values[::2, 1], table.values[:, 2] = np.nan, 7
    assert [c.metric for c in Inputs.fit(table).columns] == [METRICS[0], *METRICS[3:]]


def test_a_group_between_two_others_is_found_and_no_group_is_ever_certain():
    skills = [0, 2, 4] * 3
    (table, skill), (new, _) = study(7, skills), study(8, skills)
    labels = (skill / 2).astype(int)
    assert (predict_groups(table, labels[None], new) == labels).all()
    grouper = Grouper.fit(table, labels, ["novice", "intermediate", "expert"])
    chances = grouper.chances(grouper.scores(new))
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=1) == pytest.approx(10 / 12, abs=0.02)  # Laplace's rule for nine


def test_groups_that_the_metrics_cannot_tell_get_even_chances():
    table, skill = study(9, [0, 1] * 6, signal=0, style=1)
    grouper = Grouper.fit(table, skill.astype(int), ["a", "b"])
    assert grouper.chances(grouper.scores(table)).max(axis=1).mean() < 0.65
