"""Gradient descent for a network's weights: Muon for its matrices, and Adam for the rest."""

import numpy as np

from arena.learning.network import Array, Weights

_WEIGHT_DECAY = 0.02
_MUON_SCALE = 0.2  # gives Muon's steps about the size of Adam's, so that one learning rate serves both


class Optimiser:
    """Updates a network's `weights` in place from gradients: by Muon for 2-D arrays, and otherwise Adam."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._steps = weights, 0
        self._means = {name: np.zeros_like(array) for name, array in weights.items()}
        self._squares = {name: np.zeros_like(array) for name, array in weights.items()}

    def step(self, gradients: Weights, rate: float) -> None:
        self._steps += 1
        for name, gradient in gradients.items():
            weights, mean = self._weights[name], self._means[name]
            # The tiny terms keep an unused weight's averages from decaying into slow subnormal floats.
            mean += 0.1 * (gradient + 1e-20 - mean)
            if weights.ndim == 2:
                direction = _MUON_SCALE * max(weights.shape) ** 0.5 * _orthogonalised(mean)
            else:
                square = self._squares[name]
                square += 0.001 * (gradient * gradient + 1e-20 - square)
                correction = (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
                direction = correction * mean / (np.sqrt(square) + 1e-8)
            weights *= 1 - _WEIGHT_DECAY * rate
            weights -= rate * direction


def _orthogonalised(matrix: Array) -> Array:
    """Bring a matrix's singular values near 1, by the Newton–Schulz iteration that Muon uses."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (float(np.linalg.norm(matrix)) + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
