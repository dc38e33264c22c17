"""The house bot `master` of a game with a learned evaluator: it plays the action that the network prefers.

Its folder holds a model for each set of rule options that was learned, and a copy of `arena.learning`.
"""

from pathlib import Path
from time import monotonic

import numpy as np

import arena
from arena.sdk import Action, Turn, run

if __name__ == "__main__":  # The bots' SDK lacks `arena.learning`.
    arena.__path__.append(str(Path(__file__).parent))

from arena.learning.model import Model, NetworkEvaluator
from arena.learning.search import chances_after

GUESSES = 8  # at what is hidden
MODELS = [Model.from_bytes(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("learned/*.npz"))]


def decide(turn: Turn) -> Action:
    game, deadline = turn.game, monotonic() + (turn.move_ms + turn.bank_ms) / 1000 / 4
    model = next(one for one in MODELS if one.options == game.options)
    evaluator, chances = NetworkEvaluator(game, model.inputs, model.player), np.zeros(len(turn.legal))
    for _ in range(GUESSES):
        state = game.sample(turn.state, turn.rng)
        chances += chances_after(evaluator, state, turn.legal)
        if state == turn.state or monotonic() > deadline:
            break
    return turn.legal[chances.argmax()]


if __name__ == "__main__":
    run(decide)
