"""Whether the surgeons fall into their groups or conditions unprompted."""

from collections.abc import Mapping
from typing import Any

from surgeme.pipeline.results import Results
from surgeme.report.figures.clusters import draw_clusters
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import Names, bracketed, stratum
from surgeme.report.outline import MOST_DRAWN, group_colours, names_of, tasks_of
from surgeme.report.style import PALETTE, legend, panels
from surgeme.report.words import number, p_value, percent, prose, short
from surgeme.skill.table import Column

TITLE = "Clusters"
_METHODS = {"k-means": "k-means", "gaussian-mixture": "Gaussian mixture"}


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    entries = results.findings.validation["clustering"]
    if not entries:
        return None
    names, tasks = names_of(results), len(tasks_of(results)) > 1
    rows, notes = [], []
    drawn: list[tuple[Any, ...]] = []
    for entry in entries:
        title = f"{entry['compare'].capitalize()}s{bracketed(stratum(entry, task=tasks))}"
        if entry["reason"]:
            notes.append(f"{title} could not be clustered. {entry['reason']}")
            continue
        for method, found in entry["methods"].items():
            scores = percent(found["accuracy"]), percent(found["accuracy_chance"])
            rows.append(
                (title, _METHODS[method], len(entry["points"]), *scores, p_value(found["p"]))
            )
        if len(drawn) < MOST_DRAWN:
            by_group = group_colours(results)
            levels = entry["levels"]
            shades = [by_group[g] for g in levels] if entry["compare"] == "group" else PALETTE[2:]
            key = dict(zip(levels, shades, strict=False))
            drawn.append((_picture(entry, title, key, names, gallery), *_centroids(entry, names)))
    return {"rows": rows, "drawn": drawn, "notes": notes}


def _picture(
    entry: Mapping[str, Any], title: str, key: Mapping[str, str], names: Names, gallery: Gallery
) -> Picture:
    columns = [Column(**feature) for feature in entry["features"]]
    labels = [
        f"{'log ' * logged}{short(names.column(column), 36)} (standardised)"
        for column, logged in zip(columns, entry["logged"], strict=True)
    ]
    if entry["explained"]:
        labels = [
            f"Principal component {i} ({percent(share)} of variance)"
            for i, share in enumerate(entry["explained"], 1)
        ]
    figure, axes = panels(2, 2, 2.4, top=0.55)
    for panel, (method, name) in zip(axes, _METHODS.items(), strict=True):
        draw_clusters(panel, entry, method, list(key.values()))
        panel.set_title(f"{name}: {percent(entry['methods'][method]['accuracy'])} matched")
        panel.set_xlabel(labels[0])
    axes[0].set_ylabel(labels[1] if len(labels) > 1 else "")
    legend(figure, key)
    metrics = prose(names.metric(column.metric) for column in columns)
    stage = "" if entry["stage"] == "all" else f", in {entry['stage']}"
    caption = (
        f"{title}, clustered on {metrics}{stage}. A point is a surgeon, coloured by their true "
        f"{entry['compare']}, and ringed if they fell in another's cluster. Crosses are centroids; "
        "an ellipse holds 70% of its cluster's Gaussian."
    )
    return gallery.add(f"clusters {title}", figure, caption)


def _centroids(entry: Mapping[str, Any], names: Names) -> tuple[list[str], list[list[str]]]:
    header = ["Method", "Feature", *entry["levels"]]
    rows = [
        [_METHODS[method], names.with_unit(Column(**feature)), *map(number, values)]
        for method, found in entry["methods"].items()
        for feature, *values in zip(entry["features"], *found["centroids"], strict=True)
    ]
    return header, rows
