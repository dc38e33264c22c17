"""Diceland, by Spartaco Albertarelli. The rules are in docs/games/diceland.md."""

from arena.games.diceland.rules import Diceland

GAMES = (Diceland,)
