"""What a session tells its caller. Each event is a dict of JSON values, named by `event`."""

from collections.abc import Callable
from typing import Any

type Event = dict[str, Any]
type Listener = Callable[[Event], None]

_MOST_TEXTS = 200


class Reporter:
    """Says each note and error once, so that a faulty sender cannot flood the output."""

    def __init__(self, listener: Listener | None) -> None:
        self._listener = listener
        self.said: dict[str, str] = {}  # each text, and whether it was a note or an error
        self.left_out = 0

    def tell(self, event: str, **fields: Any) -> None:
        if self._listener:
            self._listener({"event": event, **fields})

    def note(self, text: str, event: str = "note") -> None:
        if text not in self.said and len(self.said) < _MOST_TEXTS:
            self.said[text] = event
            self.tell(event, text=text)

    def error(self, text: str) -> None:
        self.note(text, "error")

    def reject(self, text: str) -> None:
        """A message could not be used."""
        self.left_out += 1
        self.error(f"{text} It was left out.")
