"""Serving a recording on loopback, in place of a tracker."""

import select
import socket
from collections.abc import Callable
from contextlib import suppress
from threading import Event as Flag
from time import perf_counter, sleep, time
from typing import Any

import numpy as np

from surgeme.api.inputs import RecordingArg, SettingsArg, as_recording, as_trial
from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.pose import PoseSettings
from surgeme.core.types import Progress, silent
from surgeme.live.clock import LONGEST_LEAP
from surgeme.live.igtl.encoding import FAREWELL, Script
from surgeme.live.link import DEFAULT_PORT
from surgeme.live.stopping import stopped_by_signals

HOST = "127.0.0.1"
_POLL = 0.1  # seconds
_MOST_AT_ONCE = 500  # samples
_LINGER = 2.0  # seconds for a client to hang up


def replay(
    source: RecordingArg,
    port: int = DEFAULT_PORT,
    *,
    speed: float = 1.0,
    keep_open: bool = False,
    settings: SettingsArg = None,
    on_ready: Callable[[str], None] | None = None,
    progress: Progress = silent,
    stop: Flag | None = None,
    **options: Any,
) -> int:
    """Serve a recording over OpenIGTLink, on this computer only; return the samples sent.

    It plays from the start once a client connects, at `speed` times its own pace, and returns
    when it has ended or the client has left; with `keep_open` it waits for the next client.
    `on_ready` is called with the address, in which a `port` of 0 has become a free one. `source`
    and `options` are those of `read`. Markers are sent as they were tracked: `[pose]` is left to
    the receiver.
    """
    if not speed > 0:
        raise InputError("The speed must be above 0. Use 1 for the recording's own pace.")
    if not isinstance(source, Recording):
        source = as_trial(source, settings, **options)
        settings, options = source.settings.model_copy(update={"pose": PoseSettings()}), {}
    script = Script(as_recording(source, settings, progress, **options))
    stop, sent = stop or Flag(), 0
    try:
        server = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another.") from None
    with server, stopped_by_signals(stop):
        if on_ready:
            on_ready(f"{HOST}:{server.getsockname()[1]}")
        while not stop.is_set() and (keep_open or not sent):
            progress("Waiting", 0, None)
            if select.select([server], [], [], _POLL)[0]:
                with server.accept()[0] as client:
                    sent += _play(script, client, speed, progress, stop)
    return sent


def _play(
    script: Script, client: socket.socket, speed: float, progress: Progress, stop: Flag
) -> int:
    steps = np.diff(script.time, prepend=0)
    # A receiver takes a stamp that leaps far ahead of its own clock for a fault.
    due = np.cumsum(np.maximum(steps / speed, steps - LONGEST_LEAP / 2))
    sent = 0
    with suppress(OSError):  # the client has left
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.setblocking(False)
        if _hangs_up(client, _POLL):  # a script that only looks whether the port is open
            return 0
        start, epoch = perf_counter(), int(time())
        while sent < len(due) and not stop.is_set():
            now = perf_counter() - start
            ready = min(int(due.searchsorted(now, "right")), sent + _MOST_AT_ONCE)
            if ready == sent:
                sleep(min(due[sent] - now, _POLL))
                continue
            _send(client, script.encode(slice(sent, ready), epoch), stop)
            sent = ready
            progress("Replaying", sent, len(due))
        if not stop.is_set():
            _send(client, FAREWELL, stop)
        # Closing with the client's requests unread would throw away what is still on its way.
        client.shutdown(socket.SHUT_WR)
        _hangs_up(client, _LINGER)
    return sent


def _send(client: socket.socket, data: bytes, stop: Flag) -> None:
    """A slow client is waited for, so that it misses nothing."""
    rest = memoryview(data)
    while rest and not stop.is_set():
        if select.select([], [client], [], _POLL)[1]:
            with suppress(BlockingIOError):
                rest = rest[client.send(rest) :]


def _hangs_up(client: socket.socket, seconds: float) -> bool:
    end = perf_counter() + seconds
    while (left := end - perf_counter()) > 0:
        if select.select([client], [], [], left)[0] and not client.recv(2**16):
            return True
    return False
