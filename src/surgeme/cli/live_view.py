"""A live session's events, as JSON lines, a view on a terminal, or plain lines for a log."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from threading import Event as Flag
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Any

from surgeme.cli.console import printable, remark, say
from surgeme.io.export import to_json
from surgeme.live.events import Event, Listener

if TYPE_CHECKING:
    from rich.console import Group

_BACKLOG = 200  # events; beyond this, updates are passed over until the reader catches up
_REDRAW = 0.1  # seconds
_LOG_EVERY = 1.0
_COLUMNS = {
    "path_length": ("path", "{:.0f} {unit}"),
    "speed": ("speed", "{:.1f} {unit}/s"),
    "mean_speed": ("mean speed", "{:.1f} {unit}/s"),
    "force": ("force", "{:.2f} {force_unit}"),
    "max_force": ("peak", "{:.2f} {force_unit}"),
    "alerts": ("alerts", "{}"),
}
_STYLES = {"alert": "bold red", "error": "red", "disconnected": "yellow"}


def show_line(value: Any) -> None:
    print(to_json(value, indent=None), flush=True)


@contextmanager
def display(json: bool, names: Mapping[str, str], stop: Flag) -> Iterator[Listener]:
    """A listener that never blocks: a paused terminal or a full pipe must not cost a message."""
    events: SimpleQueue[Event | None] = SimpleQueue()

    def listen(event: Event) -> None:
        if event["event"] != "update" or events.qsize() < _BACKLOG:
            events.put(event)

    def show_all(show: Listener) -> None:
        try:
            for event in iter(events.get, None):
                show(event)
        except OSError:  # nobody is reading any more, as after `head`
            stop.set()

    with ExitStack() as stack:
        if json:
            show: Listener = _as_json
        else:
            show = stack.enter_context(_terminal(names)) if sys.stdout.isatty() else _log(names)
        thread = Thread(target=show_all, args=(show,), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(events.put, None)
        yield listen


def _as_json(event: Event) -> None:
    show_line(event)
    if event["event"] == "error":
        remark(f"Error: {event['text']}")


def _log(names: Mapping[str, str]) -> Listener:
    last = 0.0

    def show(event: Event) -> None:
        nonlocal last
        if "text" in event:
            (say if event["event"] == "alert" else remark)(_sentence(event))
        elif event["event"] == "update" and event["tools"] and monotonic() - last > _LOG_EVERY:
            last, parts = monotonic(), [_headline(event, names)]
            for tool, own in event["tools"].items():
                cells = (
                    f"{title} {_cell(own, k)}" for k, (title, _) in _COLUMNS.items() if k in own
                )
                parts.append(f"{tool}: {', '.join([own['status'], *cells])}")
            say(" | ".join(parts))

    return show


@contextmanager
def _terminal(names: Mapping[str, str]) -> Iterator[Listener]:
    from rich.live import Live
    from rich.text import Text

    last = 0.0

    def show(event: Event) -> None:
        nonlocal last
        if "text" in event:
            last = 0.0
            view.console.print(Text(printable(_sentence(event)), _STYLES.get(event["event"], "")))
        elif event["event"] == "update" and monotonic() - last > _REDRAW:
            last = monotonic()
            view.update(panel(event, names), refresh=True)

    with Live(auto_refresh=False, transient=True) as view:
        yield show


def panel(update: Event, names: Mapping[str, str]) -> Group:
    from rich import box
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    tools = update["tools"]
    keys = [key for key in _COLUMNS if any(key in own for own in tools.values())]
    table = Table("tool", "status", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for key in keys:
        table.add_column(_COLUMNS[key][0], justify="right", no_wrap=True)
    for tool, own in tools.items():
        alert = own.get("alert")
        style = "bold white on red" if alert else "" if own["status"] == "ok" else "yellow"
        cells = [tool, "ALERT" if alert else own["status"], *(_cell(own, key) for key in keys)]
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    link = "Connected" if update["connected"] else "Not connected"
    counts = f"{link}. {update['messages']:,} messages, {update['left_out']:,} left out."
    footer = Text(f"{counts} Ctrl-C ends.", "dim" if update["connected"] else "yellow")
    return Group(Text(), Text(printable(_headline(update, names)), "bold"), table, footer)


def _headline(update: Event, names: Mapping[str, str]) -> str:
    clock = "{}:{:02}".format(*divmod(int(max(0, update["time"])), 60))
    if (label := update.get("gesture")) is None:
        return f"{clock}  no gesture" if "gesture" in update else clock
    return f"{clock}  {names.get(label, label)} ({update['confidence']:.0%})"


def _cell(figures: Event, key: str) -> str:
    if figures.get(key) is None:
        return "-" if key in figures else ""
    return _COLUMNS[key][1].format(figures[key], **figures).replace("unknown", "?")


def _sentence(event: Event) -> str:
    return {"alert": "Alert: ", "error": "Error: "}.get(event["event"], "") + str(event["text"])
