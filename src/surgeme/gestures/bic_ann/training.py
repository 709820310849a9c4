"""From labelled recordings to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.core.types import Array
from surgeme.gestures.bic_ann.boundaries import GrowingWindow, fit_weight
from surgeme.gestures.bic_ann.features import Extractor, window_times
from surgeme.gestures.bic_ann.model import Model, complete, steady
from surgeme.gestures.bic_ann.networks import train_networks
from surgeme.gestures.bic_ann.selection import choose_features
from surgeme.gestures.labels import gestures_of, is_action, runs, true_codes, vocabulary

_WINDOWS = 20_000  # about this many, evenly spread, serve selection and the networks


def train(
    recordings: Sequence[Recording],
    options: BicAnnSettings,
    channels: Sequence[str],
    tolerance: float,
    seed: int,
) -> Model:
    known = vocabulary(recordings)
    extractor = Extractor.of(recordings, channels, options.window)
    examples = list(_examples(recordings, known, extractor, options))
    used, kinds = np.unique([code for code, _ in examples], return_inverse=True)
    if len(used) < 2:
        raise InputError(
            "under two of the labelled actions have valid samples. Check that the labels' times "
            "are seconds from the first sample."
        )
    rows, names = np.vstack([values for _, values in examples]), list(extractor.features)
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    scale[scale <= 1e-11 * np.abs(centre)] = np.inf  # a constant feature becomes zero
    scaled = (rows - centre) / scale
    boundary, action = choose_features(scaled, names, options)
    kept = list(map(names.index, dict.fromkeys(boundary + action)))
    means = np.array([(values.mean(axis=0) - centre) / scale for _, values in examples])[:, kept]
    by_action = [means[kinds == kind] for kind in range(len(used))]
    codes = np.repeat(kinds, [len(values) for _, values in examples])
    model = Model(
        options,
        [known[code] for code in used],
        extractor,
        boundary,
        action,
        centre[kept],
        scale[kept],
        usual=np.array([m.mean(axis=0) for m in by_action]),
        spread=np.array(
            [m.std(axis=0, ddof=1) if len(m) > 1 else m[0] * np.nan for m in by_action]
        ),
        networks=train_networks(scaled[:, list(map(names.index, action))], codes, seed),
        penalty=np.nan,
    )
    procedures = _procedures(recordings, model)
    return replace(
        model, penalty=options.penalty or fit_weight(procedures, tolerance / options.hop)
    )


def _examples(
    recordings: Sequence[Recording],
    labels: list[str],
    extractor: Extractor,
    options: BicAnnSettings,
) -> Iterator[tuple[int, Array]]:
    """Each labelled action's code, and all the features of some of its steady windows."""
    clocks = [window_times(recording, options.hop) for recording in recordings]
    every = 1 + sum(map(len, clocks)) // _WINDOWS
    for recording, times in zip(recordings, clocks, strict=True):
        actions = [
            (int(code), times[a:b][steady(b - a, options)][::every])
            for a, b, code in zip(*runs(true_codes(recording, times, labels)), strict=True)
            if code >= 0
        ]
        if not actions:
            continue
        codes, chosen = zip(*actions, strict=True)
        rows = extractor(recording, np.concatenate(chosen), list(extractor.features))
        parts = map(complete, np.split(rows, np.cumsum([len(c) for c in chosen])[:-1]))
        yield from ((code, part) for code, part in zip(codes, parts, strict=True) if len(part))


def _procedures(
    recordings: Sequence[Recording], model: Model
) -> Iterator[tuple[GrowingWindow, Array]]:
    """Recordings with boundaries to find. With none, single actions are joined end to end."""
    whole = [r for r in recordings if not is_action(r) and len(gestures_of(r).labels) > 1]
    for parts in [[recording] for recording in whole] or [list(recordings)]:
        times, scaled = zip(*map(model.describe, parts), strict=True)
        codes = [true_codes(r, t, model.labels) for r, t in zip(parts, times, strict=True)]
        order = _alternating([int(c.max()) for c in codes])
        joined = [np.concatenate([pieces[i] for i in order]) for pieces in (scaled, codes)]
        yield model.search(joined[0]), joined[1]


def _alternating(kinds: list[int]) -> list[int]:
    """An order that takes one of each kind in turn, so that most joins are boundaries."""
    return sorted(range(len(kinds)), key=lambda i: (kinds[:i].count(kinds[i]), kinds[i]))
