"""Help with labelling: learn from the trials that have labels, and suggest the rest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.study import Study, Trial
from surgeme.core.types import Progress, silent
from surgeme.gestures.recogniser import make_recogniser
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.load import load_trial

#: The column of the trials sheet whose labels are meant.
Column: TypeAlias = Literal["labels", "stages"]
KINDS = {"labels": "gesture", "stages": "stage"}


class Suggestions(NamedTuple):
    segments: Mapping[str, Segments]  # by trial, with confidences
    learned_from: list[str]
    failed: Mapping[str, str]  # the reason, by trial

    @property
    def certainty(self) -> dict[str, float]:
        """The mean confidence over time of each trial not learned from, least certain first."""
        means = {
            name: sum((s.end - s.start) * (s.confidence or 0) for s in own) / total
            for name, own in self.segments.items()
            if name not in self.learned_from and (total := sum(s.end - s.start for s in own))
        }
        return dict(sorted(means.items(), key=lambda item: item[1]))


def suggest_labels(
    study: Study, column: Column = "labels", cache: Cache = NO_CACHE, progress: Progress = silent
) -> Suggestions:
    """Train the quick recogniser on what people labelled, never on earlier predictions."""
    failed: dict[str, str] = {}

    def load(trial: Trial) -> Recording | None:
        try:  # a trial can be labelled before its surgeon is known
            return load_trial(replace(trial, problem=None), cache, progress)
        except (InputError, OSError) as error:
            failed[trial.name] = str(error)
            return None

    taught: dict[str, Recording] = {}
    labelled = [t for t in study.trials if column in t.files or (t.action and column == "labels")]
    for done, trial in enumerate(labelled):
        progress("Reading labelled trials", done, len(labelled))
        if recording := load(trial):
            own = Segments(s for s in recording.segments[KINDS[column]] if s.confidence is None)
            if own.labels:
                taught[trial.name] = recording.with_segments("gesture", own)
    if not taught:
        cause = "".join(f" {name}: {why}" for name, why in list(failed.items())[:1])
        raise InputError(f"No trial has {column} to learn from. Label one first.{cause}")
    progress("Training", 0, None)
    recogniser = make_recogniser(study.settings.gestures.model_copy(update={"effort": "quick"}))
    surgeons = {trial.name: trial.surgeon or trial.name for trial in labelled}
    recogniser.fit(list(taught.values()), [surgeons[name] for name in taught])
    segments = {}
    for done, trial in enumerate(study.trials):
        progress("Suggesting labels", done, len(study.trials))
        if not trial.action and (recording := taught.get(trial.name) or load(trial)):
            try:
                segments[trial.name] = recogniser.predict(recording)
            except InputError as error:
                failed[trial.name] = str(error)
    return Suggestions(segments, list(taught), failed)
