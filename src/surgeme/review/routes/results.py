"""The analysis, and what comes out of it: the report, feedback sheets, tables and tracks."""

import threading
from functools import lru_cache
from html import escape
from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter
from starlette.responses import FileResponse, HTMLResponse, Response

from surgeme.api.studies import analyze
from surgeme.core.errors import InputError
from surgeme.core.segments import Segments
from surgeme.core.types import Progress
from surgeme.io.corrections.marks import CELLS, RATING
from surgeme.io.export import write_csv, write_labels
from surgeme.io.paths import file_name
from surgeme.pipeline.cache import Cache, fingerprint
from surgeme.pipeline.labelling import KINDS
from surgeme.review.guard import DOCUMENT_POLICY
from surgeme.review.measured import remember_failure
from surgeme.review.routes.replies import Space, job_status, reply
from surgeme.review.snapshot import Snapshot
from surgeme.review.workspace import Workspace

if TYPE_CHECKING:
    from surgeme.pipeline.skill_scoring import StudySheets

router = APIRouter()
_KIND = "analysed"
_DOCUMENT = {"Content-Security-Policy": DOCUMENT_POLICY}
_scoring = threading.Lock()


@router.post("/api/analysis")
def start_analysis(space: Space) -> Response:
    now = space.snapshot()

    def work(progress: Progress) -> None:
        results = analyze(now.study, space.out, jobs=space.processes, progress=progress)
        for result in results.trials:
            remember_failure(result, space.cache)
        counts = {"measured": len(results.measured), "failed": len(results.failed)}
        space.cache.put(_KIND, _key(space, now), counts)

    return reply(job_status(space.start("analysis", work), space))


@router.get("/api/analysis")
def analysis(space: Space) -> Response:
    """`counts` is there only if nothing was edited since the report was made."""
    return reply(
        {
            "job": job_status(space.jobs.get("analysis"), space),
            "report": (space.out / "report.html").is_file(),
            "counts": space.cache.get(_KIND, _key(space, space.snapshot())),
        }
    )


@router.get("/api/jobs/{name}")
def job(space: Space, name: str) -> Response:
    if job := space.jobs.get(name):
        job.wait()
    return reply(job_status(job, space))


@router.post("/api/jobs/{name}/cancel")
def cancel(space: Space, name: str) -> Response:
    if job := space.jobs.get(name):
        job.cancel()
    return reply(job_status(job, space))


@router.get("/results/{name}")
def result(
    space: Space, name: Literal["report.html", "metrics.csv", "comparisons.csv", "validation.json"]
) -> Response:
    if not (space.out / name).is_file():
        return _notice("There is no report yet. Run the analysis first.")
    saved_as = None if name == "report.html" else name
    return FileResponse(space.out / name, headers=_DOCUMENT, filename=saved_as)


@router.get("/feedback/{id}")
def feedback(space: Space, id: str) -> Response:
    from surgeme.report.feedback import feedback_sheet

    now = space.snapshot()
    try:
        with _scoring:
            score = _sheets(now, space.cache).score(now.trial(id).name)
    except InputError as error:
        return _notice(f"This trial has no feedback sheet. {space.shortened(str(error))}")
    return HTMLResponse(feedback_sheet(score), headers=_DOCUMENT)


@router.get("/exports/trials.csv")
def export_trials(space: Space) -> Response:
    """Who did each trial and how it was rated, to go with metrics.csv into other software."""
    trials, path = space.snapshot().study.trials, space.out / "exports" / "trials-reviewed.csv"
    items = list(dict.fromkeys(item for trial in trials for item in trial.ratings))
    rows = ((t.name, *(getattr(t, c) for c in CELLS), *map(t.ratings.get, items)) for t in trials)
    write_csv(path, ["trial", *CELLS, *(RATING + item for item in items)], rows)
    return FileResponse(path, filename=path.name)


@router.get("/exports/{id}/{kind}")
def export(space: Space, id: str, kind: Literal["track", "labels", "stages"]) -> Response:
    """The same files that the commands write, with the manual work in them."""
    viewing = space.viewing(id)
    path = space.out / "exports" / f"{file_name(viewing.trial.name)}.{kind}.csv"
    try:
        loaded = viewing.whole()
    except InputError as error:
        return _notice(space.shortened(str(error)))
    if kind == "track" and loaded.track:
        from surgeme.io.track import track_columns, write_track
        from surgeme.pipeline.anatomy import wall_columns

        lumen = loaded.result.scene.lumen if loaded.result else None
        walls = {} if lumen is None else wall_columns(loaded.track, viewing.trial.settings, lumen)
        write_track(path, track_columns(loaded.track, walls))
    elif kind != "track" and loaded.result:
        write_labels(path, loaded.result.segments.get(KINDS[kind], Segments()))
    else:
        return _notice("This trial has no track.")
    return FileResponse(path, filename=path.name)


@lru_cache(maxsize=1)
def _sheets(now: Snapshot, cache: Cache) -> StudySheets:
    from surgeme.pipeline.skill_scoring import StudySheets

    return StudySheets(now.study, cache)


def _key(space: Workspace, now: Snapshot) -> str:
    return fingerprint(str(space.folder), now.revision, now.stamp, space.out / "metrics.csv")


def _notice(words: str) -> Response:
    """These addresses open in a tab of their own, where a person reads the answer."""
    style = "font: 17px/1.5 system-ui; max-width: 36em; margin: 20vh auto"
    page = f'<!doctype html><title>Surgeme</title><p style="{style}">{escape(words)}</p>'
    return HTMLResponse(page, 404, _DOCUMENT)
