"""Plays the policy that ../train.py saved in this folder. It needs only numpy and the SDK."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from arena.sdk import Action, Game, Turn, run

WEIGHTS = np.load(Path(__file__).with_name("weights.npy")).astype(np.float32)


def decide(turn: Turn) -> Action:
    seen, rows = np.array(turn.game.encode(turn.state, turn.seat)), rows_of(turn.game)
    return max(turn.legal, key=lambda action: WEIGHTS[rows[key(action)]] @ seen)


@lru_cache(maxsize=1)
def rows_of(game: Game) -> dict[str, int]:
    """The environment numbers the actions by their place in `every_action`."""
    return {key(action): row for row, action in enumerate(game.every_action())}


def key(action: Action) -> str:
    return json.dumps(action, sort_keys=True)


if __name__ == "__main__":
    run(decide)
