"""What was done, in words fit for a paper, with every setting that was not the default."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from surgeme.pipeline.results import Results
from surgeme.report.gallery import Gallery
from surgeme.report.outline import names_of
from surgeme.report.words import short
from surgeme.skill import svm
from surgeme.skill.comparisons import PSEUDO_REPLICATED

TITLE = "Methods"


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    if not results.measured:
        return None
    findings, names, settings = results.findings, names_of(results), results.study.settings
    tests, validation = findings.comparisons, findings.validation
    tests = tests[tests["p"].notna()]
    sound = tests[tests["family"] != PSEUDO_REPLICATED]
    used = dict.fromkeys(column.metric for column in findings.table.columns)
    trials = [result.trial for result in results.measured]
    classified = [entry for entry in validation["classification"] if not entry["reason"]]
    return {
        "settings": settings,
        "analysis": settings.analysis,
        "cutoff": results.cutoff,
        "moving": any("position" in q.channels for r in results.measured for q in r.quality),
        "forces": any("force" in q.channels for r in results.measured for q in r.quality),
        "trials": len(findings.table),
        "surgeons": len(set(findings.table.design["surgeon"])),
        "failed": len(results.failed),
        "unfinished": sum(cell["unfinished"] for cell in validation["unfinished"]),
        "predicted": sum(
            r.segments["gesture"].predicted for r in results.measured if "gesture" in r.segments
        ),
        "primary": list(dict.fromkeys(names.metric(column.metric) for column in findings.primary)),
        "tests": dict(zip(sound["test"].tolist(), sound["effect_size"].tolist(), strict=True)),
        "pseudo": len(sound) < len(tests),
        "clustered": any(not entry["reason"] for entry in validation["clustering"]),
        "classified": bool(classified),
        "folds": any(entry["folds"] < entry["surgeons"] for entry in classified),
        "svm": {"C": svm.C, "gamma": svm.GAMMA},
        "changed": list(_flattened(settings.model_dump(mode="json", exclude_defaults=True))),
        "varied": sum(
            trial.settings is not settings and trial.settings != settings for trial in trials
        ),
        "definitions": [
            (metric.title, metric.description.replace("`", ""), metric.source)
            for name, metric in results.catalogue.items()
            if name in used
        ],
    }


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, short(json.dumps(value, ensure_ascii=False), 200)
