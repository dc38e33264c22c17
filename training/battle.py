"""Solves Battle Dice by its standard rules, and writes down `master`'s book and the evaluator's standings.

    python training/battle.py

It takes a few seconds, and draws no random numbers.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from arena.games import battle
from arena.games.battle.evaluator import tables
from arena.games.battle.evaluator.solution import Situation, Solution
from arena.games.battle.evaluator.standings import stage

BOOK = Path(battle.__file__).with_name("model") / "book.json"


def write_down(solution: Solution, rules: dict[str, Any]) -> dict[str, Any]:
    spelled = ["".join(sorted(unit[0] for unit in part)) for part in solution.army.parts]

    def page(first_hq: int, second_hq: int) -> dict[str, Any]:
        plan = solution.plan(Situation(stage(rules["max_skirmishes"] - 1), first_hq, second_hq))
        return {
            "chance": round(plan.value, 4),
            "first": [spelled[kept] for kept in plan.first],
            "second": [spelled[kept] for kept in plan.blind],
        }

    hqs = range(1, rules["hq"] + 1)
    return {
        "rules": rules,
        "lines": spelled[: solution.army.lines],
        "pages": [[page(first, second) for second in hqs] for first in hqs],
    }


if __name__ == "__main__":
    standard = battle.Battle().rules
    for outdated in tables.READY_MADE.glob("battle-*.npy"):
        outdated.unlink()
    solution = Solution(json.dumps(standard), cache=None)
    np.save(tables.READY_MADE / tables.name_for(standard), solution.tables.standings)
    book = write_down(solution, standard)
    BOOK.write_text(json.dumps(book, separators=(",", ":")) + "\n")
