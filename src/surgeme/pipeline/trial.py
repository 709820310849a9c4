"""The work on one trial, and its place in the cache."""

import secrets
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.measurement import Measurement
from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings import Settings
from surgeme.core.study import Trial
from surgeme.io.settings import named_files
from surgeme.metrics.measure import measure_tools, prepare
from surgeme.metrics.registry import Metric, installed
from surgeme.pipeline.cache import Cache, fingerprint, source_digest
from surgeme.pipeline.load import load_trial
from surgeme.pipeline.results import Quality, Trace, TrialResult
from surgeme.pipeline.summaries import quality, trace

KIND = "trial"
_STUDY_WIDE = {"name", "label_names", "analysis", "skill"}


def with_predictions(recording: Recording, settings: Settings) -> Recording:
    """With the gestures of `[gestures] model`: beside the labels, or in their place if none."""
    if settings.gestures.model is None:
        return recording
    from surgeme.pipeline.gestures import load_recogniser

    recogniser = load_recogniser(settings.gestures.model)
    try:
        predicted = recogniser.predict(recording)
    except InputError as error:
        return recording.with_notes(f"No gestures were predicted: {error}")
    given = recording.segments.get("gesture", Segments())
    if given.labels:
        return recording.with_segments("predicted", predicted)
    return recording.with_segments("gesture", Segments([*given, *predicted]))


def summarise(trial: Trial, recording: Recording, extra: Sequence[Metric] = ()) -> TrialResult:
    tools = prepare(recording, trial.settings)
    traces = {tool.name: trace(tool) for tool in tools if tool.stream.role == "tool"}
    filtered = (t.cutoff for t in tools if t.stream.main in ("position", "orientation"))
    return TrialResult(
        trial,
        rows=tuple(measure_tools(tools, extra)),
        notes=recording.notes,
        quality=tuple(map(quality, tools)),
        traces={name: own for name, own in traces.items() if own is not None},
        segments=recording.segments,
        scene=recording.scene,
        span=recording.span,
        cutoff=next(filtered, None),
    )


def run_trial(job: tuple[Trial, str], extra: Sequence[Metric], cache: Cache) -> TrialResult:
    """Measure a trial, and keep the result at once, so that a killed run loses none."""
    trial, key = job
    try:
        recording = with_predictions(load_trial(trial, cache), trial.settings)
        result = summarise(trial, recording, extra)
    except (InputError, OSError) as error:
        return TrialResult(trial, str(error))
    except Exception as error:  # a fault of ours in one trial should not cost the others
        return TrialResult(trial, f"Surgeme failed on this trial ({error!r}). Please report it.")
    cache.put(KIND, key, _state(result))
    return result


def cached_trial(trial: Trial, key: str, cache: Cache) -> TrialResult | None:
    state = cache.get(KIND, key)
    if state is None:
        return None
    scene = Scene(**state["scene"])
    gates = {name: (tuple(a), tuple(b)) for name, (a, b) in scene.gates.items()}
    targets = {name: (x, y) for name, (x, y) in scene.targets.items()}
    return TrialResult(
        trial,
        rows=tuple(map(Measurement._make, state["rows"])),
        notes=tuple(state["notes"]),
        quality=tuple(map(Quality._make, state["quality"])),
        traces={name: Trace(*fields) for name, fields in state["traces"].items()},
        segments={k: Segments(map(Segment._make, own)) for k, own in state["segments"].items()},
        scene=replace(scene, gates=gates, targets=targets),  # type: ignore[arg-type]
        span=tuple(state["span"]),
        cutoff=state["cutoff"],
    )


def _state(result: TrialResult) -> dict[str, Any]:
    return {**vars(result), "trial": None, "scene": vars(result.scene)}


def trial_key(trial: Trial, added: str) -> str:
    """Of all that the result depends on. Who did the trial, and how well, is no part of it."""
    return fingerprint(
        {column: (path.name, path) for column, path in sorted(trial.files.items())},
        named_files(trial.settings),
        trial.settings.model_dump(mode="json", exclude=_STUDY_WIDE),
        (trial.start, trial.end, trial.action, trial.target, trial.problem),
        added,
    )


def added_metrics_key(extra: Sequence[Metric]) -> str:
    """Of each added metric's code, the values that it holds, and the package around it."""
    parts: list[Any] = []
    for metric in (*installed(), *extra):
        import cloudpickle

        try:
            parts.append(cloudpickle.dumps(metric))
        except Exception:  # what cannot be compared is measured afresh
            return secrets.token_hex()
        top = (getattr(metric.function, "__module__", None) or "").partition(".")[0]
        if file := getattr(sys.modules.get(top), "__file__", None):
            path = Path(file)
            parts.append(source_digest(path.parent) if path.stem == "__init__" else path)
    return fingerprint(parts)
