"""Edits, undo and redo. Each is on disk before it is answered."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import Response

from surgeme.io.corrections.marks import Name
from surgeme.io.corrections.store import Author
from surgeme.review.routes.replies import Space, reply
from surgeme.review.snapshot import Snapshot

router = APIRouter(prefix="/api")


class Step(BaseModel):
    page: str  # `study`, `ratings`, or a trial's id
    tab: Name
    seen: int = Field(ge=0, lt=2**63)  # the revision that the page was drawn from

    def line(self, now: Snapshot) -> str:
        own = self.page in ("study", "ratings")
        return self.page if own else now.editor.page(now.trial(self.page).name)


class Change(BaseModel):
    """Of `trials` by id, or of a `new` trial by name. With `reset`, the mark is taken away."""

    trials: list[str] = []
    new: Name | None = None
    key: str
    value: Any = None
    reset: bool = False


class Edit(Step):
    title: str = Field(max_length=1000)
    changes: list[Change]


@router.post("/edit")
def edit(space: Space, edit: Edit) -> Response:
    now = space.snapshot()
    values, reset = {}, []
    for change in edit.changes:
        for name in [change.new] if change.new else (now.trial(id).name for id in change.trials):
            if change.reset:
                reset.append((name, change.key))
            else:
                values[name, change.key] = change.value
    now.editor.edit(edit.line(now), edit.title, values, reset, Author(edit.tab, edit.seen))
    return reply({"history": now.editor.store.titles(edit.line(now))})


@router.post("/history/{way}")
def step(space: Space, way: Literal["undo", "redo"], step: Step) -> Response:
    now = space.snapshot()
    title = now.editor.step(step.line(now), way == "redo", Author(step.tab, step.seen))
    return reply({"title": title, "history": now.editor.store.titles(step.line(now))})
