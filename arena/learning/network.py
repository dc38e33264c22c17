"""A small neural network that estimates win chances, and the gradients that train it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, Array]
Inputs = tuple[Array, ...]  # a batch of positions: each array has one row for each position
Backward = Callable[[Array], Weights]  # from the loss's gradient at a stage's output, that of its weights
Encoder = Callable[[Weights, Inputs], tuple[Array, Backward]]

_INPUTS_PER_CHUNK = 8192  # a large batch is split up, so that its layers stay in the processor's cache

# glibc's allocator keeps freed memory in proportion to the largest block that it has freed. Without this
# block, it would return each chunk's layers to the system and ask for them again.
np.empty(8 << 20, np.uint8)


def features_as_given(weights: Weights, inputs: Inputs) -> tuple[Array, Backward]:
    """The default encoder, for inputs that are already one row of numbers for each position."""
    return inputs[0], lambda slope: {}


class Network:
    """An encoder, then dense layers with ReLU, then one output: the log-odds of winning.

    The encoder turns each position into a row of numbers. A game may supply one with weights of its own.
    """

    def __init__(self, weights: Weights, encoder: Encoder = features_as_given) -> None:
        self.weights, self.encoder = weights, encoder
        self._depth = sum(name.startswith("dense") for name in weights)

    @classmethod
    def untrained(
        cls, widths: Sequence[int], rng: np.random.Generator, encoder: Encoder = features_as_given
    ) -> Self:
        """Return a new network, which gives every position a win chance of 50%.

        `widths` is the length of the encoder's output, followed by the size of each dense layer.
        """
        weights = {"output": np.zeros(widths[-1], np.float32), "output_bias": np.zeros(1, np.float32)}
        for depth, (before, after) in enumerate(pairwise(widths)):
            weights[f"dense{depth}"] = rng.normal(0, before**-0.5, (before, after)).astype(np.float32)
            weights[f"bias{depth}"] = np.zeros(after, np.float32)
        return cls(weights, encoder)

    @classmethod
    def load(cls, path: Path, encoder: Encoder = features_as_given) -> Self:
        """Read a network that `save` wrote.

        Its dense layers work in double precision. In single precision, a position's chance would be
        rounded differently from one batch to the next.
        """
        with np.load(path) as stored:
            kinds = {name: np.float64 if name.startswith("dense") else np.float32 for name in stored}
            return cls({name: stored[name].astype(kind) for name, kind in kinds.items()}, encoder)

    def save(self, path: Path) -> None:
        """Write the weights in half precision, as an .npz file."""
        halved: dict[str, Any] = {name: array.astype(np.float16) for name, array in self.weights.items()}
        with path.open("wb") as file:
            np.savez(file, **halved)

    def chances(self, inputs: Inputs) -> Array:
        """Return each position's chance of winning."""
        log_odds = np.empty(len(inputs[0]))
        step = max(1, _INPUTS_PER_CHUNK // int(np.prod(inputs[0].shape[1:])))
        for start in range(0, len(log_odds), step):
            rows = slice(start, start + step)
            encoded, _ = self.encoder(self.weights, tuple(array[rows] for array in inputs))
            log_odds[rows] = self._forward(encoded)[0]
        return _sigmoid(log_odds)

    def gradients(self, inputs: Inputs, targets: Array) -> tuple[Weights, Array]:
        """Return the gradient of the mean cross-entropy for each weight, and each position's error."""
        encoded, backward = self.encoder(self.weights, inputs)
        log_odds, layers = self._forward(encoded)
        errors = _sigmoid(log_odds) - targets
        slope = errors.astype(log_odds.dtype) / len(errors)
        gradients = {"output": slope @ layers[-1], "output_bias": slope.sum(keepdims=True)}
        slope = slope[:, None] * self.weights["output"]
        for depth in reversed(range(self._depth)):
            slope *= layers[depth + 1] > 0
            gradients[f"dense{depth}"] = layers[depth].T @ slope
            gradients[f"bias{depth}"] = slope.sum(axis=0)
            slope = slope @ self.weights[f"dense{depth}"].T
        return gradients | backward(slope), errors

    def _forward(self, encoded: Array) -> tuple[Array, list[Array]]:
        """Return the log-odds, and the values of every layer from the encoder's output on."""
        layers = [encoded]
        for depth in range(self._depth):
            layer = layers[-1] @ self.weights[f"dense{depth}"]
            layer += self.weights[f"bias{depth}"]
            layers.append(np.maximum(layer, 0, out=layer))
        return layers[-1] @ self.weights["output"] + self.weights["output_bias"], layers


def _sigmoid(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))
