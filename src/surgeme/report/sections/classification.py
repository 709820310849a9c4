"""How well a classifier tells the groups apart, and what it confuses."""

from collections.abc import Mapping
from typing import Any

from surgeme.pipeline.results import Results
from surgeme.report.figures.matrix import draw_matrix
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import Names, bracketed, stratum
from surgeme.report.outline import MOST_DRAWN, names_of, tasks_of
from surgeme.report.style import panels
from surgeme.report.words import MISSING, p_value, percent, prose

TITLE = "Classification"
_MODELS = {"discriminant": "Regularised discriminant", "svm": "RBF SVM"}
_SPLITS = {"surgeon": "whole surgeons", "65/35": "35% of trials †", "5-fold": "a fifth of trials †"}


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    entries = results.findings.validation["classification"]
    if not entries:
        return None
    names, tasks = names_of(results), len(tasks_of(results)) > 1
    parts = []
    for i, entry in enumerate(entries):
        title, models = stratum(entry, task=tasks), entry.get("models", [])
        held = [model for model in models if model["split"] == "surgeon"]
        notes = [f"Not classified. {entry['reason']}"] if entry["reason"] else entry["notes"]
        parts.append(
            {
                "title": title,
                "rows": [_row(model) for model in models],
                "warning": models[-1].get("warning") if models else None,
                "picture": _matrices(title, held, gallery) if held and i < MOST_DRAWN else None,
                "notes": [*notes, *(_features(model, names) for model in held)],
            }
        )
    return {"strata": parts}


def _row(model: Mapping[str, Any]) -> list[str]:
    interval = model["accuracy_interval"]
    return [
        _MODELS[model["model"]],
        _SPLITS[model["split"]],
        percent(model["accuracy"]),
        " to ".join(map(percent, interval)) if interval else MISSING,
        percent(model["balanced_accuracy"]),
        percent(model["accuracy_chance"]),
        p_value(model["p"]),
    ]


def _features(model: Mapping[str, Any], names: Names) -> str:
    used = prose(names.metric(feature["metric"]) for feature in model["features"])
    return f"{_MODELS[model['model']]}, on {used}."


def _matrices(title: str, models: list[Mapping[str, Any]], gallery: Gallery) -> Picture:
    height = 0.42 * max(len(models[0]["groups"]), 3)
    figure, axes = panels(len(models), 2, height, left=1.1, gap=(1.3, 0), top=0.3, bottom=0.65)
    for panel, model in zip(axes, models, strict=True):
        draw_matrix(panel, model["confusion"], model["groups"], model["groups"])
        panel.set_title(f"{_MODELS[model['model']]}: {percent(model['accuracy'])}")
        panel.set(xlabel="Predicted", ylabel="True")
    caption = f"Trials by true and predicted group, with surgeons held out{bracketed(title)}."
    return gallery.add(f"confusion {title}", figure, caption)
