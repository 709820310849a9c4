"""`surgeme segment` and bic-ann: accuracy, speed against ruptures and skchange, and scaling.

Name parts to run only those: accuracy, paper, speed, scaling.
"""

import math
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from time import perf_counter

import numpy as np
from harness import best_of, command, data_folder, jigsaws, scratch, show

import surgeme
from surgeme import change_points, segment
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.gestures.bic_ann.recogniser import BicAnn
from surgeme.gestures.labels import true_codes, vocabulary
from surgeme.gestures.recogniser import Outcome
from surgeme.gestures.scoring import match_boundaries, score, transitions
from surgeme.io.export import write_motion
from surgeme.simulate.drilling import ACTIONS, simulate_drilling


def study(folder):
    trials = surgeme.load_study(folder).trials
    return [surgeme.read(trial) for trial in trials if trial.files["motion"].exists()]


@cache
def peeling():
    return study(data_folder() / "pose-force" / "peeling")


def drilling(seconds, count, rounds=1):
    simulate = partial(simulate_drilling, actions=ACTIONS * rounds, taps=False, rate=50)
    return [simulate(100 + seed, seconds=seconds).recording for seed in range(count)]


def reduced(recording, step=1, without=()):
    streams = {
        name: replace(s, channels={c: v for c, v in s.channels.items() if c not in without})
        for name, s in recording.tools.items()
    }
    return replace(recording, streams={n: s.take(np.s_[::step]) for n, s in streams.items()})


def clock(recording):
    return next(iter(recording.tools.values())).time


def boundary_f1(recording, found):
    """Within 0.5 s. Unlabelled heads and tails are left out."""
    labels, time, found = recording.segments["gesture"], clock(recording), np.array(found)
    truth = transitions(time, true_codes(recording, time, labels.labels))
    inside = (found > labels[0].start + 0.5) & (found < labels[-1].end - 0.5)
    return match_boundaries(truth, found[inside], 0.5).f1


def ours(recording, **options):
    return segment(recording, **options).boundaries


def theirs(detector, recording):
    """skchange's defaults, on the same channels, standardised."""
    rows = np.column_stack([v for s in recording.tools.values() for v in s.channels.values()])
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0).clip(1e-12)
    return clock(recording)[detector().fit(rows).predict(rows)]


def accuracy():
    from skchange.detectors import PELT, MovingWindow

    sets = {
        "peeling": peeling(),
        "peeling at 20 Hz": [reduced(r, 5) for r in peeling()],
        "peeling, pose alone": [reduced(r, without=("force", "torque")) for r in peeling()],
        "JIGSAWS Suturing": study(jigsaws("Suturing")),
        "JIGSAWS Knot Tying": study(jigsaws("Knot_Tying")),
        "simulated drilling, 5 s actions": drilling(5, 6, 2),
        "simulated drilling, 20 s actions": drilling(20, 6, 2),
        "simulated drilling, 2 min actions": drilling(120, 4),
    }
    for name, recordings in sets.items():

        def mean(find, recordings=recordings):
            return float(np.mean([boundary_f1(r, find(r)) for r in recordings]))

        show(f"{name}: boundary F1 (%)", mean(ours), "≥ 75" if name == "peeling" else "")
        show("  with --search fast", mean(partial(ours, search="fast")))
        show("  with --penalty 2", mean(partial(ours, penalty=2)))
        peers = (mean(partial(theirs, detector)) for detector in (PELT, MovingWindow))
        show("  skchange, the better of PELT and MovingWindow", max(peers))


def paper():
    """Each recording is held out in turn."""
    for name, recordings, tolerance in (
        ("peeling", peeling(), 0.5),
        ("simulated drilling", drilling(20, 8), 2.0),
    ):
        for choice in ("select", "paper"):
            options = BicAnnSettings(boundary_features=choice, action_features=choice)
            recogniser, labels = BicAnn(options, tolerance=tolerance), vocabulary(recordings)
            outcomes, scores = [], []
            for i, held in enumerate(recordings):
                predicted = recogniser.fit(recordings[:i] + recordings[i + 1 :]).predict(held)
                outcomes.append(Outcome(str(i), str(i), held, predicted, recogniser.examine(held)))
                time = clock(held)
                codes = true_codes(held, time, labels), predicted.codes(time, labels)
                scores.append(score(time, *codes, tolerance))
            for key in ("accuracy", "boundary_f1"):
                mean = float(np.mean([trial[key] for trial in scores]))
                show(f"bic-ann, {name}, features '{choice}': {key} (%)", mean)
            tables = recogniser.tables(outcomes, tolerance)
            print(f"  {tables['boundaries'][-1]}\n  {tables['identification'][-1]}")


def speed():
    import ruptures
    from skchange.detectors import PELT
    from skchange.interval_scorers import MultivariateGaussianCost

    warnings.filterwarnings("ignore", "New behaviour")
    rng, penalty, shortest = np.random.default_rng(0), 78 * np.log(2000), 22
    for count in (4, 10):
        parts = [rng.normal(size=(2000 // count, 11)) for _ in range(count)]
        rows = np.vstack([p @ rng.normal(size=(11, 11)) + rng.normal(size=11) for p in parts])
        runs = {
            "ours": partial(change_points, rows, penalty, min_size=shortest),
            "skchange": partial(
                PELT(MultivariateGaussianCost(), penalty, min_segment_length=shortest).fit_predict,
                rows,
            ),
            "ruptures": partial(
                ruptures.Pelt("normal", min_size=shortest, jump=1).fit_predict, rows, penalty
            ),
        }
        start = perf_counter()
        expected = runs["ruptures"]()[:-1]
        peers = {"ruptures": perf_counter() - start, "skchange": best_of(runs["skchange"], 2)}
        same, seconds = runs["ours"]() == expected, best_of(runs["ours"], 10)
        show(f"2,000 × 11 in {count} segments: the boundaries of ruptures", same, "True")
        show("  exact search (ms)", 1000 * seconds)
        for name, peer in peers.items():
            show(f"  times as fast as {name}", peer / seconds, "≥ 20")


def write_drilling(path, length, action):
    (recording,) = drilling(action, 1, math.ceil(length / (2.25 * action)))
    write_motion(path, {"drill": recording.streams["drill"].take(np.s_[: length * 50])})


def scaling():
    """A child's peak memory includes its parent's, so this process stays small until the end."""
    cases = {"20 s actions": (20, 20), "a few long actions": (320, 3200)}
    paths = {name: [scratch() / "drill.csv" for _ in range(2)] for name in cases}
    for name, actions in cases.items():
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_drilling, paths[name], (720, 7200), actions))
        command("segment", paths[name][0])  # compiles, if need be
        (short, _), (long, memory) = (command("segment", path) for path in paths[name])
        show(f"two hours at 50 Hz, {name}: the command (s)", long)
        show("  over the time of twelve minutes", long / short, "≤ 12")
        show("  peak memory (MB)", memory, "< 1000")
    for name in cases:
        short, long = (best_of(partial(segment, surgeme.read(path))) for path in paths[name])
        show(f"two hours at 50 Hz, {name}: once read (s)", long)
        show("  over the time of twelve minutes", long / short, "≤ 12")


def main(names=()):
    for part in (scaling, speed, accuracy, paper):
        if not names or part.__name__ in names:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
