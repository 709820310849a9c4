"""Reading devices' logs and long tables against pandas, and how well the set-up steps do."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
from harness import best_of, command, data_folder, jigsaws, scratch, show

import surgeme
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.io.formats import read_recording
from surgeme.signals.poses import at_tip, relative_to
from surgeme.signals.sync import NoMatch, by_correlation, by_taps
from surgeme.simulate.drilling import TIP, simulate_drilling
from surgeme.simulate.drilling_files import write_ndi, write_netft

TRIALS = 40


def reading():
    """pandas only parses the columns that matter; Surgeme also sees to gaps, units and clocks."""
    folder, rng = scratch(), np.random.default_rng(0)
    trial = simulate_drilling(seconds=200, force_rate=1000, dropouts=30)
    write_ndi(folder / "ndi", list(trial.tracker.streams.values()))
    write_netft(folder / "ati", trial.sensor.streams["force"])
    parts = pd.MultiIndex.from_product(
        [["net"], [f"part{i}" for i in range(8)], ["x", "y", "likelihood"]],
        names=["scorer", "bodyparts", "coords"],
    )
    pd.DataFrame(rng.random((20_000, 24)), columns=parts).to_csv(folder / "dlc")
    poses = [2, *range(4, 12), 15, *range(17, 25)]
    for title, name, source, options in (
        ("NDI Track, 10 minutes", "ndi", Source(), {"sep": "\t", "usecols": poses}),
        ("Net F/T, 10 minutes", "ati", Source(), {"skiprows": 6, "usecols": [0, 1, *range(3, 9)]}),
        ("DeepLabCut, 20,000 frames", "dlc", Source(rate=30), {"skiprows": 2}),
    ):
        path = folder / name
        ours = best_of(lambda path=path, source=source: read_recording(path, source))
        peer = best_of(lambda path=path, options=options: pd.read_csv(path, **options))
        show(f"{title}: MB/s", path.stat().st_size / 1e6 / ours)
        show(f"{title}: times as fast as pandas.read_csv", peer / ours, ">= 2")


def long_tables():
    """An hour at 1 kHz, as plain tables."""
    rng, path = np.random.default_rng(0), scratch() / "hour.csv"
    time = np.arange(3_600_000)[:, None] / 1000
    noise = rng.normal(size=(len(time), 6))
    values = np.c_[time, 50 * np.sin(time * [1, 1.3, 0.7]) + noise[:, :3] / 10, noise[:, 3:]]
    form = ("%.3f" + ",%.4f" * 6 + "\n") * 100_000
    rows = "".join(form % tuple(part.ravel().tolist()) for part in np.split(values, 36))
    header, continental = "time,x,y,z,fx,fy,fz", str.maketrans(",.", ";,")
    for title, text, options in (
        ("commas", lambda: f"{header}\n{rows}", {}),
        (
            "decimal commas",
            lambda: f"{header}\n{rows}".translate(continental),
            {"sep": ";", "decimal": ","},
        ),
        ("a text column", lambda: f"{header},note\n" + rows.replace("\n", ",drill on\n"), {}),
    ):
        path.write_text(text())
        ours = best_of(lambda: surgeme.read(path))
        peer = best_of(lambda options=options: pd.read_csv(path, **options))
        show(f"An hour at 1 kHz, {title}: times as fast as pandas.read_csv", peer / ours, ">= 2")
    seconds, peak = command("metrics", path)
    show("  surgeme metrics on the last (s)", seconds)
    show("  its peak memory ÷ the file's size", peak * 2**20 / path.stat().st_size)


def known_answers():
    folder = data_folder() / "devices"
    found = surgeme.calibrate(folder / "pivot")
    show("Pivot: tip", np.round(found["tip"], 3).tolist(), "[-14.473, 394.634, -7.407]")
    show("Pivot: RMS (mm)", found["rms"], "3.050")
    perk = surgeme.measure(next((folder / "perk-tutor").glob("*.xml")), smoothing="none")
    probe = perk[perk["tool"] == "ProbeToRAS"].set_index("metric")["value"]
    show("Perk Tutor: duration (s)", f"{probe['duration']:.3f}", "47.831")
    show("Perk Tutor: path (mm)", f"{probe['path_length']:.2f}", "1271.15")
    header, *rows = (folder / "ndi/OT_19_09_Circle100.tsv").read_text().splitlines(True)
    (cut := scratch() / "cut.tsv").write_text("".join([header, *rows[20:]]))
    shift = surgeme.sync(folder / "ndi/EM_19_09_Circle100.tsv", cut)["shift"]
    show("Polaris less its first second, against Aurora: shift (s)", shift, "1.03 ± 0.05")


def outcome(method, first, second, true, tolerance):
    """`true` holds the second stream's times on the first's clock; None if they are unrelated."""
    try:
        found = method([first], [second])
    except NoMatch:
        return "refused", 0.0
    error = np.inf if true is None else np.abs(found.moved(second.time) - true).max()
    return "right" if error <= tolerance else "wrong", error


def tally(title, outcomes, target=""):
    counts = Counter(kind for kind, _ in outcomes)
    show(title, ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items())), target)
    if errors := [error for kind, error in outcomes if kind == "right"]:
        show("  largest error when right (ms)", 1e3 * max(errors))


def taps():
    tips, markers, forces, truths = [], [], [], []
    for seed in range(1000, 1000 + TRIALS):
        trial = simulate_drilling(seed, seconds=12, skill=seed % 5 / 4)
        marker, reference = trial.tracker.streams.values()
        markers.append(marker)
        tips.append(at_tip(relative_to(marker, reference), TIP))
        forces.append(trial.sensor.streams["force"])
        truths.append(trial.offset + (1 + trial.drift) * forces[-1].time)
    untapped = [tip.take((tip.time > 6) & (tip.time < tip.time[-1] - 6)) for tip in tips]
    unrelated = [None] * TRIALS
    for title, columns, target in (
        ("at the tip", (tips, forces, truths), "within a sample, 16.7 ms"),
        ("at the marker", (markers, forces, truths), ""),
        ("missing from the poses", (untapped, forces, unrelated), "refused"),
        ("of another trial", (tips, forces[1:] + forces[:1], unrelated), "refused"),
    ):
        found = [outcome(by_taps, *case, 1 / 60) for case in zip(*columns, strict=True)]
        tally(f"Simulated taps {title}", found, target)


def correlation():
    """Twenty seconds of a real robot's hand controller, against the instrument that follows it."""

    def window(stream, start):
        return Stream(stream.time[:600], {"position": stream.channels["position"][start:][:600]})

    study = surgeme.load_study(jigsaws("Knot_Tying"))
    trials = [read_recording(trial.files["motion"]).streams for trial in study.trials]
    same, strangers = [], []
    for own, other in pairwise(trials):
        hand, tool = window(own["master_right"], 0), window(own["right"], 60)
        same.append(outcome(by_correlation, hand, tool, tool.time + 2, 0.1))
        strangers.append(outcome(by_correlation, hand, window(other["right"], 60), None, 0))
    tally("Correlation, controller against instrument", same, "within 0.1 s")
    tally("Correlation with another trial", strangers, "refused")


def main():
    reading()
    long_tables()
    known_answers()
    taps()
    correlation()


if __name__ == "__main__":
    main()
