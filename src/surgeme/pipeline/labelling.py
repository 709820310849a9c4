"""Help with labelling: learn from the trials that have labels, and suggest the rest."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from surgeme.core.errors import InputError
from surgeme.core.segments import Segments
from surgeme.core.study import Study, Trial
from surgeme.core.types import Progress, silent
from surgeme.gestures.labels import gestures_of
from surgeme.gestures.recogniser import make_recogniser
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.gestures_study import load_labelled
from surgeme.pipeline.load import load_trial

#: The column of the trials sheet whose labels are meant.
type Column = Literal["labels", "stages"]
KINDS = {"labels": "gesture", "stages": "stage"}


class Suggestions(NamedTuple):
    segments: Mapping[str, Segments]  # by trial, with confidences
    learned_from: list[str]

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
    trials = [_prepared(trial, column) for trial in study.trials]
    if not any("labels" in trial.files or trial.action for trial in trials):
        raise InputError(f"No trial has {KINDS[column]}s to learn from. Label one first.")
    labelled = load_labelled(replace(study, trials=tuple(trials)), cache=cache, progress=progress)
    pairs = zip(labelled.trials, labelled.recordings, strict=True)
    taught = {trial.name: own for trial, own in pairs if not gestures_of(own).predicted}
    if not taught:
        raise InputError("The study's labels are all predictions. Accept or mend some first.")
    progress("Training", 0, None)
    recogniser = make_recogniser(study.settings.gestures.model_copy(update={"effort": "quick"}))
    surgeons = {trial.name: trial.surgeon or trial.name for trial in trials}
    recogniser.fit(list(taught.values()), [surgeons[name] for name in taught])
    segments = {}
    for done, trial in enumerate(trials):
        progress("Suggesting labels", done, len(trials))
        with suppress(InputError, OSError):  # a trial that cannot be read gets no suggestion
            if not trial.action:
                recording = taught.get(trial.name) or load_trial(trial, cache, progress)
                segments[trial.name] = recogniser.predict(recording)
    return Suggestions(segments, list(taught))


def _prepared(trial: Trial, column: Column) -> Trial:
    """Stages are learned as if they were gestures. No surgeon need be known yet."""
    files = {key: path for key, path in trial.files.items() if key not in KINDS}
    files |= {"labels": trial.files[column]} if column in trial.files else {}
    action = trial.action if column == "labels" else None
    return replace(trial, files=files, action=action, problem=None)
