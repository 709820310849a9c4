"""Trainees over time, and the reliability of metrics and raters."""

from contextlib import suppress
from typing import Any

from surgeme.core.errors import Unmeasurable
from surgeme.pipeline.results import Results
from surgeme.report.gallery import Gallery

TITLE = "Progress and reliability"


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    trials = [result.trial for result in results.measured if not result.trial.action]
    repeated = len({trial.surgeon for trial in trials}) < len(trials)
    if not repeated and not any(trial.ratings for trial in trials):
        return None
    from surgeme.pipeline.skill_progress import study_progress, study_reliability
    from surgeme.report.progress import progress_context, reliability_context

    progress = None
    with suppress(Unmeasurable):
        found = study_progress(results)
        if found.cohort["trials"].max() > 1:
            progress = progress_context(found, results.study.settings.skill, gallery, figures=1)
    reliability = reliability_context(study_reliability(results))
    return {"progress": progress, "reliability": reliability} if progress or reliability else None
