"""What was recorded, how well, and what could not be measured."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import Any

from surgeme.core.study import Trial
from surgeme.core.words import listed
from surgeme.pipeline.results import Quality, Results
from surgeme.report.gallery import Gallery
from surgeme.report.names import stratum
from surgeme.report.outline import names_of
from surgeme.report.tabulate import grouped
from surgeme.report.words import MISSING, number
from surgeme.skill.table import in_order

TITLE = "Data quality"
_MOST = 20  # rows in a list of problems
_GOOD = 0.95  # the observed share below which a trial is named


def context(results: Results, gallery: Gallery) -> dict[str, Any]:
    streams = [(r.trial.name, quality) for r in results.measured for quality in r.quality]
    poor = sorted(
        (pair for pair in streams if pair[1].observed < _GOOD), key=lambda p: p[1].observed
    )
    remarks = grouped(((r.trial.name, n) for r in results.trials for n in r.notes), lambda p: p[1])
    return {
        "design": list(_design(results)),
        "failed": list(results.failed.items()),
        "streams": list(_streams([quality for _, quality in streams]))[:_MOST],
        "poor": [
            (name, q.tool, _share(q.observed), q.gaps, number(q.longest_gap)) for name, q in poor
        ],
        "missing": _missing(results),
        "remarks": [
            (note, _whose([name for name, _ in own], len(results.measured)))
            for note, own in sorted(remarks.items(), key=lambda item: -len(item[1]))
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
    """Whole-trial values that could not be measured, by reason, the commonest first."""
    names = names_of(results)
    gaps = [
        (row.reason or "", row.metric, result.trial.name)
        for result in results.measured
        for row in result.rows
        if row.value is None and row.kind == "all"
    ]
    reasons = grouped(gaps, lambda gap: gap[0])
    return [
        (
            reason[:1].upper() + reason[1:],
            listed(dict.fromkeys(names.metric(gap[1]) for gap in reasons[reason]), 4),
            _whose([gap[2] for gap in reasons[reason]], len(results.measured)),
        )
        for reason, _ in Counter(gap[0] for gap in gaps).most_common()
    ]


def _whose(trials: list[str], total: int) -> str:
    names = list(dict.fromkeys(trials))
    return "all" if len(names) == total > 1 else listed(names, 4)


def _share(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(share * 1000 + 1e-6) / 10:g}%"


def _range(values: list[float]) -> str:
    if not values:
        return MISSING
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{number(median(values))} ({low} to {high})"
