"""The commands on a whole study: demo, init and analyze."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from surgeme.cli import options as o
from surgeme.cli.console import exit_if_failed, progress_bar, remark, say, show_json

if TYPE_CHECKING:
    from surgeme.pipeline.results import Results

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to work; else surgeme-demo/KIND.")
    ] = None,
    kind: Annotated[str, typer.Option(help="guidewire, suturing or drilling.")] = "guidewire",
    seed: Annotated[int, typer.Option(min=0, help="The seed of the simulation.")] = 0,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Simulate a study, analyse it and name the report.

    Example: surgeme demo --kind suturing --out demo
    """
    from surgeme.api import studies

    with progress_bar() as progress:
        results = studies.demo(out, kind=kind, seed=seed, jobs=jobs, progress=progress)
    if not json:
        say(f"Simulated study: {results.study.folder}")
    _conclude(results, json)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of recordings.")],
    json: o.Json = False,
) -> None:
    """Draft trials.csv and study.toml from the files in a folder.

    Example: surgeme init recordings
    """
    from surgeme.api import studies

    notes = studies.init(folder)
    if json:
        show_json({"notes": notes})
    else:
        say(*notes)


@app.command()
def analyze(
    study: o.StudyFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    settings: o.SettingsFile = None,
    smoothing: o.Smoothing = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
) -> None:
    """Measure and compare a study's trials, and write the report.

    A second run into the same folder redoes only what has changed.

    Example: surgeme analyze Suturing --out report
    """
    from surgeme.api import studies

    with progress_bar() as progress:
        results = studies.analyze(
            study, out, settings=settings, smoothing=smoothing, jobs=jobs, scheduler=scheduler,
            progress=progress,
        )  # fmt: skip
    _conclude(results, json)


def _conclude(results: Results, json: bool) -> None:
    counts = {"trials": len(results.trials), "measured": len(results.measured)}
    if json:
        details = {"failed": results.failed, "cutoff": results.cutoff, "notes": results.notes}
        show_json({"report": results.report, "study": results.study.folder, **counts, **details})
    else:
        say("Measured {measured} of {trials} trials.".format(**counts), f"Report: {results.report}")
    remark(*results.notes)
    exit_if_failed(results.failed)
