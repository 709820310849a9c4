"""Gesture recognition on JIGSAWS and the peeling study, and its speed.

With no argument: speed, the quick recogniser, lda-bayes and peeling, in about two minutes. The
full recogniser takes a few minutes for each of: suturing, original, knot-tying, causal.
"""

import csv
import sys
from dataclasses import replace

import numpy as np
from harness import best_of, command, data_folder, jigsaws, scratch, show

import surgeme
from surgeme.api.gestures import evaluate_gestures, load_recogniser, train_gestures
from surgeme.core.segments import Segments
from surgeme.gestures.labels import to_segments
from surgeme.io.export import write_labels
from surgeme.io.jigsaws import GESTURES, RATE
from surgeme.io.labels import read_labels


def corrected_suturing():
    """With the corrections of van Amsterdam et al. (2020)."""
    study, folder, labels = surgeme.load_study(jigsaws("Suturing")), scratch(), list(GESTURES)
    with (data_folder() / "jigsaws" / "suturing-label-corrections.csv").open() as file:
        corrections = list(csv.DictReader(file))
    trials = []
    for trial in study.trials:
        given = read_labels(trial.files["labels"])
        edges = np.arange(round(given[-1].end * RATE) + 1) / RATE
        codes = given.codes(edges[:-1], labels)
        for row in corrections:
            if row["trial"] == trial.name:
                frames = slice(int(row["first_frame"]) - 1, int(row["last_frame"]))
                codes[frames] = labels.index(row["label"])
        segments = to_segments(edges, codes, codes, labels)
        path = folder / f"{trial.name}.csv"
        write_labels(path, Segments(segment._replace(confidence=None) for segment in segments))
        trials.append(replace(trial, files={**trial.files, "labels": path}))
    return replace(study, trials=tuple(trials))


def scores(name, study, target="", **options):
    result = evaluate_gestures(study, **options)
    keys = ("accuracy", "edit", "f1_10", "f1_25", "f1_50", "boundary_f1")
    show(name, " / ".join(f"{result.scores[key]:.1f}" for key in keys), target)
    show("  boundary error (s)", result.scores["boundary_error"])
    show("  accuracy by fold", " ".join(f"{row['accuracy']:.0f}" for row in result.rows["folds"]))


def paper_protocol():
    result = evaluate_gestures(corrected_suturing(), paper=True, merge="11234455")
    for row in result.rows["recognition_rates"]:
        rates = f"{row['w0']:.1f} / {row['w7']:.1f}"
        show(f"lda-bayes, two held out, w = 0 / 7: {row['surgeons']}", rates, "paper: 88.5 / 92.2")


def speed():
    folder, model = jigsaws("Suturing"), scratch() / "suturing.model"
    file = folder / "kinematics" / "AllGestures" / "Suturing_B002.txt"
    recording, causal = surgeme.read(file), train_gestures(folder, causal=True).recogniser
    seconds, peak = command("gestures", "train", folder, "--out", model)
    show("surgeme gestures train, Suturing (s)", seconds, "at most 60")
    show("  peak memory (MB)", peak)
    show("surgeme gestures predict (s)", command("gestures", "predict", file, "--model", model)[0])
    recogniser, length = load_recogniser(model), recording.extent[1]
    seconds = best_of(lambda: recogniser.predict(recording))
    show("predicting a trial, warm (% of its length)", 100 * seconds / length, "under 0.1")
    samples = [
        (time, {n: {c: v[i] for c, v in s.channels.items()} for n, s in recording.tools.items()})
        for i, time in enumerate(recording.streams["left"].time)
    ]

    def follow():
        stream = causal.stream()
        for time, sample in samples:
            stream.push(time, sample)

    show("causal, sample by sample (% of real time)", 100 * best_of(follow) / length, "under 1")


def quick():
    scores("Suturing, corrected labels, quick", corrected_suturing(), effort="quick")
    scores("Knot Tying, quick", jigsaws("Knot_Tying"), effort="quick")


def lda_bayes():
    scores("Suturing, corrected labels, lda-bayes", corrected_suturing(), method="lda-bayes")
    scores("Knot Tying, lda-bayes", jigsaws("Knot_Tying"), method="lda-bayes")
    paper_protocol()


def peeling():
    study = data_folder() / "pose-force" / "peeling"
    scores("peeling", study, "accuracy 80, boundary F1 90")


PARTS = {
    "speed": speed,
    "quick": quick,
    "lda-bayes": lda_bayes,
    "peeling": peeling,
    "suturing": lambda: scores("Suturing, corrected labels", corrected_suturing(), "88 / 92 / 95"),
    "original": lambda: scores("Suturing, original labels", jigsaws("Suturing")),
    "knot-tying": lambda: scores("Knot Tying", jigsaws("Knot_Tying"), "86 / 91 / 93"),
    "causal": lambda: scores("Suturing, causal", corrected_suturing(), "83", causal=True),
}


def main(parts=("speed", "quick", "lda-bayes", "peeling")):
    print("Scores are accuracy / edit / F1@10 / F1@25 / F1@50 / boundary F1.")
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else main()
