"""One trial's rating, group and feedback, or the reason for giving none."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.skill.feedback.advice import Advice, advise
from surgeme.skill.feedback.alignment import Alignment, align, timeline
from surgeme.skill.feedback.reference import Reference
from surgeme.skill.model.attempt import Attempt
from surgeme.skill.model.guard import Flag
from surgeme.skill.model.inputs import direction
from surgeme.skill.model.model import Judge, Rater, SkillModel
from surgeme.skill.model.warping import likeness

if TYPE_CHECKING:
    import pandas as pd

NOTICE = "This supports training. It is no ground for certification."


class Estimate(NamedTuple):
    rating: float
    rating_interval: tuple[float, float]  # holds 90% of the ratings of new surgeons


class Standing(NamedTuple):
    """A measurement against the reference band, which a value of another unit does not have."""

    tool: str
    kind: str
    stage: str
    metric: str
    unit: str
    value: float
    reference: tuple[float, float] | None = None
    study: tuple[float, float] | None = None  # the range of all training trials
    standing: str | None = None  # within, better, worse; above or below if neither way is better


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    trial: str
    model: SkillModel
    judge: Judge
    reference: Reference
    flags: list[Flag]
    measurements: list[Standing]
    feedback: list[Advice]
    alignment: Alignment | None
    notes: list[str]
    rating: float | None = None
    rating_interval: tuple[float, float] | None = None
    items: dict[str, Estimate] = field(default_factory=dict)
    group: str | None = None
    group_probabilities: dict[str, float] | None = None

    @property
    def provisional(self) -> bool:
        verdicts = self.judge.rating_verdict, self.judge.group_verdict
        return not self.flags and any(verdict.status == "provisional" for verdict in verdicts)

    @property
    def reason(self) -> str | None:
        """Why there is no rating, or why an estimate is provisional."""
        if self.flags:
            return " ".join(["This trial is not rated.", *(flag.reason for flag in self.flags)])
        rating, group = self.judge.rating_verdict, self.judge.group_verdict
        reasons = [rating.reason, group.reason]
        if rating.usable and not group.usable:
            reasons.pop()
        return " ".join(filter(None, reasons)) or None

    @property
    def group_reason(self) -> str | None:
        return self.reason if self.flags else self.judge.group_verdict.reason

    @property
    def metrics(self) -> pd.DataFrame:
        """The measurements, as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.measurements, columns=Standing._fields)

    def summary(self) -> dict[str, Any]:
        """As `surgeme score --json` prints it."""
        keys = ("trial", "rating", "rating_interval", "group", "group_probabilities")
        return {
            **{key: getattr(self, key) for key in (*keys, "provisional", "reason", "group_reason")},
            "flags": [flag._asdict() for flag in self.flags],
            "items": {name: estimate._asdict() for name, estimate in self.items.items()},
            "feedback": [advice._asdict() for advice in self.feedback],
            "reference": self.reference.description,
            "reference_warning": self.reference.warning,
            "nearest_reference": self.alignment and self.alignment.nearest.trial,
            "measurements": [row._asdict() for row in self.measurements],
            "notes": self.notes,
            "notice": NOTICE,
        }

    def __repr__(self) -> str:
        rating = "not rated" if self.rating is None else f"rating {self.rating:.3g}"
        return f"<Score of {self.trial}: {rating}, group {self.group}>"


