import numpy as np
import pytest

from arena.learning.network import Network


def assert_gradients_are_right(network, inputs, rng):
    """Compare each array's gradient with the loss's change along a random direction, in double precision."""
    weights, targets = network.weights, rng.random(len(inputs[0]))
    weights.update({name: rng.normal(0, 0.05, array.shape) for name, array in weights.items()})

    def loss(name, change):
        chances = Network(weights | {name: weights[name] + change}, network.encoder).chances(inputs)
        return -np.mean(targets * np.log(chances) + (1 - targets) * np.log(1 - chances))

    gradients, _ = network.gradients(inputs, targets)
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        change = rng.normal(0, 1e-7, gradient.shape)
        measured = (loss(name, change) - loss(name, -change)) / 2
        assert (gradient * change).sum() == pytest.approx(measured, rel=1e-3, abs=0), name


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    assert_gradients_are_right(Network.untrained([5, 8, 4], rng), (rng.normal(size=(20, 5)),), rng)


def test_a_saved_network_gives_the_same_chances_in_any_batch(tmp_path):
    rng = np.random.default_rng(0)
    network, rows = Network.untrained([100, 16], rng), rng.normal(size=(300, 100)).astype(np.float32)
    network.weights["output"] += 0.1
    network.save(tmp_path / "weights.npz")
    loaded = Network.load(tmp_path / "weights.npz")
    chances = loaded.chances((rows,))
    assert chances == pytest.approx(network.chances((rows,)), abs=1e-3) and chances.std() > 0.01
    assert chances == pytest.approx([loaded.chances((row[None],))[0] for row in rows], abs=1e-14)
