"""Messages in a stream of bytes: headers of versions 1 and 2, metadata and the checksum."""

import re
from collections.abc import Iterator, Mapping
from struct import Struct
from struct import error as StructError
from typing import NamedTuple

from fastcrc.crc64 import ecma_182

TICKS = 2**32  # of a timestamp, in a second
NAME_BYTES = 20
FULL_NAME = "IGTL_DEVICE_NAME"  # the metadata in which PLUS puts a longer name
MAX_BODY = 2**16
MAX_SKIPPED = 2**28  # images and the like, which are never held in memory

_READ = ("TRANSFORM", "TDATA", "POSITION", "SENSOR", "STATUS")
_BULKY = ("IMAGE", "VIDEO", "POLYDATA", "NDARRAY", "POINT", "BIND", "TRACKEDFRAME", "USMESSAGE")
_HEADER = Struct(">H12s20sQQQ")  # version, type, device, timestamp, body's size, CRC
_EXTENDED = Struct(">HHII")  # its own size, those of the metadata's index and text, an ID
_COUNT = Struct(">H")
_ENTRY = Struct(">HHI")  # the key's size, the value's encoding and size
_ASCII, _UTF8 = 3, 106  # as IANA numbers them
_ANY_START = re.compile(rb"\0[\1\2][A-Za-z][ -~]*(\0|\Z)")
_KNOWN_START = re.compile(rb"\0[\1\2](%b)\0" % "|".join(_READ).encode())


class Message(NamedTuple):
    kind: str
    device: str
    stamp: int  # in ticks; 0 if the sender has no clock
    content: bytes
    metadata: Mapping[str, str]


class Fault(NamedTuple):
    """What was wrong with a message that had to be left out."""

    text: str


def text_of(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("utf-8", "replace").strip()


def pack(message: Message, version: int = 1) -> bytes:
    """With a header of version 2 wherever the message needs one."""
    kind, device, stamp, body, metadata = message
    if len(device.encode()) > NAME_BYTES:
        metadata = {**metadata, FULL_NAME: device}
    if metadata or version == 2:
        pairs = [(key.encode(), value.encode()) for key, value in metadata.items()]
        index = _COUNT.pack(len(pairs))
        index += b"".join(
            _ENTRY.pack(len(k), _ASCII if v.isascii() else _UTF8, len(v)) for k, v in pairs
        )
        text = b"".join(key + value for key, value in pairs)
        extended = _EXTENDED.pack(_EXTENDED.size, len(index), len(text), 0)
        version, body = 2, extended + body + index + text
    name = device.encode()[:NAME_BYTES].decode(errors="ignore").encode()
    return _HEADER.pack(version, kind.encode(), name, stamp, len(body), ecma_182(body)) + body


class Framer:
    """One connection's messages. After damage it finds the next header, and goes on from there."""

    def __init__(self) -> None:
        self._rest = b""
        self._skip = 0
        self._lost = False
        self._checksums = False

    def feed(self, chunk: bytes) -> Iterator[Message | Fault]:
        """What this chunk completes. A large message, such as an image, comes empty."""
        data, at = self._rest + chunk, self._skip
        while len(data) - at >= _HEADER.size:
            if self._lost:
                found = _KNOWN_START.search(data, at)
                at, self._lost = (found.start(), False) if found else (len(data) - 16, True)
                continue
            try:
                message, end = self._message(data, at)
            except ValueError as error:
                # Its size may be what is wrong, so the next message can start anywhere.
                at, self._lost = at + 1, True
                yield Fault(str(error))
                continue
            if message is None:
                break
            at = end
            yield message
        self._rest, self._skip = data[at:], max(0, at - len(data))

    def close(self) -> Iterator[Message | Fault]:
        """A message that never ended, and any whole ones that its size had swallowed."""
        while self._rest and not self._lost:
            yield Fault("The connection ended in the middle of a message.")
            self._rest, self._lost = self._rest[1:], True
            yield from self.feed(b"")

    def _message(self, data: bytes, at: int) -> tuple[Message | None, int]:
        if not _ANY_START.match(data, at, at + 14):
            raise ValueError(
                f"The bytes {data[at : at + 14]!r} do not start an OpenIGTLink message of header "
                "version 1 or 2. Check the port, and the sizes that the sender states."
            )
        version, kind, device, stamp, size, crc = _HEADER.unpack_from(data, at)
        kind, device, end = text_of(kind), text_of(device), at + _HEADER.size + size
        if size > (limit := MAX_SKIPPED if kind in _BULKY else MAX_BODY):
            raise ValueError(
                f"A {kind} message from {device!r} is too large: it claims {size:,} bytes, and "
                f"the limit is {limit:,}. Check the sender."
            )
        if size > MAX_BODY:
            return Message(kind, device, stamp, b"", {}), end
        if end > len(data):
            return None, at
        body = data[end - size : end]
        # Some senders work out no checksum at all, and write 0.
        if (crc or self._checksums) and crc != ecma_182(body):
            raise ValueError(
                f"A {kind} message from {device!r} fails its checksum (CRC). Check the sender."
            )
        self._checksums |= bool(crc)
        try:
            content, metadata = _unwrapped(body) if version == 2 and body else (body, {})
        except StructError:
            raise ValueError(
                f"A {kind} message from {device!r} has a malformed extended header or metadata. "
                "Check the sender's header version."
            ) from None
        return Message(kind, metadata.get(FULL_NAME, device), stamp, content, metadata), end


def _unwrapped(body: bytes) -> tuple[bytes, dict[str, str]]:
    start, index_size, text_size, _ = _EXTENDED.unpack_from(body)
    end = len(body) - index_size - text_size
    if not _EXTENDED.size <= start <= end:
        raise StructError
    metadata, at = {}, end + index_size
    index = body[end:at]
    for i in range(_COUNT.unpack_from(index)[0] if index else 0):
        key_size, _, value_size = _ENTRY.unpack_from(index, _COUNT.size + i * _ENTRY.size)
        middle = at + key_size
        metadata[text_of(body[at:middle])] = text_of(body[middle : middle + value_size])
        at = middle + value_size
    if at > len(body):
        raise StructError
    return body[start:end], metadata
