import pytest

from surgeme.live.clock import Clock
from surgeme.live.igtl.framing import TICKS


def times(*messages):
    """Of (tool, stamp in seconds, arrival)."""
    notes = []
    clock = Clock(notes.append)
    found = [clock.time(tool, round(stamp * TICKS), arrival) for tool, stamp, arrival in messages]
    return pytest.approx(found, abs=1e-6), " ".join(notes)


def test_stamps_are_believed_however_they_arrive():
    found, notes = times(("a", 1e9, 5), ("b", 1e9 - 0.1, 5), ("a", 1e9 + 8, 5), ("b", 1e9 + 8, 20))
    assert (found, notes) == ([0, -0.1, 8, 8], "")


def test_a_clock_may_start_at_zero():
    assert times(("a", 0, 5), ("a", 0.1, 5), ("a", 0.2, 5)) == ([0, 0.1, 0.2], "")


@pytest.mark.parametrize("stamp", [0, 1e9])
def test_arrival_stands_in_for_a_clock_that_does_not_run(stamp):
    found, notes = times(*(("a", stamp, arrival) for arrival in (5, 7, 7.5)))
    assert found == [0, 2, 2.5]
    assert "on arrival" in notes


def test_two_clocks_are_aligned_on_arrival():
    found, notes = times(("a", 1e9, 5), ("b", 700, 6), ("a", 1e9 + 2, 7), ("b", 701.5, 7.6))
    assert found == [0, 1, 2, 2.5]
    assert "clock of its own" in notes


@pytest.mark.parametrize("jump", [-3600, -1, 3600])
def test_a_jump_keeps_the_outage_and_keeps_tools_in_step(jump):
    before = [("a", 1e9, 0), ("b", 1e9, 0)]
    found, notes = times(*before, ("a", 1e9 + jump, 4), ("b", 1e9 + jump, 4.1))
    assert found == [0, 0, 4, 4]
    assert "jumped" in notes


def test_time_never_goes_back():
    assert times(("a", 1e9, 0), ("a", 1e9 + 1, 1), ("a", 1e9 + 0.9, 1))[0] == [0, 1, 1]
