"""A trial's result, from the cache that the analysis shares."""

from dataclasses import replace

from surgeme.core.study import Trial
from surgeme.pipeline.cache import Cache
from surgeme.pipeline.results import TrialResult
from surgeme.pipeline.trial import added_metrics_key, cached_trial, run_trial, trial_key

_FAILURE = "failure"


def measured(trial: Trial, cache: Cache, work: bool) -> TrialResult | None:
    """With `work`, measured afresh. Without, as it was last found, or None."""
    key = _key(trial)
    if work:
        result = run_trial((trial, key), (), cache)
        remember_failure(result, cache)
        return result
    if found := cached_trial(trial, key, cache):
        return found
    failure = cache.get(_FAILURE, key)
    return None if failure is None else TrialResult(trial, failure["error"])


def remember_failure(result: TrialResult, cache: Cache) -> None:
    """The analysis keeps none, as it tries again; the study's table must still show the reason."""
    if result.error and not result.trial.problem:
        cache.put(_FAILURE, _key(result.trial), {"error": result.error})


def _key(trial: Trial) -> str:
    return trial_key(replace(trial, problem=None), added_metrics_key(()))
