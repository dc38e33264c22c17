"""Battle Dice, by Leonard Zajaczkowski. The rules are in docs/games/battle.md."""

from arena.games.battle.rules import Battle

GAMES = (Battle,)
