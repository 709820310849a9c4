"""Adam with decoupled weight decay, by which every network here is trained."""

import numpy as np

from surgeme.core.types import Array


class Adam:
    """For one array of `weights`, which it changes in place.

    `forgetting` is the share of the mean square gradient that each step renews.
    """

    def __init__(self, weights: Array, forgetting: float) -> None:
        self.weights, self.forgetting, self.steps = weights, forgetting, 0
        self.momentum, self.power = np.zeros_like(weights), np.zeros_like(weights)

    def remember(self, gradient: Array) -> Array:
        """The momentum, with this gradient in it."""
        self.momentum += 0.1 * (gradient - self.momentum)
        return self.momentum

    def step(self, gradient: Array, rate: float, decay: float) -> None:
        self.steps += 1
        self.power += self.forgetting * (gradient * gradient - self.power)
        unbiased = (1 - (1 - self.forgetting) ** self.steps) ** 0.5 / (1 - 0.9**self.steps)
        direction = unbiased * self.remember(gradient) / (np.sqrt(self.power) + 1e-8)
        self.weights -= rate * (decay * self.weights + direction)
