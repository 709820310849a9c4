import pytest

from surgeme.core.errors import InputError
from surgeme.core.study import Trial
from surgeme.gestures.splits import folds

TRIALS = [Trial(f"{who}{n}", who, specimen=f"bone{n}") for who in "AB" for n in range(3)]


@pytest.mark.parametrize(
    ("split", "tests"),
    [
        ("surgeon", [[0, 1, 2], [3, 4, 5]]),
        ("specimen", [[0, 3], [1, 4], [2, 5]]),
        ("repetition", [[0, 3], [1, 4], [2, 5]]),
        ("trial", [[n] for n in range(6)]),
        ("combined", [[n, (n + 1) % 6] for n in range(6)]),
    ],
)
def test_each_fold_trains_on_all_the_rest(split, tests):
    found = folds(TRIALS, split)
    assert [fold.test for fold in found] == tests
    assert all(sorted(fold.train + fold.test) == list(range(6)) for fold in found)


def test_pairs_stay_within_a_surgeon_who_has_three_trials():
    found = [fold[1:] for fold in folds(TRIALS[1:], "pairs")]
    assert found == [([4], [2, 3]), ([2], [3, 4]), ([3], [4, 2])]


def test_a_single_action_is_never_tested_and_leaves_with_its_surgeon():
    first, second = folds([*TRIALS, Trial("practice", "A", action="drill")])
    assert 6 not in first.train + first.test + second.test
    assert 6 in second.train


@pytest.mark.parametrize(
    ("trials", "split", "message"),
    [
        (TRIALS[:3], "surgeon", "the only surgeon"),
        ([Trial("a", "A")], "specimen", "has no specimen"),
        (TRIALS[1:5], "pairs", "at least three by one surgeon"),
        (TRIALS, "surgeons", "Did you mean 'surgeon'"),
    ],
)
def test_impossible_splits_are_refused(trials, split, message):
    with pytest.raises(InputError, match=message):
        folds(trials, split)


@pytest.mark.parametrize(("surgeons", "count"), [(20, 20), (21, 10), (90, 10)])
def test_many_surgeons_share_folds_but_none_is_divided(surgeons, count):
    trials = [Trial(f"{who}-{n}", f"S{who}") for n in range(2) for who in range(surgeons)]
    found = folds(trials)
    assert len({fold.name for fold in found}) == len(found) == count
    assert sorted(i for fold in found for i in fold.test) == list(range(len(trials)))
    for fold in found:
        assert len(fold.train) + len(fold.test) == len(trials)
        assert not {trials[i].surgeon for i in fold.train} & {trials[i].surgeon for i in fold.test}
