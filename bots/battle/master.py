"""The house bot `master` for Battle Dice: it plays to win the game, where `expert` plays for the margin.

It looks up each decision in the evaluator's solution of the standard rules. Other rules can take seconds
to solve, so under those it plays as `expert` does.
"""

import runpy
from pathlib import Path

import numpy as np

import arena.games.battle
from arena.sdk import Action, Turn, load_game, run

if __name__ == "__main__":  # the bots' SDK has no evaluators, so this bot's folder holds a copy of its own
    arena.games.battle.__path__.append(str(Path(__file__).parent))

from arena.games.battle.evaluator.army import Army
from arena.games.battle.evaluator.solution import Solution
from arena.games.battle.evaluator.tables import ready_made_path

STANDARD = load_game("battle").options
ARMY = Army(STANDARD)
SOLUTION = Solution(ARMY, STANDARD, ARMY.solve_fights(), np.load(ready_made_path(STANDARD)))
EXPERT = runpy.run_path(str(Path(__file__).with_name("expert.py")))["decide"]


def decide(turn: Turn) -> Action:
    if turn.game.options != STANDARD:
        return EXPERT(turn)
    first_generals = np.array(SOLUTION.action_values(turn.state, turn.legal))
    return turn.legal[
        first_generals.argmax() if turn.seat == turn.state["general"] else first_generals.argmin()
    ]


if __name__ == "__main__":
    run(decide)
