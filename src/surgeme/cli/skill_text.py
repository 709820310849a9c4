"""The skill commands' results for a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from surgeme.cli.console import exit_if_failed, remark, say, show_table
from surgeme.core.words import counted

if TYPE_CHECKING:
    import pandas as pd

    from surgeme.skill.model.score import Score
    from surgeme.skill.progress.cohort import CohortProgress
    from surgeme.skill.progress.reliability import Reliability


def records(tables: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v.to_dict("records") if hasattr(v, "to_dict") else v for k, v in tables.items()}


def _range(interval: Any, digits: int = 3) -> str | None:
    return interval and " to ".join(f"{float(f'{edge:.{digits}g}'):g}" for edge in interval)


def show_validation(figures: Mapping[str, Any]) -> None:
    trials, surgeons = (counted(figures[f"{noun}s"], noun) for noun in ("trial", "surgeon"))
    say(f"{trials} of {surgeons}; held out: {figures['split']}.", "")
    rating, group = figures["rating"], figures["group"]
    names = {
        "spearman": "Spearman, pooled",
        "mae": "Mean absolute error",
        "accuracy": "Group accuracy (%)",
    }
    rows = [
        (name, figures[key], _range(figures[f"{key}_interval"], 2), figures[f"{key}_chance"],
         rating.get(f"{key}_duration"), rating.get(f"{key}_mean", group.get("largest_group")))
        for key, name in names.items()
        if figures[key] is not None
    ]  # fmt: skip
    if rows:
        show_table(["", "model", "95% interval", "shuffled", "duration alone", "blind guess"], rows)
        say("")
    if figures["spearman"] is not None:
        folds = rating["spearman_folds"]
        say(
            *[f"The mean of the folds' Spearman is {folds or 0:.2f}."] * (folds is not None),
            "90% intervals held {coverage:.0f}% of ratings, and were {interval_width:.3g} wide "
            "({interval_width_mean:.3g} for the mean).".format(**rating),
        )
    for name, own in (("Rating", rating), ("Group", group)):
        say(own["reason"] or f"{name}: validated (p = {own['p']:.2g}).")
    if items := figures["items"]:
        say("")
        keys = ["spearman", "mae", "p", "status"]
        show_table(["item", *keys], ([name, *map(own.get, keys)] for name, own in items.items()))
    if paper := figures.get("expert_against_novice"):
        say("", "{1} against {0}, from whole-trial metrics:".format(*paper["groups"]))
        show_table(
            ["model", "held out", "accuracy (%)"], (row.values() for row in paper["results"])
        )
        say(f"The guidewire paper reports {paper['paper_accuracy']}% (65/35), on other data.")


def conclude(figures: Mapping[str, Any]) -> None:
    left_out = (f"Not learned from {name}: {why}" for name, why in figures["left_out"].items())
    remark(*figures["notes"], *left_out)
    exit_if_failed(figures["failed"])


def show_score(score: Score) -> None:
    from surgeme.skill.model.score import NOTICE

    if score.rating is not None:
        say(f"Rating: {score.rating:.3g} (90% interval {_range(score.rating_interval)})")
    if score.group and score.group_probabilities:
        say(f"Group: {score.group} (probability {score.group_probabilities[score.group]:.0%})")
    say(*filter(None, [score.reason]), "")
    for number, advice in enumerate(score.feedback, 1):
        say(f"{number}. {advice.title}. {advice.text} {advice.tip}", "")
    rows = [
        (m.metric, m.tool, m.value, m.unit, _range(m.reference, 4), m.standing)
        for m in score.measurements
        if m.kind == "all"
    ]
    show_table(["metric", "tool", "value", "unit", "reference", ""], rows)
    reference = score.reference
    say("", f"The reference is {reference.description}. {reference.warning or ''}".strip(), NOTICE)


def _show_frame(frame: pd.DataFrame, columns: list[str]) -> None:
    """Without the strata that are the same throughout."""
    strata = [c for c in ("task", "condition", "difficulty", "target") if c in frame]
    columns = [c for c in strata if frame[c].nunique() > 1] + columns
    show_table(columns, frame[columns].itertuples(index=False))


def show_progress(found: CohortProgress) -> None:
    _show_frame(found.cohort, list(found.cohort.columns[2:]))
    say("", "Benchmarks:")
    _show_frame(found.benchmarks, ["metric", "tool", "benchmark", "unit", "reference"])
    say("", "Learning curves, as fitted:")
    _show_frame(found.curves, ["surgeon", "metric", "tool", "first", "last", "unit", "trend"])


def show_reliability(found: Reliability) -> None:
    if len(found.retest):
        figures = ["icc", "icc_low", "icc_high", "icc_consistency", "detectable", "unit", "reason"]
        _show_frame(found.retest, ["metric", "tool", "stage", *figures])
    else:
        say("No surgeon repeated a task, so there is no test-retest reliability.")
    if raters := found.raters:
        words = "ICC {icc:.2f} ({icc_low:.2f} to {icc_high:.2f}); of their mean, {icc_mean:.2f}"
        say(
            "",
            f"Raters {', '.join(raters['raters'])}: {raters['reason'] or words.format(**raters)}.",
        )
        _show_frame(found.pairs, list(found.pairs.columns))
    if found.items and found.items["alpha"] is not None:
        names = ", ".join(found.items["items"])
        say("", f"Items {names}: Cronbach's alpha {found.items['alpha']:.2f}.")
