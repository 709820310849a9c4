"""What every route shares."""

from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.responses import Response

from surgeme.io.export import to_json
from surgeme.review.jobs import Job
from surgeme.review.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Space = Annotated[Workspace, Depends(_workspace)]


def reply(value: Any, status: int = 200) -> Response:
    return Response(to_json(value, indent=None), status, media_type="application/json")


def job_status(job: Job | None, space: Workspace) -> dict[str, Any] | None:
    if job is None:
        return None
    status = job.status()
    return status | {"error": space.shortened(status["error"])}
