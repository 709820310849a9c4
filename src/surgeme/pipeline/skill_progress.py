"""A measured study's progress and reliability."""

from surgeme.core.study import Trial
from surgeme.pipeline.results import Results
from surgeme.skill.model.domains import check_metrics
from surgeme.skill.progress.cohort import CohortProgress, cohort_progress
from surgeme.skill.progress.reliability import Reliability, reliability
from surgeme.skill.table import MetricTable, metric_table


def whole_trials(results: Results, *, parts: bool = False) -> tuple[MetricTable, list[Trial]]:
    """With the trials that failed too: they still have their place in a trainee's series."""
    check_metrics(results.study.settings.skill, results.catalogue)
    trials = [r.trial for r in results.trials if r.trial.surgeon and not r.trial.action]
    rows = results.metrics
    return metric_table(rows if parts else rows[rows["kind"] == "all"], trials), trials


def study_progress(results: Results) -> CohortProgress:
    return cohort_progress(*whole_trials(results), results.study.settings)


def study_reliability(results: Results, *, parts: bool = False) -> Reliability:
    """`parts` adds the metrics of each gesture and stage."""
    return reliability(*whole_trials(results, parts=parts), results.study.settings.skill)
