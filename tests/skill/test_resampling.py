import numpy as np
import pytest

from surgeme.skill import splits
from surgeme.skill.resampling import shuffles_between, shuffles_within, surgeon_bootstrap


@pytest.mark.parametrize(
    ("labels", "count"),
    [([1, 0, 0, 1, 0], 10), ([0, 1, 0, 1, 1, 0], 10), ([2, 0, 0, 1, 0, 2, 1, 0], 210)],
)
def test_every_partition_comes_once_and_the_observed_first(labels, count):
    rows, exact = shuffles_between(np.array(labels), 999)
    partitions = {(row[:, None] == row).tobytes() for row in rows}
    assert exact and len(rows) == len(partitions) == count
    assert rows[0].tolist() == labels


def test_past_the_limit_shuffles_are_sampled_and_keep_the_sizes():
    labels = np.arange(30) % 3
    rows, exact = shuffles_between(labels, 99)
    assert not exact and rows.shape == (100, 30)
    assert (rows[0] == labels).all() and (np.sort(rows) == np.sort(labels)).all()


def test_conditions_are_shuffled_within_each_surgeon():
    rows, exact = shuffles_within(6, 2, 999)
    assert exact and len(np.unique(rows, axis=0)) == 32
    assert (np.sort(rows) == [0, 1]).all() and (rows[0] == [0, 1]).all()


def test_repeating_trials_does_not_narrow_the_bootstrap():
    def interval(repeats):
        surgeons = np.repeat(np.arange(8), repeats)
        return surgeon_bootstrap(surgeons, lambda w: w @ surgeons / w.sum(axis=1))

    assert interval(20) == pytest.approx(interval(1))


@pytest.mark.parametrize("count", [5, 45])
def test_no_surgeon_is_on_both_sides_of_a_fold(count):
    surgeons = np.tile(np.arange(count), 3)
    held = splits.by_surgeon(surgeons)
    assert (held.sum(axis=0) == 1).all()
    assert not any(set(surgeons[out]) & set(surgeons[~out]) for out in held)


def test_the_papers_split_holds_out_35_in_100():
    assert (splits.hold_out(100).sum(axis=1) == 35).all()
