"""What a study's analysis found, trial by trial and as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from surgeme.core.measurement import Measurement
from surgeme.core.scene import Scene
from surgeme.core.segments import Segments
from surgeme.core.study import Study, Trial
from surgeme.core.types import Array, Mapper
from surgeme.metrics.registry import Metric

if TYPE_CHECKING:
    import pandas as pd

    from surgeme.skill.findings import Findings


def measurement_frame(rows: Sequence[tuple[object, ...]], *leading: str) -> "pd.DataFrame":
    """Measurements after any `leading` columns. A missing value is NaN, even if all are."""
    import pandas as pd

    table = pd.DataFrame(rows, columns=[*leading, *Measurement._fields])
    table["value"] = table["value"].astype(float)
    return table


class Quality(NamedTuple):
    """How well one stream was recorded."""

    tool: str
    samples: int
    valid: int  # a count
    rate: float | None  # distinct samples a second, gaps aside
    duration: float  # the last time less the first
    channels: list[str]
    units: dict[str, str]
    role: str
    gaps: int  # those too long to bridge
    longest_gap: float
    observed: float  # the share of the duration that lies outside such gaps


class Trace(NamedTuple):
    """A stream thinned for drawing, with a row of NaN in each gap. What it lacks is None."""

    time: Array
    position: Array | None  # filtered; n × 2 or 3
    speed: Array | None
    force: Array | None  # the largest magnitude since the row before
    wall_distance: Array | None  # the smallest since the row before
    unit: str  # of position
    force_unit: str


@dataclass(frozen=True, eq=False)
class TrialResult:
    """`segments` are by kind: `gesture` (with confidences if predicted), `stage`, `contact`,
    `collision`, `retraction`, `tap`, and `predicted` beside a labelled trial's own gestures.
    """

    trial: Trial
    error: str | None = None  # why the trial could not be measured; the rest is then empty
    rows: tuple[Measurement, ...] = ()
    notes: tuple[str, ...] = ()
    quality: tuple[Quality, ...] = ()
    traces: Mapping[str, Trace] = field(default_factory=dict)
    segments: Mapping[str, Segments] = field(default_factory=dict)
    scene: Scene = field(default_factory=Scene)  # trials of one scene share its arrays
    span: tuple[float, float] = (0.0, 0.0)
    cutoff: float | None = None  # Hz; None if nothing was filtered


@dataclass(eq=False)
class Results:
    study: Study
    trials: tuple[TrialResult, ...]  # in the study's order
    catalogue: Mapping[str, Metric]
    cutoff: float | None = None  # the study's one low-pass cut-off
    notes: tuple[str, ...] = ()  # about the study as a whole
    key: str = ""  # changes whenever any trial's result may
    report: Path | None = None  # the page, once it is written
    _findings: "Findings | None" = None

    @property
    def measured(self) -> list[TrialResult]:
        return [result for result in self.trials if result.error is None]

    @property
    def failed(self) -> dict[str, str]:
        """The reason for each trial that could not be measured."""
        return {r.trial.name: r.error for r in self.trials if r.error is not None}

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        rows = [(r.trial.name, *row) for r in self.trials for row in r.rows]
        return measurement_frame(rows, "trial")

    @property
    def findings(self) -> "Findings":
        return self.find()

    @property
    def comparisons(self) -> "pd.DataFrame":
        return self.findings.comparisons

    @property
    def validation(self) -> dict[str, object]:
        return self.findings.validation

    def find(self, mapper: Mapper = map) -> "Findings":
        """The statistics, worked out when first asked for."""
        if self._findings is None:
            from surgeme.skill.findings import study_findings

            trials, settings = [r.trial for r in self.measured], self.study.settings.analysis
            self._findings = study_findings(self.metrics, trials, settings, self.catalogue, mapper)
        return self._findings

    def __repr__(self) -> str:
        return f"<Results of {self.study.name}: {len(self.measured)} of {len(self.trials)} trials>"
