"""The commands that train, use and evaluate a gesture recogniser."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from surgeme.cli import options as o
from surgeme.cli.console import exit_if_failed, progress_bar, remark, say, show_json, show_table

if TYPE_CHECKING:
    from surgeme.api.gestures import Evaluated

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(
    group,
    name="gestures",
    help="Train, use and evaluate a gesture recogniser.\n\n"
    "Example: surgeme gestures train Suturing --out suturing.model",
)

Method = Annotated[str | None, Option(metavar="NAME", help="default, lda-bayes or bic-ann.")]
Causal = Annotated[bool, Option("--causal", help="Use no future sample, as live use needs.")]
Effort = Annotated[
    str | None, Option(metavar="quick|full", help="quick trains in a second, less accurately.")
]
Channels = Annotated[
    str | None, Option(metavar="A,B,...", help="The channels to use, as force or left.position.")
]
Merge = Annotated[
    str | None, Option(metavar="CLASSES", help="A class for each of gestures 1, 2...: 11234455.")
]
Surgeons = Annotated[str | None, Option(metavar="A,B,...", help="Use only these surgeons.")]
Seed = Annotated[int | None, Option(metavar="N", help="The seed of training.")]
Neighbours = Annotated[int | None, Option(metavar="M", help="lda-bayes: samples on each side.")]
Step = Annotated[int | None, Option(metavar="S", help="lda-bayes: the step between them.")]
Dimensions = Annotated[int | None, Option(metavar="D", help="lda-bayes: dimensions to keep.")]
Split = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="What to hold out: surgeon (the default), specimen, repetition, trial; or two "
        "trials, within one surgeon (pairs) or among all (combined).",
    ),
]
Tolerance = Annotated[
    float | None, Option(metavar="SECONDS", help="How near a boundary must be; else 0.5.")
]
Margin = Annotated[
    int | None, Option(metavar="W", help="Tenths of a second unscored around each transition.")
]
Grid = Annotated[bool, Option("--grid", help="lda-bayes: try each m, s, d and w.")]
Paper = Annotated[bool, Option("--paper", help="lda-bayes: the protocol of Lin et al.")]

_SHOWN_ROWS = 40


@group.command()
def train(
    study: o.StudyFolder,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    method: Method = None,
    causal: Causal = False,
    effort: Effort = None,
    channels: Channels = None,
    merge: Merge = None,
    surgeons: Surgeons = None,
    seed: Seed = None,
    neighbours: Neighbours = None,
    step: Step = None,
    dimensions: Dimensions = None,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
) -> None:
    """Train a recogniser on a study's labelled trials.

    Example: surgeme gestures train Suturing --out suturing.model
    """
    from surgeme.api.gestures import train_gestures
    from surgeme.core.words import counted, listed

    with progress_bar() as progress:
        trained = train_gestures(
            study, out, method=method, causal=causal or None, effort=effort, merge=merge,
            channels=o.names(channels) or None, surgeons=o.names(surgeons), seed=seed,
            neighbours=neighbours, step=step, dimensions=dimensions, settings=settings, jobs=jobs,
            scheduler=scheduler, progress=progress,
        )  # fmt: skip
    recogniser = trained.recogniser
    read = [str(source) for source in recogniser.inputs]
    if json:
        facts = {key: value for key, value in vars(trained).items() if key != "recogniser"}
        show_json({"model": out, "method": recogniser.method, "channels": read, **facts})
    else:
        gestures, trials = listed(trained.gestures, 20), counted(len(trained.trials), "trial")
        say(f"Learned {gestures} from {trials}.")
        say(*[f"It reads {listed(read, 20)}."] * bool(read), f"Model: {out}")
    remark(*trained.notes)
    exit_if_failed(trained.failed)


@group.command()
def predict(
    file: o.File,
    model: Annotated[Path, Option("--model", metavar="MODEL", help="From `gestures train`.")],
    out: Annotated[Path | None, Option(metavar="CSV", help="The labels file to write.")] = None,
    settings: o.SettingsFile = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    json: o.Json = False,
) -> None:
    """Label the gestures of a whole recording.

    Example: surgeme gestures predict trial.csv --model suturing.model --out labels.csv
    """
    from surgeme.api.gestures import predict_gestures
    from surgeme.core.words import counted

    with progress_bar() as progress:
        found = predict_gestures(
            file, model, out, settings=settings, format=format, rate=rate, force=force,
            master=master, stages=stages, lumen=lumen, progress=progress,
        )  # fmt: skip
    if json:
        show_json({"segments": found.segments, "notes": found.notes})
    elif out is None:
        rows = ((f"{s.start:9.2f}", f"{s.end:9.2f}", *s[2:]) for s in found.segments)
        show_table(("start (s)", "  end (s)", "label", "confidence"), rows)
    else:
        say(f"{counted(len(found.segments), 'segment')}: {out}")
    remark(*found.notes)


@group.command()
def evaluate(
    study: o.StudyFolder,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page and tables.")] = None,
    method: Method = None,
    split: Split = None,
    causal: Causal = False,
    effort: Effort = None,
    channels: Channels = None,
    merge: Merge = None,
    surgeons: Surgeons = None,
    tolerance: Tolerance = None,
    margin: Margin = None,
    seed: Seed = None,
    neighbours: Neighbours = None,
    step: Step = None,
    dimensions: Dimensions = None,
    grid: Grid = False,
    paper: Paper = False,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
) -> None:
    """Score a recogniser on trials that it was not trained on.

    Example: surgeme gestures evaluate Suturing --out evaluation
    """
    from surgeme.api.gestures import evaluate_gestures

    with progress_bar() as progress:
        result = evaluate_gestures(
            study, out, method=method, split=split, causal=causal or None, effort=effort,
            channels=o.names(channels) or None, merge=merge, surgeons=o.names(surgeons),
            tolerance=tolerance, margin=margin, seed=seed, neighbours=neighbours, step=step,
            dimensions=dimensions, grid=grid, paper=paper, settings=settings, jobs=jobs,
            scheduler=scheduler, progress=progress,
        )  # fmt: skip
    if json:
        show_json(result.summary)
    else:
        _show(result)
    remark(*result.summary["notes"])
    exit_if_failed(result.summary["failed"])


def _show(result: Evaluated) -> None:
    for name, rows in result.rows.items():
        if name == "trials" or not rows:
            continue
        if name == "grid":
            name, rows = "grid, best first", sorted(rows, key=lambda row: -(row["accuracy"] or 0))
        say(name.replace("_", " ").capitalize())
        show_table(list(rows[0]), (list(row.values()) for row in rows[:_SHOWN_ROWS]))
        more = len(rows) - _SHOWN_ROWS
        say(*[f"and {more} more: use --out or --json."] * (more > 0), "")
    say("Mean over held-out trials (in %; the error in seconds)")
    show_table(list(result.scores), [list(result.scores.values())])
    if result.page:
        say("", f"Page: {result.page}")
