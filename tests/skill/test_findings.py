from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.study import Trial
from surgeme.metrics.registry import catalogue
from surgeme.skill.classification import classify
from surgeme.skill.clustering import cluster
from surgeme.skill.comparisons import COLUMNS, compare
from surgeme.skill.findings import study_findings
from surgeme.skill.table import in_order, metric_table

METRICS = ("duration", "path_length", "mean_speed")


def design(surgeons=12, repeats=2, groups=("novice", "expert"), **factors):
    trials = [
        Trial(f"{s}-{r}", f"S{s:02}", groups[s % len(groups)], rating=float(s))
        for s in range(surgeons)
        for r in range(repeats)
    ]
    for factor, levels in factors.items():
        trials = [replace(t, name=f"{t.name}-{x}", **{factor: x}) for t in trials for x in levels]
    return trials


def measured(trials, effect=lambda trial: 0, seed=0, unit=lambda trial: "mm"):
    """Each surgeon has a strong style of their own, which their trials repeat closely."""
    rng = np.random.default_rng(seed)
    style = {name: rng.normal(size=3) for name in sorted({trial.surgeon for trial in trials})}
    rows = [
        (
            trial.name,
            "tip",
            "all",
            "all",
            metric,
            value,
            "s" if metric == "duration" else unit(trial),
        )
        for trial in trials
        for metric, value in zip(
            METRICS, 50 + style[trial.surgeon] + effect(trial) + rng.normal(0, 0.1, 3), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["trial", "tool", "kind", "stage", "metric", "value", "unit"])


def find(metrics, trials, **settings):
    return study_findings(
        metrics, trials, AnalysisSettings(permutations=99, **settings), catalogue()
    )


def slow_novices(trial):
    return 8 * (trial.group == "novice")


def test_the_surgeon_is_the_unit():
    trials = design(repeats=5)
    metrics = measured(trials, lambda trial: trial.group == "novice")
    row = find(metrics, trials).comparisons.query("compare == 'group'").iloc[0]
    means = metrics.query("metric == 'duration'")["value"].to_numpy().reshape(12, 5).mean(axis=1)
    assert (row.metric, row.a, row.b, row.n_a, row.n_b) == ("duration", "novice", "expert", 6, 6)
    assert row.p == pytest.approx(stats.mannwhitneyu(means[::2], means[1::2]).pvalue)
    assert [row.q1_b, row.median_b] == pytest.approx(np.quantile(means[1::2], [0.25, 0.5]))


def test_each_factor_is_compared_within_the_others():
    settings = Settings(anatomy={"targets": {"near": "low", "far": "high"}})
    trials = design(task=["a", "b"], condition=["hand", "robot"], target=["near", "far"])
    trials = [replace(trial, settings=settings) for trial in trials]
    tests = find(measured(trials, lambda t: 3 * (t.condition == "robot")), trials).comparisons
    tests = tests.query("metric == 'duration'").set_index("compare")
    assert tests.index.value_counts().tolist() == [8, 8, 8, 8]
    assert set(tests.loc["condition", "p"]) == {0.03125}
    assert set(tests.loc["condition", "effect"]) == {-1}
    assert set(tests.loc["difficulty", "levels"]) == {"low vs high"}
    assert set(tests.loc[["condition", "difficulty"], "test"]) == {"Wilcoxon signed-rank"}
    assert set(tests.loc["condition", "least_p_corrected"]) == {8 * 0.03125}


def test_primary_metrics_are_a_family_of_their_own():
    trials = design(groups=("novice", "intermediate", "expert"))
    tests = find(measured(trials, slow_novices), trials, primary=["mean_speed"]).comparisons
    tests = tests.query("compare == 'group'")
    assert tests.groupby(["family", "correction", "test"]).size().to_dict() == {
        ("primary", "Holm", "Kruskal–Wallis"): 1,
        ("follow-up", "Holm", "Mann–Whitney"): 3,
        ("exploratory", "Benjamini–Hochberg", "Kruskal–Wallis"): 2,
        ("exploratory, follow-up", "Benjamini–Hochberg", "Mann–Whitney"): 6,
    }
    primary = tests.query("family == 'primary'").iloc[0]
    assert primary.metric == "mean_speed" and primary.p == primary.p_corrected < 0.05


def test_a_mistyped_primary_metric_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="path_length"):
        find(pd.DataFrame(), [], primary=["path_lenght"])


def test_trial_level_t_tests_are_labelled_pseudo_replicated():
    trials = design()
    metrics = measured(trials)
    tests = find(metrics, trials, trial_level=True, test="t").comparisons
    row = tests.query("family == 'pseudo-replicated'").iloc[0]
    values = metrics.query("metric == 'duration'")["value"].to_numpy().reshape(6, 2, 2)
    assert row.p == pytest.approx(stats.ttest_ind(values[:, 0], values[:, 1], axis=None).pvalue)
    assert "pseudo-replicated" in row.test and tests.iloc[0].test == "Welch's t"


def test_unfinished_attempts_are_counted_and_change_no_comparison():
    trials = design()
    quitter = replace(trials[0], name="quit", completed=False)
    metrics = measured([*trials, quitter], lambda trial: -45 * (trial is quitter))
    found = find(metrics, [*trials, quitter])
    pd.testing.assert_frame_equal(found.comparisons, find(metrics, trials).comparisons)
    counts = [(c["group"], c["unfinished"], c["attempts"]) for c in found.validation["unfinished"]]
    assert counts == [("novice", 1, 13), ("expert", 0, 12)]


