"""The optimiser that the training scripts share (Kingma and Ba, 2015)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Adam:
    """Changes `weights` in place."""

    def __init__(self, weights: Arrays) -> None:
        self.weights, self.steps = weights, 0
        self.means = {name: np.zeros_like(array) for name, array in weights.items()}
        self.squares = {name: np.zeros_like(array) for name, array in weights.items()}

    def step(self, slopes: Arrays, rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for name, slope in slopes.items():
            mean, square = self.means[name], self.squares[name]
            # The tiny terms keep unused weights' figures from fading into subnormal floats, which are slow.
            mean += 0.1 * (slope + 1e-20 - mean)
            square += 0.001 * (slope * slope + 1e-20 - square)
            self.weights[name] -= rate * mean / (np.sqrt(square) + 1e-8)
