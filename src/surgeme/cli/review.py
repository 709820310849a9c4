"""`surgeme review` and `surgeme corrections`."""

from pathlib import Path
from typing import Annotated

import typer

from surgeme.cli.console import say, show_json, show_table
from surgeme.cli.options import Jobs, Json, StudyFolder

app = typer.Typer()


@app.command()
def review(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A study, or a folder of recordings.")
    ],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; else a free one.")
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the report goes; else STUDY/surgeme-results."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the address in your browser.")] = True,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Review, correct, label and rate trials in the browser.

    The app runs on this computer alone. Every edit is saved at once, in STUDY/surgeme-corrections,
    and every command that reads the study uses it.

    Example: surgeme review my-study
    """
    from surgeme.review import serve

    def announce(url: str) -> None:
        if json:
            show_json({"url": url})
        else:
            say(f"Open {url}", "Keep this window open while you work. Ctrl+C stops the app.")

    serve(study, port=port, out=out, jobs=jobs, browser=browser, announce=announce)


@app.command()
def corrections(study: StudyFolder, json: Json = False) -> None:
    """List what was entered or corrected by hand.

    Labels, stages, tips, shapes and lumens are ordinary files, which commands that take one FILE
    accept too.

    Example: surgeme corrections my-study
    """
    from surgeme.api.review import correction_rows

    rows = correction_rows(study)
    if json:
        show_json(rows)
    elif rows:
        cells = ((r["trial"], r["key"], str(r["file"] or r["value"])) for r in rows)
        show_table(("trial", "key", "value"), cells)
    else:
        say("Nothing in this study was corrected by hand.")
