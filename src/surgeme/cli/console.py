"""What commands print. Results go to standard output; notes and progress to standard error."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from surgeme.core.types import Progress

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY = 5.0  # seconds between progress lines, where there is no terminal


def printable(text: str) -> str:
    """A name from a file must not steer the terminal, nor fail in its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", text).encode(encoding, "replace").decode(encoding)


def say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def remark(*lines: str) -> None:
    """Notes and warnings, which stay out of the way of JSON."""
    for line in lines:
        typer.echo(printable(line), err=True)


def show_json(value: Any) -> None:
    from surgeme.io.export import to_json

    typer.echo(to_json(value))


def show_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers to the right with four figures or more, and a dash for what is missing."""
    rows = [list(row) for row in rows]
    columns = []
    for i, title in enumerate(header):
        cells = [title, *(_text(row[i]) for row in rows)]
        width = max(map(len, cells))
        numeric = any(isinstance(row[i], int | float) for row in rows)
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    say("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:.1f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def exit_if_failed(failed: Mapping[str, str]) -> None:
    """Name the trials that were left out, and end with status 3."""
    if failed:
        remark(*(f"Left out {trial}: {reason}" for trial, reason in failed.items()))
        raise typer.Exit(3)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        with _logger() as log:
            yield log
        return
    from rich import progress as parts
    from rich.console import Console

    columns = (
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(),
        parts.TaskProgressColumn(),
        parts.TimeElapsedColumn(),
    )
    with parts.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        shown = {"Starting": bar.add_task("Starting", total=None)}

        def update(task: str, done: int, total: int | None) -> None:
            if task not in shown:
                bar.remove_task(shown.popitem()[1])
                shown[task] = bar.add_task(printable(task), total=total)
            bar.update(shown[task], completed=done, total=total)

        yield update


@contextmanager
def _logger() -> Iterator[Progress]:
    """Prints by the clock, since work that is being compiled reports nothing."""
    line, ended = "Starting. The first run after installing takes longer, to compile.", Event()

    def log(task: str, done: int, total: int | None) -> None:
        nonlocal line
        line = f"{task}: {done} of {total}" if total else task

    def tick() -> None:
        shown = ""
        while not ended.wait(_LOG_EVERY):
            if line != shown:
                remark(shown := line)

    (clock := Thread(target=tick, daemon=True)).start()
    try:
        yield log
    finally:
        ended.set()
        clock.join()
