"""What was recorded, how well, and what could not be measured."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from statistics import median
from typing import Any

from surgeme.core.study import Trial
from surgeme.core.words import listed
from surgeme.pipeline.results import Quality, Results
from surgeme.report.gallery import Gallery
from surgeme.report.names import stratum
from surgeme.report.outline import names_of
from surgeme.report.tabulate import grouped
from surgeme.report.words import MISSING, number, prose
from surgeme.skill.table import in_order

TITLE = "Data quality"
_MOST = 20  # rows in a list of problems
_GOOD = 0.95  # the observed share below which a trial is named

#: A text, the trial that it is about, and perhaps more.
type Remark = tuple[str, ...]


def context(results: Results, gallery: Gallery) -> dict[str, Any]:
    streams = [(r.trial.name, quality) for r in results.measured for quality in r.quality]
    poor = sorted(
        (pair for pair in streams if pair[1].observed < _GOOD), key=lambda p: p[1].observed
    )
    remarks = [(note, result.trial.name) for result in results.trials for note in result.notes]
    total = len(results.measured)
    return {
        "design": list(_design(results)),
        "failed": list(results.failed.items()),
        "streams": list(_streams([quality for _, quality in streams]))[:_MOST],
        "poor": [
            (name, q.tool, _share(q.observed), q.gaps, number(q.longest_gap)) for name, q in poor
        ],
        "missing": _missing(results),
        "remarks": [(text, _whose(own, total)) for text, own in _alike(remarks)],
        "each": [
            (note, _whose(own, total)) for note, own in grouped(remarks, itemgetter(0)).items()
        ],
        "notes": results.notes,
        "most": _MOST,
        "min_valid": f"{results.study.settings.min_valid:.0%}",
    }


def _design(results: Results) -> Iterator[tuple[Any, ...]]:
    trials = [result.trial for result in results.trials]
    failed, tasks = results.failed, len({trial.task for trial in trials}) > 1
    groups = in_order((t.group or "" for t in trials), results.study.settings.analysis.group_order)

    def place(trial: Trial) -> tuple[bool, str, int, str]:
        group = groups.index(trial.group or "")
        return trial.action is not None, trial.task or "", group, trial.condition or ""

    for own in grouped(sorted(trials, key=place), place).values():
        kept = [trial for trial in own if trial.name not in failed]
        ratings = [trial.rating for trial in kept if trial.rating is not None]
        name = stratum(vars(own[0]), task=tasks) or ("no group" if any(groups) else "all trials")
        yield (
            name + (" (for training only)" if own[0].action is not None else ""),
            len({trial.surgeon for trial in kept}),
            len(kept),
            sum(not trial.completed for trial in kept),
            len(own) - len(kept),
            _range(ratings),
        )


def _streams(streams: list[Quality]) -> Iterator[tuple[Any, ...]]:
    """A row for each tool and unit, so that mixed equipment shows."""
    kinds = grouped(streams, lambda q: (q.tool, q.units.get("position") or q.units.get("force")))
    for (tool, unit), own in kinds.items():
        yield (
            tool,
            unit or MISSING,
            len(own),
            _range([quality.rate for quality in own if quality.rate]),
            _share(median(quality.observed for quality in own)),
            _share(min(quality.observed for quality in own)),
            sum(quality.gaps for quality in own),
        )


def _missing(results: Results) -> list[tuple[str, str, str]]:
    """Whole-trial values that could not be measured, by reason."""
    names = names_of(results)
    gaps = [
        (row.reason or "", result.trial.name, names.metric(row.metric))
        for result in results.measured
        for row in result.rows
        if row.value is None and row.kind == "all"
    ]
    return [
        (reason, prose((gap[2] for gap in own), 4), _whose(own, len(results.measured)))
        for reason, own in _alike(gaps)
    ]


def _alike(remarks: Sequence[Remark]) -> Iterator[tuple[str, list[Remark]]]:
    """Remarks that differ only in their numbers, under the first's words; the commonest first."""
    kinds = grouped(remarks, lambda remark: re.sub(r"[-+]?[\d.,]*\d", "", remark[0]))
    for own in sorted(kinds.values(), key=len, reverse=True):
        text, trial, *_ = own[0]
        yield text if all(other[0] == text for other in own) else f"Such as {trial}: {text}", own


def _whose(remarks: Sequence[Remark], total: int) -> str:
    names = list(dict.fromkeys(remark[1] for remark in remarks))
    return "all" if len(names) == total > 1 else listed(names, 4)


def _share(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(share * 1000 + 1e-6) / 10:g}%"


def _range(values: list[float]) -> str:
    if not values:
        return MISSING
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{number(median(values))} ({low} to {high})"
