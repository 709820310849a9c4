"""A scripted server on loopback, and messages packed without any of Surgeme's code."""

import socket
import struct
import time
from contextlib import suppress
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pyigtl
import pytest

from surgeme.live import follow

EPOCH = 1_700_000_000


class Raw(pyigtl.MessageBase):
    """pyigtl's header, metadata and checksum around content laid out by the specification."""

    def __init__(self, kind, name, seconds, content, metadata=None):
        super().__init__(timestamp=0 if seconds is None else EPOCH + seconds, device_name=name)
        self._message_type, self._content, self._valid_message = kind, content, True
        self.metadata, self.header_version = metadata or {}, 1 if metadata is None else 2

    def _pack_content(self):
        return self._content


def raw(*args, **options):
    return Raw(*args, **options).pack()


def matrix(position):
    """A quarter turn about z, column by column, and the position."""
    return struct.pack(">12f", 0, 1, 0, -1, 0, 0, 0, 0, 1, *position)


def transform(name, seconds, position, metadata=None):
    return raw("TRANSFORM", name, seconds, matrix(position), metadata)


def sensor(name, seconds, values, unit=0x02C4 << 48):  # newtons
    content = struct.pack(f">BBQ{len(values)}d", len(values), 0, unit, *values)
    return raw("SENSOR", name, seconds, content)


def track(name, times, positions):
    return [transform(name, t, p) for t, p in zip(times.tolist(), positions, strict=True)]


def line(name="tool", count=200, start=0.0):
    """At 100 Hz and 10 mm/s."""
    times = start + np.arange(count) / 100
    return track(name, times, np.outer(10 * times, [1, 0, 0]) + 50)


@pytest.fixture
def igtl():
    end = raw("STATUS", "EndOfRecording", None, bytes(31))
    return SimpleNamespace(
        raw=raw, matrix=matrix, transform=transform, sensor=sensor, track=track, line=line, end=end
    )


@pytest.fixture
def serve():
    """Serve a script to each connection in turn: bytes to send, pauses, or functions of it."""
    threads = []

    def play(server, scripts):
        with server, suppress(OSError):
            for script in scripts:
                with server.accept()[0] as client:
                    for step in script:
                        if callable(step):
                            step(client)
                        else:
                            (client.sendall if isinstance(step, bytes) else time.sleep)(step)

    def start(*scripts):
        server = socket.create_server(("127.0.0.1", 0))
        server.settimeout(30)
        threads.append(Thread(target=play, args=(server, scripts), daemon=True))
        threads[-1].start()
        return f"127.0.0.1:{server.getsockname()[1]}"

    yield start
    for thread in threads:
        thread.join(5)


@pytest.fixture
def followed(serve, igtl, tmp_path):
    """Follow these scripts to their end. Gives the session, and its events by kind."""

    def run(*scripts, **options):
        events = []
        address = serve(*scripts[:-1], [*scripts[-1], igtl.end])
        options = {"record": tmp_path / "trials", "duration": 30, **options}
        session = follow(address, on_event=events.append, **options)
        return session, lambda kind: [event for event in events if event["event"] == kind]

    return run


@pytest.fixture
def value():
    def find(session, metric, tool="tool"):
        (row,) = (r for r in session.rows if (r.metric, r.tool) == (metric, tool))
        return row.value

    return find
