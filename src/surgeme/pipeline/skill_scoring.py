"""A raw trial and a model in, its score out; and the same for the trials of a study."""

from dataclasses import replace

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.study import Study, Trial
from surgeme.core.types import Mapper, Progress, silent
from surgeme.gestures.labels import gestures_of
from surgeme.io.settings import changed
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.load import load_trial
from surgeme.pipeline.skill_file import as_trained, load_model
from surgeme.skill.feedback.pauses import without_pauses
from surgeme.skill.feedback.phrases import PHRASES
from surgeme.skill.model.attempt import Observer
from surgeme.skill.model.guard import Flag
from surgeme.skill.model.model import SkillModel
from surgeme.skill.model.score import Score, score

_QUICK_SHUFFLES = 199  # a sheet should open in about a second
_UNCUT = (
    "The training trials were cut to their task, but this whole recording counts. If it has a "
    "lead-in or a tail, give its start and end, or it will seem slower than it was."
)


def score_trial(
    trial: Trial, model: SkillModel, cache: Cache = NO_CACHE, progress: Progress = silent
) -> Score:
    with as_trained(trial, model) as own:
        recording = load_trial(own, cache, progress)
    return score_recording(recording, trial, model)


def score_recording(recording: Recording, trial: Trial, model: SkillModel) -> Score:
    """The rating rests on recognised gestures, as in training; labels serve the feedback only."""
    flags, gestures = [], None
    with as_trained(trial, model) as own:
        try:
            observer = Observer(own, recording)
        except InputError:
            automatic = changed(own.settings, {"smoothing": "auto"})
            observer = Observer(replace(own, settings=automatic), recording)
            flags.append(Flag("device", "Its rate is too low to filter it as in training."))
    if model.recogniser:
        try:
            gestures = model.recogniser.predict(recording)
        except InputError as error:
            flags.append(Flag("device", f"Its gestures cannot be recognised: {error}"))
    attempt = shown = observer.attempt(PHRASES, gestures)
    if gestures:
        labelled = gestures_of(recording).labels
        shown = observer.attempt(PHRASES, None if labelled else without_pauses(attempt))
    result = score(attempt, model, shown, flags)
    uncut = model.bounded and recording.start is None and recording.end is None
    return replace(result, notes=[*[_UNCUT] * uncut, *result.notes, *recording.notes])


class StudySheets:
    """Scores a study's own trials, each by a model of the other surgeons, or by `[skill] model`."""

    def __init__(
        self,
        study: Study,
        cache: Cache = NO_CACHE,
        mapper: Mapper = map,
        progress: Progress = silent,
    ) -> None:
        from surgeme.pipeline.skill_cohort import load_cohort

        self.study, self.cache = study, cache
        self.models: dict[str, SkillModel] = {}
        if study.settings.skill.model:
            self.saved: SkillModel | None = load_model(study.folder / study.settings.skill.model)
        else:
            most = min(study.settings.analysis.permutations, _QUICK_SHUFFLES)
            quick = replace(
                study, settings=changed(study.settings, {"analysis.permutations": most})
            )
            self.saved, self.cohort = None, load_cohort(quick, cache, mapper, progress)

    def score(self, name: str) -> Score:
        trials = {trial.name: trial for trial in self.study.trials if not trial.action}
        if name not in trials:
            raise InputError(f"The study has no whole trial '{name}'. {suggest(name, trials)}")
        if self.saved:
            return score_trial(trials[name], self.saved, self.cache)
        if name in self.cohort.failed:
            raise InputError(self.cohort.failed[name])
        observer = ({o.trial.name: o for o in self.cohort.observers} | self.cohort.aside)[name]
        model = self._without(observer.trial)
        if model.recogniser:
            return score_recording(observer.recording, observer.trial, model)
        return score(observer.attempt(PHRASES), model)

    def _without(self, trial: Trial) -> SkillModel:
        """With no one else in the study, a surgeon is held against their own other trials."""
        from surgeme.pipeline.skill import train_model

        key, everyone = trial.surgeon, self.cohort.observers
        if not (others := [o for o in everyone if o.trial.surgeon != trial.surgeon]):
            key, others = trial.name, [o for o in everyone if o.trial.name != trial.name]
        if not others:
            raise InputError("Feedback needs another finished trial to compare with. Add one.")
        if key not in self.models:
            model = train_model(replace(self.cohort, observers=others), recognise=False)
            settings = self.cohort.settings.model_dump(mode="json", exclude_unset=True)
            self.models[key] = replace(model, settings=settings)
        return self.models[key]
