import numpy as np

from surgeme.gestures.grammar import Grammar

GRAMMAR = Grammar.fit([np.repeat([-1, 0, 1, 2] * 10, 30)], 3)


def beliefs(codes, sure=0.9):
    return np.log(np.where(np.eye(3)[codes] > 0, sure, (1 - sure) / 2))


def test_rows_are_probabilities_and_seen_changes_are_likelier():
    np.testing.assert_allclose(np.exp(GRAMMAR.moves).sum(axis=1), 1)
    assert GRAMMAR.moves[0, 0] > GRAMMAR.moves[0, 1] > GRAMMAR.moves[0, 2]


def test_a_flicker_is_removed():
    seen = np.repeat([0, 2, 0, 1], [20, 2, 20, 20])
    assert GRAMMAR.decode(beliefs(seen)).tolist() == [0] * 42 + [1] * 20


def test_an_order_never_seen_is_still_found():
    backwards = np.repeat([2, 1, 0], 20)
    assert (GRAMMAR.decode(beliefs(backwards, 0.95)) == backwards).mean() > 0.95
