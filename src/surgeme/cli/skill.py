"""The commands on skill: skill train, evaluate, progress and reliability, and score."""

from pathlib import Path
from typing import Annotated

import typer

from surgeme.cli import options as o
from surgeme.cli import skill_text as text
from surgeme.cli.console import exit_if_failed, progress_bar, remark, say, show_json

app = typer.Typer()
group = typer.Typer(
    no_args_is_help=True,
    help="Learn to rate skill; follow progress and reliability.\n\n"
    "Example: surgeme skill train Knot_Tying --out knots.model",
)
app.add_typer(group, name="skill")

Task = Annotated[str | None, typer.Option(metavar="NAME", help="Use only this task's trials.")]


@group.command()
def train(
    study: o.StudyFolder,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The file to write.")],
    task: Task = None,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
) -> None:
    """Learn a study's ratings and groups, for `surgeme score`.

    The model is validated on held-out surgeons. One that does not beat chance is saved all the
    same: it gives measurements and feedback, but no rating or group.

    Example: surgeme skill train Knot_Tying --out knots.model
    """
    from surgeme.api.skill import train_skill

    with progress_bar() as progress:
        model = train_skill(
            study, out, task=task, settings=settings, jobs=jobs, scheduler=scheduler,
            progress=progress,
        )  # fmt: skip
    if json:
        show_json({"model": out, **model.validation})
    else:
        text.show_validation(model.validation)
        say(f"Model: {out}")
    text.conclude(model.validation)


@group.command()
def evaluate(
    study: o.StudyFolder,
    split: Annotated[
        str, typer.Option(help="What to hold out: surgeon, specimen, repetition, trial or 65/35.")
    ] = "surgeon",
    task: Task = None,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
) -> None:
    """Test ratings and groups on held-out surgeons.

    Example: surgeme skill evaluate Knot_Tying --json
    """
    from surgeme.api.skill import evaluate_skill

    with progress_bar() as progress:
        figures = evaluate_skill(
            study, split, task=task, settings=settings, jobs=jobs, scheduler=scheduler,
            progress=progress,
        )  # fmt: skip
    (show_json if json else text.show_validation)(figures)
    text.conclude(figures)


@group.command()
def progress(
    study: o.StudyFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a page with charts.")
    ] = None,
    surgeon: Annotated[str | None, typer.Option(metavar="NAME", help="Show one trainee.")] = None,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Show learning curves, proficiency and CUSUM per trainee.

    Example: surgeme skill progress Suturing --out progress.html
    """
    from surgeme.api import skill

    with progress_bar() as bar:
        results = skill.measured(study, settings, jobs, bar, out)
        found = skill.learning_progress(results, out, surgeon=surgeon)
    if json:
        show_json({**text.records(found._asdict()), "failed": results.failed})
    else:
        text.show_progress(found)
        say(*[f"Page: {out}"] * bool(out))
    remark(*found.notes)
    exit_if_failed(results.failed)


@group.command()
def reliability(
    study: o.StudyFolder,
    parts: Annotated[bool, typer.Option("--parts", help="Add each gesture and stage.")] = False,
    settings: o.SettingsFile = None,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Show test-retest ICCs, and how well raters agree.

    Example: surgeme skill reliability Suturing
    """
    from surgeme.api import skill

    with progress_bar() as bar:
        results = skill.measured(study, settings, jobs, bar)
        found = skill.reliability(results, parts=parts)
    if json:
        show_json({**text.records(found._asdict()), "failed": results.failed})
    else:
        text.show_reliability(found)
    exit_if_failed(results.failed)


@app.command()
def score(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="One trial: its recording or video, and force log."),
    ],
    model: Annotated[Path, typer.Option("--model", metavar="MODEL", help="From `skill train`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write the feedback sheet.")
    ] = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    labels: o.Labels = None,
    lumen: o.Lumen = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The trial's task.")] = None,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="The trial's target.")] = None,
    start: Annotated[float | None, typer.Option(metavar="S", help="When the task starts.")] = None,
    end: Annotated[float | None, typer.Option(metavar="S", help="When it ends.")] = None,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="The trainee gave up.")] = False,
    rate: o.Rate = None,
    format: o.Format = None,
    settings: o.SettingsFile = None,
    json: o.Json = False,
) -> None:
    """Rate one trial, and say what to practise.

    Where no rating can be trusted, it says why and exits with 0.

    Example: surgeme score attempt.mp4 --force attempt.csv --model arch.model --out sheet.html
    """
    from surgeme.api import skill

    with progress_bar() as progress:
        result = skill.score(
            files, model, out, settings=settings, task=task, target=target, start=start, end=end,
            unfinished=unfinished, progress=progress, force=force, master=master, stages=stages,
            labels=labels, lumen=lumen, rate=rate, format=format,
        )  # fmt: skip
    if json:
        show_json(result.summary())
    else:
        text.show_score(result)
        say(*[f"Sheet: {out}"] * bool(out))
    remark(*result.notes)
