"""Solves Battle Dice by its standard rules, and writes the standings that the evaluator and `master` load.

    python training/battle.py

It takes a few seconds, and draws no random numbers.
"""

import numpy as np

from arena.games.battle import Battle
from arena.games.battle.evaluator import tables
from arena.games.battle.evaluator.army import Army

if __name__ == "__main__":
    standard = Battle().options
    for outdated in tables.READY_MADE.glob("battle-*.npy"):
        outdated.unlink()
    np.save(tables.ready_made_path(standard), tables.work_out(Army(standard), standard).standings)
