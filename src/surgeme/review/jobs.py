"""Long work in a thread of its own, with progress and cancelling."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.types import Progress

PATIENCE = 0.3  # seconds for which a request waits for news, before it answers with the progress


class Cancelled(BaseException):
    """Not an `Exception`, so that no handler on the way takes it for a failed trial."""


def in_words(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check that the disk has room and may be written."
    logging.getLogger("surgeme").error("Surgeme failed", exc_info=error)
    return f"Surgeme failed ({error!r}). Please report it."


class Job:
    """`state` is running, then done, failed or cancelled."""

    def __init__(self, work: Callable[[Progress], None]) -> None:
        self.state, self.error, self.cancelling = "running", "", False
        self._progress: tuple[str, int, int | None] = ("Starting", 0, None)
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self.state == "running"

    def cancel(self) -> None:
        """The work stops when it next reports its progress."""
        self.cancelling = True

    def wait(self, seconds: float | None = PATIENCE) -> None:
        self._thread.join(seconds)

    def status(self) -> dict[str, Any]:
        task, done, total = self._progress
        fields = {"state": self.state, "error": self.error, "cancelling": self.cancelling}
        return {"task": task, "done": done, "total": total, **fields}

    def _report(self, task: str, done: int, total: int | None) -> None:
        if self.cancelling:
            raise Cancelled
        self._progress = task, done, total

    def _run(self, work: Callable[[Progress], None]) -> None:
        try:
            work(self._report)
        except Cancelled:
            self.state = "cancelled"
        except Exception as error:
            self.error, self.state = in_words(error), "failed"
        else:
            self.state = "done"
