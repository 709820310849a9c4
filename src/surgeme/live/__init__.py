"""Following a trial as it happens, over OpenIGTLink, and serving a recording in its place."""

from surgeme.live.server import replay
from surgeme.live.session import Session, follow

__all__ = ["Session", "follow", "replay"]
