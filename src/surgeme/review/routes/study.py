"""The study's table: its rows, each trial's state, and recordings that it does not yet list."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from starlette.responses import Response

from surgeme.api.studies import init
from surgeme.core.study import Trial
from surgeme.core.types import Progress
from surgeme.io import jigsaws
from surgeme.io.corrections.marks import CELLS, RATING
from surgeme.pipeline.results import TrialResult
from surgeme.review.measured import measured
from surgeme.review.routes.replies import Space, job_status, reply
from surgeme.review.snapshot import Snapshot
from surgeme.review.workspace import Workspace

router = APIRouter(prefix="/api")
_SOURCES = ("video", "motion", "force", "master")
_WELL_OBSERVED = 0.95


@router.get("/study")
def study(space: Space) -> Response:
    if space.sheet is None:
        return reply({"name": space.folder.name, "folder": space.folder, "trials": None})
    now = space.snapshot()
    return reply(
        {
            "name": now.study.name,
            "folder": space.folder,
            "notes": now.study.notes,
            "fixed": space.sheet == jigsaws.find_meta(space.folder),
            "revision": now.revision,
            "history": now.editor.store.titles("study"),
            "trials": [_row(id, trial, now) for id, trial in now.trials.items()],
        }
    )


@router.post("/study")
def create(space: Space) -> Response:
    """Draft the trials sheet of a folder of recordings."""

    def draft(progress: Progress) -> None:
        progress("Looking at the files", 0, None)
        init(space.folder)

    return reply(job_status(space.start("draft", draft), space))


@router.get("/unlisted")
def unlisted(space: Space) -> Response:
    """Recordings that were put into the folder after the sheet was written."""
    from surgeme.pipeline.draft import draft_rows

    trials = space.snapshot().trials.values()
    known = {path.resolve() for trial in trials for path in trial.files.values()}
    names = {trial.name.casefold() for trial in trials}
    return reply(
        [
            row
            for row in draft_rows(space.folder)
            if row["trial"].casefold() not in names
            and not any((space.folder / row[c]).resolve() in known for c in _SOURCES if c in row)
        ]
    )


@router.get("/states")
def states(space: Space, id: Annotated[list[str], Query(max_length=100)]) -> Response:
    """For the rows in view only, since this reads each trial's files."""
    now = space.snapshot()
    return reply({own: _state(now.trial(own), now, space) for own in id})


@router.get("/ratings")
def ratings(space: Space) -> Response:
    """The trials in a shuffled order, with nothing that tells whose they are."""
    now = space.snapshot()
    rows = [
        {"id": id, "rating": t.rating, **{RATING + item: v for item, v in t.ratings.items()}}
        for id, t in sorted(now.trials.items())
        if not (now.left_out(t) or t.action)
    ]
    history = now.editor.store.titles("ratings")
    return reply({"revision": now.revision, "history": history, "trials": rows})


def _row(id: str, trial: Trial, now: Snapshot) -> dict[str, Any]:
    return {
        "id": id,
        "name": trial.name,
        **{key: getattr(trial, key) for key in CELLS},
        "left_out": now.left_out(trial),
        "files": list(trial.files),
        "marked": list(now.marks(trial)),
    }


def _state(trial: Trial, now: Snapshot, space: Workspace) -> dict[str, Any]:
    paths = (path for column, path in trial.files.items() if column != "lumen")
    missing = next((path for path in paths if not path.exists()), None)
    result = None if missing else measured(trial, space.cache, work=False)
    reason = f"{missing}: no such file." if missing else trial.problem or (result and result.error)
    if now.left_out(trial):
        state = "left out"
    elif missing:
        state = "file missing"
    elif not trial.surgeon:
        state = "needs a surgeon"
    else:
        state = "failed" if reason else "measured" if result else "not measured"
    return {
        "state": state,
        "reason": reason and space.shortened(reason),
        "quality": _quality(result, space) if result and not result.error else None,
    }


def _quality(result: TrialResult, space: Workspace) -> dict[str, Any] | None:
    """Of the instrument or sensor that was observed least."""
    own = (quality for quality in result.quality if quality.role == "tool")
    if (worst := min(own, key=lambda quality: quality.observed, default=None)) is None:
        return None
    return {
        **worst._asdict(),
        "poor": worst.observed < _WELL_OBSERVED,
        "notes": [space.shortened(note) for note in result.notes],
    }
