from threading import Semaphore

from surgeme.cli import console


def test_without_a_terminal_silent_work_still_shows_life(monkeypatch):
    lines, printed = [], Semaphore(0)
    monkeypatch.setattr(console, "_LOG_EVERY", 0.01)
    monkeypatch.setattr(console, "remark", lambda line: (lines.append(line), printed.release()))
    with console.progress_bar() as progress:
        assert printed.acquire(timeout=30)
        assert "first run" in lines[0]
        progress("Tracking", 3, 10)
        assert printed.acquire(timeout=30)
    assert lines[1:] == ["Tracking: 3 of 10"]
