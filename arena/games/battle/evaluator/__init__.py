"""Battle Dice's evaluator. See "The evaluator" in docs/games/battle.md."""

from arena.games.battle.evaluator.judge import BattleEvaluator

__all__ = ["BattleEvaluator"]
