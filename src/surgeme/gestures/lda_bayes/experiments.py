"""The paper's experiments: its grid, its Table V and its 3-D plot. All are scored at 10 Hz."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.study import Trial
from surgeme.core.types import Array, Mapper, Progress, silent
from surgeme.gestures.lda_bayes.corpus import Context, Corpus
from surgeme.gestures.lda_bayes.discriminant import Gaussians, Projection
from surgeme.gestures.lda_bayes.features import RATE
from surgeme.gestures.scoring import accuracy, average
from surgeme.gestures.splits import Fold, folds


class Rate(NamedTuple):
    """The recognition rate of one held-out trial."""

    trial: int
    d: int
    w: int
    accuracy: float | None


class Cloud(NamedTuple):
    """Frames in the first three LDA dimensions, with their codes into `labels`."""

    points: Array
    codes: Array
    labels: list[str]


def grid(
    recordings: Sequence[Recording],
    held_out: Sequence[Fold],
    settings: GestureSettings,
    mapper: Mapper = map,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """The mean recognition rate for each m, s, d and w."""
    own, corpus = settings.lda_bayes, Corpus(recordings, settings.channels)
    work = partial(_rates, corpus, held_out, own.grid_dimensions, own.grid_margins, own.ridge)
    rows = []
    progress("Trying the grid", 0, len(own.grid_contexts))
    for done, rates in enumerate(mapper(work, own.grid_contexts)):
        m, s = own.grid_contexts[done]
        for d, w in product(own.grid_dimensions, own.grid_margins):
            mean = average(rate.accuracy for rate in rates if (rate.d, rate.w) == (d, w))
            rows.append({"m": m, "s": s, "d": d, "w": w, "accuracy": mean})
        progress("Trying the grid", done + 1, len(own.grid_contexts))
    return rows


def recognition_rates(
    trials: Sequence[Trial], recordings: Sequence[Recording], settings: GestureSettings
) -> list[dict[str, Any]]:
    """Table V: two trials held out, with the surgeons combined and for each alone, by w."""
    own, corpus = settings.lda_bayes, Corpus(recordings, settings.channels)
    context, margins = (own.neighbours, own.step), own.grid_margins
    combined, alone = (
        _rates(corpus, folds(trials, split), [own.dimensions], margins, own.ridge, context)
        for split in ("combined", "pairs")
    )
    lines = [("all combined", combined), ("each alone", alone)]
    for surgeon in dict.fromkeys(trials[rate.trial].surgeon for rate in alone):
        lines.append((surgeon, [rate for rate in alone if trials[rate.trial].surgeon == surgeon]))
    return [
        {"surgeons": name}
        | {f"w{w}": average(rate.accuracy for rate in rates if rate.w == w) for w in margins}
        for name, rates in lines
    ]


def cloud(recordings: Sequence[Recording], settings: GestureSettings) -> Cloud:
    """The training frames themselves, as in the paper's Figure 9."""
    own, corpus = settings.lda_bayes, Corpus(recordings, settings.channels)
    context, trials = (own.neighbours, own.step), range(len(recordings))
    projection = Projection.fit(corpus.moments(trials, context), own.ridge)
    points, codes = corpus.projected(trials, context, projection)
    return Cloud(np.pad(points, ((0, 0), (0, 2)))[codes >= 0, :3], codes[codes >= 0], corpus.labels)


def _rates(
    corpus: Corpus,
    held_out: Sequence[Fold],
    dimensions: Sequence[int],
    margins: Sequence[int],
    ridge: float,
    context: Context,
) -> list[Rate]:
    """Folds that share their trials share one sum, from which the held-out trials are taken."""
    sharing: defaultdict[tuple[int, ...], list[Fold]] = defaultdict(list)
    for fold in held_out:
        sharing[tuple(sorted(fold.train + fold.test))].append(fold)
    rates = []
    for trials, own in sharing.items():
        total = corpus.moments(trials, context)
        for fold in own:
            projection = Projection.fit(total - corpus.moments(fold.test, context), ridge)
            points, codes = corpus.projected(fold.train, context, projection)
            tests = {i: projection(corpus.stacked(i, context)) for i in fold.test}
            for d in dimensions:
                gaussians = Gaussians.fit(points[:, :d], codes, len(corpus.labels))
                for i, test in tests.items():
                    decided = gaussians.log_joint(test[:, :d]).argmax(axis=1)
                    time, truth = corpus.frames[i].time, corpus.codes[i]
                    rates += [
                        Rate(i, d, w, accuracy(time, truth, decided, w / RATE)) for w in margins
                    ]
    return rates
