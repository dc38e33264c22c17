"""The judge of Battle Dice positions. docs/games/battle.md says how it works."""

from arena.games.battle.evaluator.judge import BattleEvaluator

__all__ = ["BattleEvaluator"]
