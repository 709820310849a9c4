"""One trial as the skill model sees it: its metrics as a whole, and in each episode."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segments
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.metrics.measure import BOTH, measure_tools, prepare
from surgeme.metrics.registry import catalogue
from surgeme.metrics.window import Tool, Window
from surgeme.skill.model.domains import OCCURRENCES
from surgeme.skill.model.signature import Signature, signature
from surgeme.skill.table import ANY_TOOL, Column

PARTS = ("stage", "gesture")
#: The kind of the episodes that stand in where a trial has no gestures or stages.
STRETCH = "stretch"
_STRETCHES = 8
_SURE = 0.6  # the confidence that a predicted gesture needs for a trainee to be told of it


class Episode(NamedTuple):
    """One occurrence of a gesture or stage. `values` are under the whole trial's columns."""

    kind: str
    label: str
    start: float
    end: float
    confidence: float | None  # only a predicted gesture has one
    values: Mapping[Column, float]


@dataclass(frozen=True, eq=False)
class Attempt:
    trial: Trial
    whole: Mapping[Column, float]
    episodes: tuple[Episode, ...]
    span: tuple[float, float]
    signature: Signature

    @cached_property
    def kinds(self) -> set[str]:
        return {episode.kind for episode in self.episodes} - {STRETCH}

    @cached_property
    def values(self) -> dict[Column, float]:
        """The whole trial's, and for each gesture or stage its count and mean per occurrence."""
        found: defaultdict[Column, list[float]] = defaultdict(list)
        counts: defaultdict[Column, float] = defaultdict(float)
        for kind, label, *_, values in self.episodes:
            if kind != STRETCH:
                counts[Column(ANY_TOOL, kind, label, OCCURRENCES, "count")] += 1
                for (tool, _, _, metric, unit), value in values.items():
                    found[Column(tool, kind, label, metric, unit)].append(value)
        return {**self.whole, **{c: sum(v) / len(v) for c, v in found.items()}, **counts}

    @cached_property
    def sure(self) -> Attempt:
        """Without the gestures that the recogniser doubts."""
        kept = (e for e in self.episodes if e.confidence is None or e.confidence >= _SURE)
        return replace(self, episodes=tuple(kept))

    @property
    def confidence(self) -> float | None:
        """The recogniser's, averaged over time."""
        pairs = [(e.confidence, e.end - e.start) for e in self.episodes if e.confidence is not None]
        return sum(c * t for c, t in pairs) / sum(t for _, t in pairs) if pairs else None

    @property
    def digest(self) -> str:
        """Tells a training trial again, under any file name."""
        way = np.r_[self.span, self.signature.reach, self.signature.speed.mean()]
        return " ".join(f"{value:.7g}" for value in way)

    def value(self, column: Column) -> float:
        never = column.metric == OCCURRENCES and column.kind in self.kinds
        return self.values.get(column, 0.0 if never else np.nan)


def matrix(attempts: Sequence[Attempt], columns: Sequence[Column]) -> Array:
    """Attempts × columns, NaN where missing."""
    rows = [[attempt.value(column) for column in columns] for attempt in attempts]
    return np.array(rows, dtype=float).reshape(len(attempts), len(columns))


def columns_of(attempts: Iterable[Attempt]) -> list[Column]:
    return list(dict.fromkeys(column for attempt in attempts for column in attempt.values))


class Observer:
    """Measures a recording once as a whole, and then under any division into gestures."""

    def __init__(self, trial: Trial, recording: Recording) -> None:
        self.trial, self.recording = trial, recording
        self.tools = {t.name: t for t in prepare(recording, trial.settings)}
        own = [tool for tool in self.tools.values() if tool.stream.role == "tool"]
        self.metrics = catalogue()
        self.whole: dict[Column, float] = {}
        self.sources: dict[Column, Tool] = {}
        rows = [row for row in measure_tools(own, kinds=["all"]) if row.value is not None]
        for row in rows:
            # Where one stream alone has a channel, its name must not matter from file to file.
            needs = self.metrics[row.metric].needs[:1] or ("position",)
            rivals = sum(needs[0] in tool.stream.channels for tool in own)
            shared = rivals < 2 or row.tool == BOTH or row.metric in ("duration", "elapsed_time")
            column = Column(ANY_TOOL if shared else row.tool, "all", "all", row.metric, row.unit)
            if column not in self.whole:
                self.whole[column] = row.value or 0.0
                self.sources[column] = self.tools.get(row.tool, own[0])
        self.signature = signature(own, recording)

    def attempt(self, metrics: Collection[str], gestures: Segments | None = None) -> Attempt:
        """With `metrics` measured in each episode. `gestures` replace the recording's own."""
        first, last = self.recording.span
        segments = {
            **self.recording.segments,
            **({} if gestures is None else {"gesture": gestures}),
        }
        spans = [
            (kind, s.label, max(s.start, first), min(s.end, last), s.confidence)
            for kind in PARTS
            for s in segments.get(kind, ())
            if s.label != BREAK and max(s.start, first) < min(s.end, last)
        ]
        if not spans:
            edges = np.linspace(first, last, 2 * _STRETCHES + 1).tolist()
            spans = [(STRETCH, "", a, b, None) for a, b in zip(edges, edges[2:], strict=False)]
        columns = [column for column in self.whole if column.metric in metrics]
        spans.sort(key=lambda span: span[2])
        episodes = (Episode(*span, self._measured(columns, *span[2:4])) for span in spans)
        measured = tuple(episode for episode in episodes if episode.values)
        return Attempt(self.trial, self.whole, measured, (first, last), self.signature)

    def _measured(self, columns: Sequence[Column], start: float, end: float) -> dict[Column, float]:
        breaks = self.recording.breaks
        windows = {tool: Window(tool, start, end, breaks) for tool in set(self.sources.values())}
        values = {}
        for column in columns:
            metric, window = self.metrics[column.metric], windows[self.sources[column]]
            seen = window.valid(metric.needs[0]) if metric.needs else 1.0
            if window.duration and seen and seen >= window.settings.min_valid:
                with suppress(Unmeasurable):
                    values[column] = float(metric(window))
        return values
