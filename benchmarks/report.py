"""The statistics and the report: their cost, small and large, and their false positives."""

import tempfile
from dataclasses import replace
from time import process_time

import numpy as np
import pandas as pd
from harness import jigsaws, show

from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.study import Trial
from surgeme.io.study import read_study
from surgeme.pipeline.analysis import measure_study
from surgeme.pipeline.results import Results
from surgeme.report.write import write_report
from surgeme.skill.classification import classify
from surgeme.skill.clustering import cluster
from surgeme.skill.comparisons import compare
from surgeme.skill.features import PRESETS
from surgeme.skill.table import metric_table


def processor_time(function):
    start = process_time()
    value = function()
    return process_time() - start, value


def enlarged(results, surgeons, repeats=5):
    """Simulated surgeons, each repeating a real one's trials with every metric a little changed."""
    rng, people, trials = np.random.default_rng(0), {}, []
    for result in results.measured:
        people.setdefault(result.trial.surgeon, []).append(result)
    for number in range(surgeons):
        own, style = list(people.values())[number % len(people)], rng.normal(0, 0.1)
        for repeat in range(repeats):
            result = own[repeat % len(own)]
            factors = np.exp(style + rng.normal(0, 0.05, len(result.rows))).tolist()
            rows = tuple(
                row._replace(value=row.value and row.value * factor)
                for row, factor in zip(result.rows, factors, strict=True)
            )
            trial = replace(result.trial, name=f"S{number}-{repeat}", surgeon=f"S{number}")
            trials.append(replace(result, trial=trial, rows=rows))
    return Results(results.study, tuple(trials), results.catalogue, results.cutoff)


def cost(name, results, reading):
    statistics, _ = processor_time(results.find)
    with tempfile.TemporaryDirectory() as out:
        writing, page = processor_time(lambda: write_report(results, out))
        size = page.stat().st_size / 2**20
    show(f"{name}: statistics, CPU ÷ loadtxt of Suturing", statistics / reading)
    show(f"{name}: report, CPU ÷ loadtxt of Suturing", writing / reading)
    show(f"{name}: report.html, MB", size)


def random_groups(seed):
    """Twelve simulated surgeons with styles of their own, in two groups that mean nothing."""
    rng, metrics = np.random.default_rng(seed), PRESETS["core"][:4]
    trials = [Trial(f"{s}-{r}", f"S{s}", "ab"[s % 2]) for s in range(12) for r in range(5)]
    values = np.exp(0.3 * rng.normal(size=(12, 4)).repeat(5, axis=0) + rng.normal(0, 0.06, (60, 4)))
    rows = [
        (trial.name, "tip", "all", "all", metric, value, "")
        for trial, own in zip(trials, values, strict=True)
        for metric, value in zip(metrics, own, strict=True)
    ]
    names = ["trial", "tool", "kind", "stage", "metric", "value", "unit"]
    table = metric_table(pd.DataFrame(rows, columns=names), trials)
    settings = AnalysisSettings(trial_level=True)
    tests = compare(table, table.columns, settings)
    sound = tests["family"] == "primary"
    headline, svm, leaky, _ = classify(table, settings)["models"]
    clusters = cluster(table, "group", settings)["methods"]["k-means"]
    return {
        "Mann–Whitney p < 0.05": 100 * (tests["p"][sound] < 0.05).mean(),
        "any primary test significant after Holm": 100 * tests["significant"][sound].any(),
        "pseudo-replicated t-test p < 0.05": 100 * (tests["p"][~sound] < 0.05).mean(),
        "classifier p < 0.05": 100 * (headline["p"] < 0.05),
        "SVM p < 0.05": 100 * (svm["p"] < 0.05),
        "k-means p < 0.05": 100 * (clusters["p"] < 0.05),
        "accuracy, surgeons held out": headline["accuracy"],
        "its stated chance level": headline["accuracy_chance"],
        "SVM accuracy, 65/35 split of trials": leaky["accuracy"],
    }


def main():
    study = read_study(jigsaws("Suturing"))
    files = [path for trial in study.trials if (path := trial.files["motion"]).exists()]
    reading, _ = processor_time(lambda: [np.loadtxt(path) for path in files])
    results = measure_study(study)
    cost("Suturing", results, reading)
    cost("100 trials", enlarged(results, 20), reading)
    cost("1,000 trials", enlarged(results, 200), reading)
    for name, value in pd.DataFrame(map(random_groups, range(400))).mean().items():
        show(f"Random groups, %: {name}", value)


if __name__ == "__main__":
    main()
