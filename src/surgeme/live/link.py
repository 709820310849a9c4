"""The connection to a server, made again whenever it breaks."""

import select
import socket
from contextlib import suppress
from time import perf_counter, sleep

from surgeme.core.errors import InputError
from surgeme.live.events import Reporter
from surgeme.live.igtl.contents import STATUS
from surgeme.live.igtl.framing import Fault, Framer, Message, pack

DEFAULT_PORT = 18944
_RETRY = 0.3  # seconds; over the usual `max_gap`, so that no outage is bridged
_PATIENCE = 0.3  # seconds without a pose, after which the server is asked for them
_CHUNK = 2**16
#: Probes that notice a pulled cable within about five seconds. Systems differ in their names.
_PROBES = {"TCP_KEEPIDLE": 2, "TCP_KEEPALIVE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3}
#: Start TDATA at full rate; then a version 2 header, to which PLUS replies with statuses.
_REQUEST = pack(Message("STT_TDATA", "Surgeme", 0, bytes(36), {})) + pack(
    Message("STATUS", "Surgeme", 0, STATUS.pack(1, 0, b"") + b"\0", {}), version=2
)

Arrivals = list[tuple[float, Message | Fault]]


def parse_address(address: str) -> tuple[str, int]:
    host, colon, port = address.strip().rpartition(":")
    if not colon and not port.isdecimal():
        host, port = port, str(DEFAULT_PORT)
    if not (host and "/" not in host and port.isdecimal() and 0 < int(port[:6]) < 2**16):
        raise InputError(f"'{address}' is no address. Write HOST:PORT, as in localhost:18944.")
    return host.strip("[]"), int(port)


class Link:
    def __init__(self, address: str, report: Reporter) -> None:
        self.address, self._target, self._report = address, parse_address(address), report
        self.connections = 0
        self.since = perf_counter()  # when it was last made or lost
        self.problem = ""
        self._socket: socket.socket | None = None
        self._framer = Framer()
        self._next_try = 0.0
        self._asked = self._needs_asking = False

    @property
    def connected(self) -> bool:
        return self._socket is not None

    def receive(self, seconds: float) -> Arrivals | None:
        """What the next bytes complete, with the time of arrival; None if none came in time."""
        if self._socket is None:
            sleep(seconds)
            return None
        try:
            if not select.select([self._socket], [], [], seconds)[0]:
                return None
            chunk, problem = self._socket.recv(_CHUNK), "the server closed it"
        except OSError as error:
            chunk, problem = b"", error.strerror or str(error)
        arrival = perf_counter()
        if chunk:
            return [(arrival, message) for message in self._framer.feed(chunk)]
        self.close()
        self.since, self.problem, self._next_try = arrival, problem, arrival + _RETRY
        return [(arrival, message) for message in self._framer.close()]

    def maintain(self, posed: bool) -> None:
        """Connect if it is time to, and ask for poses if none has come.

        A server that sends by itself is never written to: a simple one does not read, and when it
        closes with our bytes unread, its system throws away what it had yet to send.
        """
        if self._socket is None:
            if perf_counter() >= self._next_try:
                self._connect()
        elif not self._asked:
            self._needs_asking |= not posed and perf_counter() - self.since > _PATIENCE
            if self._needs_asking:
                self._asked = True
                with suppress(OSError):  # the next read tells of it
                    self._socket.sendall(_REQUEST)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _connect(self) -> None:
        try:
            self._socket = own = socket.create_connection(self._target, timeout=1)
            if own.getsockname() == own.getpeername():  # TCP can meet itself on an unused port
                raise ConnectionRefusedError("nothing listens there")
            own.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        except (OSError, UnicodeError) as error:
            self.close()
            problem = getattr(error, "strerror", None) or str(error)
            if not self.problem:
                self._report.tell("waiting", text=f"Waiting for {self.address} ({problem}).")
            self.problem, self._next_try = problem, perf_counter() + _RETRY
            return
        for name, value in _PROBES.items():
            with suppress(AttributeError, OSError):
                own.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        self._framer, self._asked, self.since = Framer(), False, perf_counter()
        self.connections += 1
        self._report.tell("connected", text=f"Connected to {self.address}.")
