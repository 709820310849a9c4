import numpy as np
import pytest

from surgeme.gestures.network import Pass, new_network


@pytest.mark.parametrize("causal", [False, True])
def test_gradients_agree_with_finite_differences(causal):
    rng = np.random.default_rng(0)
    network = new_network(4, 5, 3, causal, rng)
    network[1] += 8  # far from the rectifier's kink, where differences say nothing
    network[1][::2] -= 16
    network[2] /= 8
    network[5] /= 8
    rows = rng.normal(size=(6, 2, 4)).astype(np.float32)
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=(6, 2))]

    def run(weights):
        attempt = Pass(weights, np.random.default_rng(1), dropout=0.25)
        return attempt, attempt.forward(rows)

    def loss(n, change):
        return -(run([*network[:n], network[n] + change, *network[n + 1 :]])[1] * targets).sum()

    attempt, log_beliefs = run(network)
    for n, gradient in enumerate(attempt.backward(np.exp(log_beliefs) - targets)):
        size = np.linalg.norm(gradient)
        ahead, behind = (loss(n, step * gradient / size) for step in (0.005, -0.005))
        assert (ahead - behind) / 0.01 == pytest.approx(size, rel=0.02, abs=1e-3)


def test_a_causal_network_gives_the_same_in_pieces():
    rng = np.random.default_rng(0)
    network, rows = new_network(4, 8, 3, True, rng), rng.normal(size=(9, 1, 4)).astype(np.float32)
    pieces = Pass(network)
    joined = np.concatenate([pieces.forward(rows[:2]), pieces.forward(rows[2:])])
    np.testing.assert_allclose(joined, Pass(network).forward(rows), atol=1e-5)
