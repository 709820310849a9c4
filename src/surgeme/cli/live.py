"""`surgeme live` and `surgeme replay`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from surgeme.cli import options as o
from surgeme.cli.console import progress_bar, remark, say, show_table
from surgeme.core.errors import InputError

app = typer.Typer()


@app.command()
def live(
    connect: Annotated[str, Option(metavar="HOST:PORT", help="The OpenIGTLink server.")],
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="A gesture model, trained --causal.")
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Write the trial to a new file in this folder.")
    ] = None,
    settings: o.SettingsFile = None,
    smoothing: o.Smoothing = None,
    force_threshold: Annotated[
        float | None, Option(metavar="N", help="Raise an alert above this many newtons.")
    ] = None,
    force_unit: Annotated[
        str | None, Option(metavar="UNIT", help="For a sensor that states none: N, mN, lbf...")
    ] = None,
    torque_unit: Annotated[
        str | None, Option(metavar="UNIT", help="The same for torque: Nm, Nmm...")
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="DEVICE=TOOL", help="Give a device another name.")
    ] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="End this long after connecting.")
    ] = None,
    wait: Annotated[
        float, Option(metavar="SECONDS", help="End after this long with no connection.")
    ] = 30,
    json: Annotated[bool, Option("--json", help="Print only JSON, an event on each line.")] = False,
) -> None:
    """Follow a trial as it happens, over OpenIGTLink.

    Shows running metrics, the current gesture and force alerts. Ctrl-C ends it with the closing
    figures, which are those of `surgeme metrics` on the recording.

    Example: surgeme live --connect localhost:18944 --record trials --force-threshold 5
    """
    from threading import Event

    from surgeme.api.inputs import as_settings
    from surgeme.cli.live_view import display, show_line
    from surgeme.live import follow

    pairs = [text.partition("=")[::2] for text in rename or ()]
    if not all(old and new for old, new in pairs):
        raise InputError("Write --rename as DEVICE=TOOL, as in --rename StylusToTracker=right.")
    units = {"force.units.force": force_unit, "force.units.torque": torque_unit}
    own = as_settings(settings, smoothing=smoothing, force_threshold=force_threshold, **units)
    stop = Event()
    with display(json, own.label_names, stop) as show:
        session = follow(
            connect, model=model, record=record, settings=own, rename=dict(pairs),
            duration=duration, wait=wait, on_event=show, stop=stop,
        )  # fmt: skip
    if json:
        fields = {key: v for key, v in vars(session).items() if key not in ("rows", "gestures")}
        return show_line({"event": "end", **fields, "metrics": session.rows})
    header = ["tool", "metric", "value", "unit", "valid", "reason"]
    if any(row.kind != "all" for row in session.rows):
        header[1:1] = ["stage"]
    rows = (row._replace(reason=row.reason or "") for row in session.rows)
    show_table(header, ([getattr(row, key) for key in header] for row in rows))
    return remark(
        *session.notes,
        f"{session.messages:,} messages were used, and {session.left_out:,} left out.",
        *(f"Wrote {path}" for path in (session.recording, session.labels) if path),
    )


@app.command()
def replay(
    file: o.File,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes a free one.")
    ] = 18944,
    speed: Annotated[
        float, Option(metavar="TIMES", help="Play this much faster; inf for no waiting.")
    ] = 1,
    keep_open: Annotated[
        bool, Option("--keep-open", help="Play again for each new client, until Ctrl-C.")
    ] = False,
    settings: o.SettingsFile = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    json: o.Json = False,
) -> None:
    """Serve a recording over OpenIGTLink, as a tracker would.

    It listens on this computer alone, plays once a client connects, and then ends. So does
    `surgeme live`.

    Example: surgeme replay trial1.csv --port 18944
    """
    from surgeme import live as library
    from surgeme.cli.live_view import show_line

    def announce(address: str) -> None:
        if json:
            show_line({"address": address})
        else:
            say(f"Waiting for a client. Run: surgeme live --connect {address}")

    with progress_bar() as progress:
        sent = library.replay(
            file, port, speed=speed, keep_open=keep_open, settings=settings, on_ready=announce,
            progress=progress, format=format, rate=rate, force=force, master=master,
            stages=stages, lumen=lumen,
        )  # fmt: skip
    remark(f"Sent {sent:,} samples.")
