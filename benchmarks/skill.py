"""The skill model on JIGSAWS with surgeons held out, its guards, and feedback on planted faults."""

from dataclasses import replace

import numpy as np
from harness import best_of, command, jigsaws, scratch, show

import surgeme
from surgeme.api.skill import feedback_sheet, score, train_skill
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.recogniser import make_recogniser
from surgeme.pipeline.skill import make_folds
from surgeme.pipeline.skill_cohort import load_cohort
from surgeme.simulate.suturing import FAULTS, Fault, simulate_suturing
from surgeme.simulate.suturing_study import write_study
from surgeme.skill.model.attempt import Observer
from surgeme.skill.model.domains import IN_PARTS
from surgeme.skill.model.evaluation import evaluate, table_of
from surgeme.skill.model.group_validation import expert_against_novice, grouped
from surgeme.skill.model.guard import Guard
from surgeme.skill.model.inputs import Fold
from surgeme.skill.model.rating_validation import validate_ratings

TARGETS = {"Knot_Tying": 0.75, "Suturing": 0.45}
SHUFFLES, TRAINEES = 100, 100


def validation(task, cohort, views):
    settings = cohort.study.settings
    figures = evaluate(views, settings, ["gesture"])
    rating, group = figures["rating"], figures["group"]
    show(f"{task}: pooled Spearman", rating["spearman"], f"≥ {TARGETS[task]}")
    for key in ("spearman_interval", "spearman_chance_interval"):
        show(f"  {key}", "{:.2f} to {:.2f}".format(*rating[key]))
    for key in ("spearman_chance", "p", "spearman_folds", "spearman_duration", "spearman_mean"):
        show(f"  {key}", rating[key])
    for key in ("mae", "mae_duration", "mae_mean", "status"):
        show(f"  {key}", rating[key])
    show("  ratings inside their 90% interval (%)", rating["coverage"], "≥ 85")
    show("  interval width", rating["interval_width"], f"mean: {rating['interval_width_mean']:.3g}")
    for key in (
        "accuracy",
        "accuracy_chance",
        "confidence",
        "brier",
        "brier_chance",
        "p",
        "status",
    ):
        show(f"  groups: {key}", group[key])
    attempts = views[0].attempts
    design, rows = grouped(attempts, settings.analysis)
    table = table_of(attempts, settings, ()).rows(rows)
    for row in expert_against_novice(table, design, settings.analysis)["results"]:
        name = "  expert against novice, {model}, {split} (%)".format(**row)
        show(name, row["accuracy"], "paper: 97.02, on other data")


def declining(cohort, views):
    """Each surgeon gets another's ratings, in order: not the shuffle that the model uses."""
    settings, rng = cohort.study.settings, np.random.default_rng(0)
    folds = [Fold(v.name, table_of(v.attempts, settings, ["gesture"]), v.held) for v in views]
    surgeons, y = folds[0].table.surgeons, np.array([trial.rating for trial in cohort.trials])
    ratings = np.empty((SHUFFLES, len(y)))
    for shuffled in ratings:
        for taker, giver in enumerate(rng.permutation(surgeons.max() + 1)):
            shuffled[surgeons == taker] = np.resize(y[surgeons == giver], (surgeons == taker).sum())
    declined = [
        figures["status"] == "declined"
        for batch in np.split(ratings, 10)
        for figures in validate_ratings(
            folds, batch, [(6, 30)] * len(batch), [199] * len(batch), settings.analysis
        )
    ]
    show("  declined, of ratings shuffled between surgeons (%)", 100 * np.mean(declined), "≈ 95")


def changed_streams(recording, change):
    return replace(recording, streams={n: change(s) for n, s in recording.streams.items()})


def guards(cohort, views, other):
    """Each surgeon's trials, whole and spoiled, before a guard that has not seen that surgeon."""
    cases = {
        "whole trials": lambda s: s,
        "cut at 70%": lambda s: s.take(slice(int(0.7 * len(s)))),
        "cut at 50%": lambda s: s.take(slice(len(s) // 2)),
        "cm read as mm": lambda s: s.with_channel("position", s.channels["position"] / 10),
    }
    unseen = [next(v.attempts[i] for v in views if v.held[i]) for i in range(len(cohort.trials))]
    flagged = {}
    for name, _, held in views:
        known = [o.recording for o in cohort.observers if o.trial.surgeon != name]
        recogniser = make_recogniser(GestureSettings(effort="quick")).fit(known)
        guard = Guard.fit([a for a, out in zip(unseen, held, strict=True) if not out], True)
        trials = [
            ("the other task", o.recording) for o in other.observers if o.trial.surgeon == name
        ]
        for observer in (o for o in cohort.observers if o.trial.surgeon == name):
            trials += [(case, changed_streams(observer.recording, f)) for case, f in cases.items()]
        for case, recording in trials:
            attempt = Observer(cohort.trials[0], recording).attempt(
                IN_PARTS, recogniser.predict(recording)
            )
            flagged.setdefault(case, []).append(bool(guard.flags(attempt, {})))
    for case, flags in flagged.items():
        show(f"  flagged: {case}", f"{sum(flags)} of {len(flags)}")


def planted_faults(seed=2):
    """New simulated trainees of any skill, with recognised gestures."""
    model = train_skill(write_study(scratch(), seed), jobs=1)
    rng = np.random.default_rng(seed)
    for kind in FAULTS:
        first = []
        for number in range(TRAINEES):
            fault = Fault(kind, str(rng.choice(["G2", "G3", "G4", "G6"])))
            trial = simulate_suturing(
                number, skill=rng.uniform(0.1, 0.95), surgeon=number, force=True, fault=fault
            )
            advice = score(replace(trial.recording, segments={}), model).feedback[:1]
            wanted = {"hesitation": ("time", fault.gesture)}.get(kind, (kind,))
            first.append(any((a.theme, a.stage)[: len(wanted)] == wanted for a in advice))
        show(f"Planted {kind} comes first (%)", 100 * np.mean(first), "≥ 90")


def speed(cohort):
    path = scratch() / "skill.model"
    train_skill(cohort.study, path)
    observer = sorted(cohort.observers, key=lambda o: o.recording.span[1])[len(cohort.trials) // 2]
    file, length = observer.trial.files["motion"], observer.recording.span[1]
    seconds = best_of(lambda: feedback_sheet(score(file, path)), 5)
    show(
        "Scoring a median trial with its sheet, warm (% of its length)",
        100 * seconds / length,
        "< 1",
    )
    seconds = min(command("score", file, "--model", path, "--json")[0] for _ in range(3))
    show("  the whole command, start-up included (%)", 100 * seconds / length)


def main():
    cohorts = {task: load_cohort(surgeme.load_study(jigsaws(task))) for task in TARGETS}
    for (task, cohort), other in zip(cohorts.items(), reversed(cohorts.values()), strict=True):
        views = make_folds(cohort, "surgeon").views
        validation(task, cohort, views)
        declining(cohort, views)
        guards(cohort, views, other)
    planted_faults()
    speed(cohorts["Knot_Tying"])


if __name__ == "__main__":
    main()
