from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from surgeme.gestures import scoring


def codes(text):
    return np.array([-1 if letter == "." else ord(letter) - ord("a") for letter in text])


def test_every_score_of_a_case_worked_by_hand():
    truth = codes("..aaaabbbbcccccc..")
    guess = codes("bbaaaaabbbccaaccaa")
    scores = scoring.score(np.arange(18) / 2, truth, guess)
    assert scores["accuracy"] == pytest.approx(100 * 11 / 14)
    assert scores["edit"] == pytest.approx(60)  # abc against abcac
    # Overlaps: a 4/5, b 3/4, c 2/6, and two segments that are left over.
    assert (scores["f1_10"], scores["f1_25"], scores["f1_50"]) == (75, 75, 50)
    assert scores["boundary_f1"] == pytest.approx(200 * 2 / 6)
    assert scores["boundary_error"] == pytest.approx(0.25)


def test_no_prediction_is_wrong_and_has_no_boundary_error():
    scores = scoring.score(np.arange(4.0), codes("aabb"), codes("...."))
    assert scores.pop("boundary_error") is None
    assert set(scores.values()) == {0}


def test_a_gap_in_the_labels_is_no_boundary():
    scores = scoring.score(np.arange(8.0), codes("aa..aabb"), codes("aabbaabb"))
    assert scores.pop("boundary_error") == 0
    assert set(scores.values()) == {100}


@pytest.mark.parametrize("w", [0, 1, 3, 5, 7])
def test_the_margin_leaves_out_w_samples_at_each_transition(w):
    truth = np.repeat([0, 1, 2], 20)
    assert (~scoring.away_from_transitions(np.arange(60) / 10, truth, w / 10)).sum() == 2 * w


def test_the_margin_forgives_a_late_transition():
    time, truth, late = np.arange(10) / 10, codes("aaaaabbbbb"), codes("aaaaaaabbb")
    rates = [scoring.accuracy(time, truth, late, w / 10) for w in (0, 1, 3)]
    assert rates == pytest.approx([80, 800 / 9, 100])


@given(st.text("abc", min_size=1, max_size=9), st.text("abc", min_size=1, max_size=9))
def test_edit_score_is_levenshtein(first, second):
    def distance(a, b):
        if not a or not b:
            return len(a) + len(b)
        if a[0] == b[0]:
            return distance(a[1:], b[1:])
        return 1 + min(distance(a[1:], b), distance(a, b[1:]), distance(a[1:], b[1:]))

    a, b = ([letter for letter, _ in groupby(text)] for text in (first, second))
    expected = 100 * (1 - distance(a, b) / max(len(a), len(b)))
    assert scoring.edit_score(codes(first), codes(second)) == pytest.approx(expected)


@given(*[st.sets(st.integers(0, 30), min_size=1, max_size=8)] * 2)
def test_boundaries_are_matched_as_well_as_possible(truth, guess):
    truth, guess = (np.array(sorted(times)) / 4 for times in (truth, guess))
    apart = np.abs(truth[:, None] - guess)
    best = apart[linear_sum_assignment(np.where(apart <= 0.5, apart, 1000))]
    best = best[best <= 0.5]
    found = scoring.match_boundaries(truth, guess, 0.5)
    assert found.found == len(best)
    assert found.error == (pytest.approx(best.mean(), abs=1e-5) if len(best) else None)


def test_confusion_has_a_column_for_no_prediction():
    assert scoring.confusion(codes(".aabb"), codes("aab.b"), 2).tolist() == [[1, 1, 0], [0, 1, 1]]
