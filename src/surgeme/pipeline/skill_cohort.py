"""A study's trials, read and measured alike, less those that no model should learn from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.study import Study, Trial
from surgeme.core.types import Mapper, Progress, silent
from surgeme.gestures.labels import as_action, gestures_of, merge_gestures
from surgeme.io.settings import validated
from surgeme.metrics.measure import prepare
from surgeme.metrics.registry import catalogue
from surgeme.pipeline.analysis import with_cutoff
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.load import load_trial
from surgeme.skill.model.attempt import Observer
from surgeme.skill.model.domains import check_metrics
from surgeme.skill.model.guard import own_flags
from surgeme.skill.model.marks import read_marks


@dataclass(frozen=True, eq=False)
class Cohort:
    study: Study
    observers: list[Observer]  # of the trials to learn from
    labelled: list[tuple[Trial, Recording]]  # all that can teach gestures, single actions too
    aside: dict[str, Observer]  # those left out, by name
    left_out: dict[str, str]  # why
    failed: dict[str, str]  # why a trial could not be read

    @property
    def trials(self) -> list[Trial]:
        return [observer.trial for observer in self.observers]

    @cached_property
    def settings(self) -> Settings:
        """The study's, and whatever every trial changes in the same way, such as the cut-off."""
        own = [trial.settings.model_dump(mode="json", exclude_unset=True) for trial in self.trials]
        return validated(
            _shared(self.study.settings.model_dump(mode="json", exclude_unset=True), own)
        )


def _shared(base: Mapping[str, Any], tables: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    shared = dict(base)
    for key, value in tables[0].items():
        others = [table.get(key) for table in tables]
        if all(other == value for other in others):
            shared[key] = value
        elif key in Settings.model_fields and isinstance(value, dict):
            shared[key] = _shared(base.get(key, {}), [other or {} for other in others])
    return shared


def load_cohort(
    study: Study, cache: Cache = NO_CACHE, mapper: Mapper = map, progress: Progress = silent
) -> Cohort:
    check_metrics(study.settings.skill, catalogue())
    read_marks(study.trials, study.settings.skill)  # to refuse bad settings before the long work
    loaded: list[tuple[Trial, Recording, float | None]] = []
    failed, jobs = {}, [trial.portable() for trial in study.trials]
    for trial, outcome in zip(study.trials, mapper(partial(_load, cache), jobs), strict=True):
        if isinstance(outcome, str):
            failed[trial.name] = outcome
        else:
            loaded.append((trial, outcome[0], outcome[1]))
        progress("Reading trials", len(loaded) + len(failed), len(jobs))
    recordings = [recording for _, recording, _ in loaded]
    if any(gestures_of(recording).labels for recording in recordings):
        recordings = merge_gestures(recordings, study.settings.gestures.merge)
    cutoff = min((own for *_, own in loaded if own), default=None)
    pairs = [(with_cutoff(t, cutoff), r) for (t, *_), r in zip(loaded, recordings, strict=True)]
    observers = [Observer(trial, recording) for trial, recording in pairs if not trial.action]
    left_out = _left_out(observers)
    kept = [observer for observer in observers if observer.trial.name not in left_out]
    if not kept:
        reasons = [f"\n  {name}: {why}" for name, why in (failed | left_out).items()]
        raise InputError(f"has no trial to learn from.{''.join(reasons[:5])}", study.folder)
    aside = {o.trial.name: o for o in observers if o.trial.name in left_out}
    alike = {
        o.trial.name for o in observers if o.signature.instruments == kept[0].signature.instruments
    }
    labelled = [(t, r) for t, r in pairs if gestures_of(r).labels and (t.action or t.name in alike)]
    return Cohort(study, kept, labelled, aside, left_out, failed)


def _load(cache: Cache, trial: Trial) -> tuple[Recording, float | None] | str:
    """The recording and the cut-off that it allows, or the reason that there is none."""
    try:
        recording = load_trial(trial, cache)
        tools = prepare(recording, trial.settings)
    except (InputError, OSError) as error:
        return str(error)
    recording = as_action(recording, trial.action) if trial.action else recording
    return recording, next((tool.cutoff for tool in tools), None)


def _left_out(observers: Sequence[Observer]) -> dict[str, str]:
    commonest = Counter(observer.signature.instruments for observer in observers).most_common(1)
    reasons = {}
    for observer in observers:
        if flags := own_flags(observer.trial, observer.signature):
            reasons[observer.trial.name] = flags[0].reason
        elif observer.signature.instruments != commonest[0][0]:
            reasons[observer.trial.name] = (
                "Its instruments or their units are not those of the rest."
            )
    return reasons
