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