def score(
    attempt: Attempt,
    model: SkillModel,
    shown: Attempt | None = None,
    flags: list[Flag] | None = None,
) -> Score:
    """`shown` is the trial under the gestures that the feedback should use; `flags` are added."""
    code, notes = _scenario(attempt, model)
    scenario, names = model.scenarios[code], model.label_names
    flags = scenario.guard.flags(attempt, names) or flags or []
    if not any(_same(attempt.trial.task, known.task) for known in model.scenarios):
        flags = [Flag("task", f"The model was not trained on the task '{attempt.trial.task}'.")]
    judge = next((j for j in model.judges if attempt.kinds >= set(j.parts)), model.judges[-1])
    if not flags and (absent := set(model.judges[0].parts) - set(judge.parts)):
        notes.append(
            f"It has no {' or '.join(f'{k}s' for k in sorted(absent))}, so is judged without."
        )
    flags = flags or _unmeasured(attempt, judge)
    if seen := [name for name, digest in model.trained_on if digest == attempt.digest]:
        notes.append(f"The model was trained on this trial ({seen[0]}), so it is no fair test.")
    shown = shown or attempt
    comparable = all(flag.kind == "unfinished" for flag in flags)
    own = [t for t in scenario.timelines if t.trial not in seen] or scenario.timelines
    estimates: dict[str, Any] = {}
    if judge.rating and not flags:
        estimates = _estimate(judge.rating, attempt, code)._asdict()
        estimates["items"] = {
            n: _estimate(rater, attempt, code) for n, rater in judge.items.items()
        }
    if judge.grouper and not flags:
        chances = judge.grouper.chances(judge.grouper.scores.of(attempt, code))
        estimates["group"] = judge.grouper.groups[chances.argmax()]
        estimates["group_probabilities"] = dict(
            zip(judge.grouper.groups, chances.tolist(), strict=True)
        )
    return Score(
        attempt.trial.name, model, judge, scenario.reference, flags,
        _standings(shown.sure, scenario.reference, judged=not flags, parts=comparable),
        advise(shown.sure, scenario.reference, names) if comparable else [],
        align(timeline(shown), own) if comparable else None, notes, **estimates,
    )  # fmt: skip


def _same(name: str | None, other: str | None) -> bool:
    """Unless both are given and differ."""
    return not name or not other or name.casefold() == other.casefold()


def _scenario(attempt: Attempt, model: SkillModel) -> tuple[int, list[str]]:
    trial, scenarios = attempt.trial, model.scenarios
    if not (codes := [i for i, s in enumerate(scenarios) if _same(trial.target, s.target)]):
        remedy = suggest(trial.target or "", {s.target or "" for s in scenarios})
        raise InputError(f"The model knows no target '{trial.target}'. {remedy}")
    codes = [i for i in codes if _same(trial.task, scenarios[i].task)] or codes
    if len(codes) == 1:
        return codes[0], []

    def misfit(code: int) -> tuple[bool, float]:
        """Likeness alone would take the way to a near target for the start of that to a far one."""
        guard = scenarios[code].guard
        return bool(guard.flags(attempt, {})), likeness(attempt.signature.course, guard.courses)[0]

    code = min(codes, key=misfit)
    which = ", ".join(filter(None, [scenarios[code].task, scenarios[code].target]))
    return code, [f"From its course, it is taken to be: {which}. If not, give its task or target."]


def _unmeasured(attempt: Attempt, judge: Judge) -> list[Flag]:
    """A missing metric counts as average, which must not pass for a rating of most of them."""
    linear = judge.rating.estimate if judge.rating else judge.grouper and judge.grouper.scores
    needed = [column for column in linear.inputs.columns if column.kind == "all"] if linear else []
    lacking = [c.metric for c in needed if c not in attempt.whole]
    if len(lacking) <= len(needed) / 4:
        return []
    return [Flag("device", f"Too much could not be measured: {', '.join(dict.fromkeys(lacking))}.")]


def _estimate(rater: Rater, attempt: Attempt, scenario: int) -> Estimate:
    rating = float(rater.estimate.of(attempt, scenario).clip(*rater.seen)[0])
    low, high = np.clip([rating - rater.margin, rating + rater.margin], *rater.scale).tolist()
    return Estimate(rating, (low, high))


def _standings(attempt: Attempt, reference: Reference, judged: bool, parts: bool) -> list[Standing]:
    """A flagged trial is never called better than the reference: it may just have done less."""
    bands = {band.column: band for band in reference.bands}
    columns = [c for c in attempt.values if parts or c.kind == "all"]
    rows = []
    for column, sign in zip(columns, direction([c.metric for c in columns]), strict=True):
        row = Standing(*column, attempt.values[column])
        if band := bands.get(column):
            side = int(row.value > band.high) - int(row.value < band.low)
            words = ("within", "above", "below")[side]
            if side * sign < 0 or (judged and side * sign):
                words = "better" if side == sign else "worse"
            row = Standing(*row[:6], (band.low, band.high), (band.least, band.most), words)
        rows.append(row)
    return rows
