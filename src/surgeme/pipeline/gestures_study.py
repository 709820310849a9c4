"""A study's labelled trials, read and checked, for a recogniser to learn from or be tested on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.study import Study, Trial
from surgeme.core.types import Mapper, Progress, silent
from surgeme.core.words import counted, listed
from surgeme.gestures.features import choose_inputs
from surgeme.gestures.inputs import offered, read_inputs, sample_times
from surgeme.gestures.labels import as_action, gestures_of, in_order, true_codes
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.load import load_trial

_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class Labelled:
    trials: list[Trial]
    recordings: list[Recording]
    failed: dict[str, str]  # the reason, by trial
    notes: list[str]


def load_labelled(
    study: Study,
    surgeons: Sequence[str] = (),
    cache: Cache = NO_CACHE,
    mapper: Mapper = map,
    progress: Progress = silent,
) -> Labelled:
    """The trials that have labels or an action; only those of `surgeons`, if any are named."""
    known = in_order(trial.surgeon for trial in study.trials)
    if unknown := [name for name in surgeons if name not in known]:
        raise InputError(f"there is no surgeon '{unknown[0]}'. {suggest(unknown[0], known)}")
    chosen = [trial for trial in study.trials if not surgeons or trial.surgeon in surgeons]
    trials = [trial for trial in chosen if "labels" in trial.files or trial.action]
    if not trials:
        raise InputError(
            "has no trial with gesture labels. Name a labels file for each trial in the "
            "`labels` column, or label some in `surgeme review`.",
            study.folder,
        )
    jobs = [trial.portable() for trial in trials]
    loaded, failed = {}, {}
    for trial, outcome in zip(trials, mapper(partial(_load, cache), jobs), strict=True):
        if isinstance(outcome, str):
            failed[trial.name] = outcome
        else:
            loaded[trial.name] = outcome
        progress("Reading trials", len(loaded) + len(failed), len(trials))
    if loaded:
        failed |= _unlike(loaded, study.settings.gestures.channels)
    kept = [trial for trial in trials if trial.name not in failed]
    if not kept:
        reasons = [f"\n  {name}: {why}" for name, why in failed.items()][:_FAILURES_SHOWN]
        raise InputError(f"has no labelled trial that can be used.{''.join(reasons)}", study.folder)
    recordings = [loaded[trial.name] for trial in kept]
    notes = [*study.notes, *_notes(kept, recordings, len(chosen) - len(trials))]
    return Labelled(kept, recordings, failed, notes)


def _load(cache: Cache, trial: Trial) -> Recording | str:
    try:
        recording = load_trial(trial, cache)
    except (InputError, OSError) as error:
        return str(error)
    recording = as_action(recording, trial.action) if trial.action else recording
    if true_codes(recording, sample_times(recording), gestures_of(recording).labels).max() < 0:
        return "No sample of its task has a gesture. Check its labels, `start` and `end`."
    return recording


def _unlike(recordings: dict[str, Recording], channels: Sequence[str]) -> dict[str, str]:
    """Trials without the channels of most others, which would cost the model those channels."""
    offers = {name: tuple(offered(recording)) for name, recording in recordings.items()}
    counts = Counter(offers.values())
    typical = min(offers, key=lambda name: (-counts[offers[name]], len(offers[name])))
    needed, reasons = choose_inputs([recordings[typical]], channels), {}
    for name, recording in recordings.items():
        try:
            read_inputs(needed, recording)
        except InputError as error:
            reasons[name] = str(error)
    return reasons


def _notes(trials: Sequence[Trial], recordings: Sequence[Recording], unlabelled: int) -> list[str]:
    notes = [f"{counted(unlabelled, 'trial')} with no labels took no part."] * bool(unlabelled)
    pairs = list(zip(trials, recordings, strict=True))
    if guessed := [trial.name for trial, recording in pairs if gestures_of(recording).predicted]:
        notes.append(
            f"The labels of {listed(guessed)} have confidences, so a model made them. "
            "Agreement with them is not accuracy."
        )
    # Notes that differ only in their numbers are one note, or they would bury the result.
    kinds: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for trial, recording in pairs:
        for note in recording.notes:
            kinds[re.sub(r"[\d.,+-]+", "", note)].append((trial.name, note))
    for (name, note), *others in kinds.values():
        alike = f" Likewise in {counted(len(others), 'other trial')}." if others else ""
        notes.append(f"{name}: {note}{alike}")
    return notes