def test_two_units_are_never_pooled():
    trials = design()
    found = find(measured(trials, unit=lambda t: "px" if t.surgeon < "S04" else "mm"), trials)
    paths = found.comparisons.query("compare == 'group' and metric == 'path_length'")
    assert dict(zip(paths["unit"], paths["n"], strict=True)) == {"mm": 8, "px": 4}
    assert any("units" in note for note in found.notes)
    assert [f["metric"] for f in found.validation["classification"][0]["features"]] == ["duration"]


def test_a_constant_metric_has_a_reason_and_no_p():
    trials = design(repeats=3)
    metrics = measured(trials)
    metrics.loc[metrics["metric"] == "path_length", "value"] = 0.1
    tests = find(metrics, trials[1:]).comparisons.query("metric == 'path_length'")
    assert tests["p"].isna().all() and set(tests["reason"]) == {"the values do not vary"}


def test_a_surgeon_without_a_partner_trial_is_named_and_left_out_of_the_pairs():
    trials = design(7, 1, ["expert"], condition=["hand", "robot"])[:-1]
    row = find(measured(trials), trials).comparisons.iloc[0]
    assert (row["compare"], row.n, row.n_a) == ("condition", 6, 6) and "S06" in row.note


def test_correlation_with_duration_is_spearmans_over_trials():
    trials = design()
    metrics = measured(trials, slow_novices)
    values = metrics["value"].to_numpy().reshape(-1, 3)
    found = find(metrics, trials).comparisons["duration_correlation"][:3].tolist()
    assert found == pytest.approx(stats.spearmanr(values).statistic[0])


@pytest.mark.parametrize("trials", [[], design(1, 1), design(1, 5), design(2, 3)])
def test_tiny_studies_claim_nothing(trials):
    found = find(measured(trials), trials)
    assert tuple(found.comparisons) == COLUMNS and found.comparisons["p"].isna().all()
    assert found.validation["accuracy"] is None and found.validation["reason"]


def test_groups_that_are_far_apart_are_classified_and_clustered():
    trials = design()
    validation = find(measured(trials, slow_novices), trials).validation
    assert validation["accuracy"] == 100 and validation["p"] < 0.03
    assert validation["accuracy_interval"][0] < 80  # twelve people cannot give certainty
    assert validation["classification"][0]["confusion"] == [[12, 0], [0, 12]]
    for found in validation["clustering"][0]["methods"].values():
        assert found["accuracy"] == 100
        assert np.array(found["centroids"])[:, 0] == pytest.approx([58, 50], abs=1)


def test_an_ellipse_holds_70_in_100_of_its_cluster():
    trials = design(1200, 1)
    table = metric_table(measured(trials, slow_novices), trials)
    found = cluster(table, "group", AnalysisSettings(permutations=99))
    ellipse = found["methods"]["gaussian-mixture"]["ellipses"][0]
    own = np.array(found["points"])[np.array(found["labels"]) == 0] - ellipse["centre"]
    turned = own @ [1, 1j] * np.exp(-1j * np.radians(ellipse["angle"]))
    inside = np.hypot(turned.real / ellipse["width"], turned.imag / ellipse["height"]) < 0.5
    assert inside.mean() == pytest.approx(0.7, abs=0.05)


def test_random_groups_score_at_chance_with_about_5_in_100_false_positives():
    trials, settings = design(repeats=4), AnalysisSettings(permutations=99, trial_level=True)
    outcomes = []
    for seed in range(120):  # styles are drawn anew, so the groups mean nothing
        table = metric_table(measured(trials, seed=seed), trials)
        tests = compare(table, table.columns, settings).query("compare == 'group'")
        sound = tests["family"] == "primary"
        headline, _, leaky, _ = classify(table, settings)["models"]
        clustered = cluster(table, "group", settings)["methods"]["k-means"]
        outcomes.append(
            {
                "raw": (tests["p"][sound] < 0.05).mean(),
                "family": tests["significant"][sound].any(),
                "pseudo": (tests["p"][~sound] < 0.05).mean(),
                "classifier": headline["p"] < 0.05,
                "clusters": clustered["p"] < 0.05,
                "accuracy": headline["accuracy"],
                "chance": headline["accuracy_chance"],
                "leaky": leaky["accuracy"],
            }
        )
    mean = pd.DataFrame(outcomes).mean()
    assert 0.02 < mean["raw"] < 0.07
    assert max(mean["family"], mean["classifier"], mean["clusters"]) < 0.09
    assert mean["accuracy"] == pytest.approx(mean["chance"], abs=4) and 40 < mean["chance"] < 52
    assert mean["pseudo"] > 0.25 and mean["leaky"] > 80  # what holding surgeons apart prevents


@pytest.mark.parametrize(
    "labels", [["Novices", "fellow", "Expert"], ["N", "I", "E"], ["A", "E", "F"], ["G2", "G10"]]
)
def test_levels_come_in_the_order_that_a_reader_expects(labels):
    assert in_order(reversed(labels)) == labels
