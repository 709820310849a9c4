"""Ending between two messages, and not in the middle of one."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread


@contextmanager
def stopped_by_signals(stop: Event) -> Iterator[None]:
    """Within the block, Ctrl-C and SIGTERM set `stop`. Only the main thread is sent them."""
    names = ("SIGINT", "SIGTERM", "SIGBREAK") if current_thread() is main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
