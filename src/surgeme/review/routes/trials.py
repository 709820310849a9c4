"""One trial: what can be edited, what was measured, and its frames and samples.

With `blind`, a reply holds nothing that names the trainee or judges the trial.
"""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter
from pydantic import FiniteFloat
from starlette.responses import Response

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.study import Trial
from surgeme.io.corrections.files import mask_mark
from surgeme.io.export import to_json
from surgeme.metrics.registry import catalogue
from surgeme.pipeline.cache import fingerprint
from surgeme.pipeline.results import TrialResult
from surgeme.pipeline.video import open_trial_video
from surgeme.review.editable import editable
from surgeme.review.plots import between, doubtful_runs, frame_data, trace_data
from surgeme.review.routes.replies import Space, reply
from surgeme.review.viewing import Loaded, Viewing
from surgeme.review.workspace import Workspace

router = APIRouter(prefix="/api/trials/{id}")
_UNREADABLE = "This recording cannot be read in full. Its own page gives the reason."


@router.get("")
def trial(space: Space, id: str, blind: bool = False) -> Response:
    now = space.snapshot()
    trial = now.trial(id)
    space.viewing(id)  # so that loading begins
    if blind:
        return reply({"files": list(trial.files), "values": {}})
    ids, marks = list(now.trials), now.marks(trial)
    place = ids.index(id)
    return reply(
        {
            **{key: getattr(trial, key) for key in ("name", "surgeon", "group", "target")},
            "study": now.study.name,
            "label_names": now.study.label_names,
            "previous": ids[place - 1] if place else None,
            "next": ids[place + 1] if place + 1 < len(ids) else None,
            "files": list(trial.files),
            "values": editable(trial, marks),
            "marked": list(marks),
            "revision": now.revision,
            "history": now.editor.store.titles(now.editor.page(trial.name)),
        }
    )


@router.get("/news")
def news(space: Space, id: str, version: int = -1, blind: bool = False) -> Response:
    """How the loading stands, and all that is loaded if that is newer than `version`."""
    viewing = space.viewing(id)
    loaded, job = viewing.news(version)
    error = space.shortened(job["error"] or loaded.error)
    news = {"job": job | {"error": _UNREADABLE if blind and error else error}}
    if loaded.version == version:
        return reply(news)
    result = None if loaded.error else loaded.result
    return reply(
        {
            **news,
            "version": loaded.version,
            "video": _video(viewing, loaded),
            "offsets": loaded.recording and _offsets(loaded.recording, viewing.trial),
            "result": result and _motion(result) | ({} if blind else _findings(result, space)),
        }
    )


@router.get("/times")
def times(space: Space, id: str) -> Response:
    """Of each frame, as doubles."""
    viewing = space.viewing(id)
    data = viewing.reader(viewing.loaded.track).times.astype("<f8").tobytes()
    return Response(data, media_type="application/octet-stream")


@router.get("/frames/{frame}")
def frame(space: Space, id: str, frame: int) -> Response:
    """A picture. Its row of the track travels in a header, so that the two cannot come apart."""
    viewing = space.playing(id)
    track = viewing.loaded.track
    picture = viewing.reader(track).jpeg(frame)
    row = None if track is None else frame_data(track, frame)
    return Response(picture, headers={"Track-Row": to_json(row, None)}, media_type="image/jpeg")


@router.get("/samples")
def samples(space: Space, id: str, start: FiniteFloat, end: FiniteFloat) -> Response:
    traces = space.playing(id).loaded.traces or {}
    end = max(start, end)
    return reply({name: trace_data(between(own, start, end)) for name, own in traces.items()})


@router.get("/alike")
def alike(space: Space, id: str) -> Response:
    """The other trials whose video has this one's size, and so may come from the same camera."""
    now = space.snapshot()
    size = _size(now.trial(id))
    return reply(
        [
            {"id": other, "name": trial.name, "marked": list(now.marks(trial))}
            for other, trial in now.trials.items()
            if other != id and size and _size(trial) == size
        ]
    )


def _size(trial: Trial) -> tuple[int, int] | None:
    with suppress(InputError):
        return open_trial_video(trial).size if "video" in trial.files else None
    return None


def _video(viewing: Viewing, loaded: Loaded) -> dict[str, Any] | None:
    if "video" not in viewing.trial.files:
        return None
    track = loaded.track
    try:
        reader = viewing.reader(track)
    except InputError:
        return {"unreadable": True}
    video = {"size": reader.size, "count": len(reader), "tracked": track is not None}
    video["clock"] = fingerprint(reader.times)  # so that the page fetches the times only once
    if track is None:
        return video
    return video | {"scene": track.background.shape[::-1], "doubts": doubtful_runs(track)}


def _offsets(recording: Recording, trial: Trial) -> dict[str, float]:
    """What was added to each file's clock: `video` to reach the trial's time, and for the
    others the value of their offset setting that would do the same."""
    files, offsets = trial.files, recording.offsets
    lead = "motion" if "motion" in files or trial.settings.video.view_only else "video"
    origin = (getattr(trial.settings, lead).offset or 0) - next(iter(offsets.values()))
    found = {"video": trial.settings.video.offset or 0.0}
    if "video" in files and not trial.settings.video.view_only:
        found["video"] = offsets.get("video_tip", offsets.get("tip", 0.0))
        found["video_offset"] = found["video"] + origin
    for column in files.keys() & {"force", "master"}:
        if own := [offset for name, offset in offsets.items() if name.startswith(column)]:
            found[f"{column}_offset"] = own[-1] + origin
    return found


def _motion(result: TrialResult) -> dict[str, Any]:
    rates = [q.rate for q in result.quality if q.rate and q.role == "tool"]
    traces = {name: trace_data(trace) for name, trace in result.traces.items()}
    valid = {q.tool: q.valid for q in result.quality}
    thinned = any(len(trace.time) < valid[name] for name, trace in result.traces.items())
    return {"traces": traces, "thinned": thinned, "rate": rates[0] if rates else None}


def _findings(result: TrialResult, space: Workspace) -> dict[str, Any]:
    metrics, scene = catalogue(()), result.scene
    return {
        "metrics": [
            {**row._asdict(), "title": metrics[row.metric].title}
            for row in result.rows
            if row.kind == "all"
        ],
        "segments": {kind: [tuple(s) for s in own] for kind, own in result.segments.items()},
        "gated": "stage" in result.segments and "stages" not in result.trial.files,
        "quality": result.quality,
        "notes": [space.shortened(note) for note in result.notes],
        "cutoff": result.cutoff,
        "pixel_size": scene.pixel_size,
        "why_no_lumen": scene.why_no_lumen,
        "lumen": None if scene.lumen is None else mask_mark(scene.lumen),
    }
