"""All that scoring needs."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from surgeme.core.types import Array
from surgeme.gestures.recogniser import Recogniser
from surgeme.skill.feedback.alignment import Timeline
from surgeme.skill.feedback.reference import Reference
from surgeme.skill.model.groups import Grouper
from surgeme.skill.model.guard import Guard
from surgeme.skill.model.inputs import Linear
from surgeme.skill.model.verdict import Verdict


class Rater(NamedTuple):
    """For the total rating, or for one item."""

    estimate: Linear
    margin: float
    seen: tuple[float, float]  # the range of the training trials' ratings
    scale: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Judge:
    """The learners for trials that have these kinds of parts. One that was declined is not kept."""

    parts: list[str]
    rating: Rater | None
    items: dict[str, Rater]
    grouper: Grouper | None
    rating_verdict: Verdict
    group_verdict: Verdict
    validation: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Scenario:
    """One task and target, or the whole study where each has too few surgeons."""

    task: str | None
    target: str | None
    guard: Guard
    reference: Reference
    timelines: list[Timeline]


@dataclass(frozen=True, eq=False, repr=False)
class SkillModel:
    name: str
    judges: list[Judge]  # the first that suits a trial judges it
    scenarios: list[Scenario]
    label_names: dict[str, str]
    trained_on: list[tuple[str, str]]  # each trial's name and digest
    bounded: bool  # most training trials were cut to a start or an end
    settings: dict[str, Any] = field(default_factory=dict)  # as in study.toml, with no file names
    files: dict[str, Array] = field(default_factory=dict)  # bytes, by the setting that named them
    recogniser: Recogniser | None = None

    @property
    def validation(self) -> dict[str, Any]:
        """As `skill evaluate` gives it with surgeons held out."""
        return self.judges[0].validation

    def __repr__(self) -> str:
        verdicts = self.judges[0].rating_verdict.status, self.judges[0].group_verdict.status
        return "<SkillModel of {}: rating {}, group {}>".format(self.name, *verdicts)
