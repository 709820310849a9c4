"""Suggested labels: from a recogniser that is trained here, or from the motion alone."""

from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from surgeme.core.errors import InputError
from surgeme.core.types import Progress
from surgeme.io.labels import read_labels
from surgeme.pipeline.cache import fingerprint
from surgeme.pipeline.labelling import Column, suggest_labels
from surgeme.review.routes.replies import Space, job_status, reply
from surgeme.review.snapshot import trial_id
from surgeme.review.workspace import Workspace

router = APIRouter(prefix="/api")
_KIND = "suggestions"
_TRIALS_ASKED = 40  # for the names in use: a study's first labelled trials show them all


@router.post("/labels/{column}/retrain")
def retrain(space: Space, column: Column) -> Response:
    study = space.snapshot().study

    def work(progress: Progress) -> None:
        found = suggest_labels(study, column, space.cache, progress)
        for name, segments in found.segments.items():
            space.cache.put(_KIND, _key(space, column, name), {"segments": segments})
        summary = {"trials": len(found.learned_from), "certainty": found.certainty}
        space.cache.put(_KIND, _key(space, column, None), summary)

    return reply(job_status(space.start(column, work), space))


@router.get("/trials/{id}/labels/{column}")
def suggestions(space: Space, id: str, column: Column) -> Response:
    """The names in use, this trial's suggestions, and the trial most in need of labels."""
    now = space.snapshot()
    name = now.trial(id).name
    summary = space.cache.get(_KIND, _key(space, column, None)) or {"trials": 0, "certainty": {}}
    waiting = {t.name for t in now.study.trials if column not in t.files} - {name}
    unsure = next((trial for trial in summary["certainty"] if trial in waiting), None)
    own = space.cache.get(_KIND, _key(space, column, name)) or {"segments": []}
    return reply(
        {
            "names": _names(space, column),
            "segments": own["segments"],
            "learned_from": summary["trials"],
            "least_certain": unsure and trial_id(unsure),
        }
    )


@router.get("/trials/{id}/boundaries")
def boundaries(space: Space, id: str) -> Response:
    from surgeme.gestures.changepoints.segmentation import segment_recording

    recording = space.viewing(id).whole().recording
    if recording is None:
        raise InputError("This trial cannot be read.")
    return reply([tuple(segment) for segment in segment_recording(recording).segments])


def _key(space: Workspace, column: str, trial: str | None) -> str:
    return fingerprint(str(space.folder), column, trial)


def _names(space: Workspace, column: str) -> list[Any]:
    names: dict[str, None] = {}
    files = [t.files[column] for t in space.snapshot().study.trials if column in t.files]
    for path in files[:_TRIALS_ASKED]:
        try:
            names |= dict.fromkeys(read_labels(path).labels)
        except InputError, OSError:  # that trial's own page says why
            continue
    return list(names)
