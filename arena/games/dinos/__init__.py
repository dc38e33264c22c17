"""Dinosaurs vs. Ponies, by dolst. The rules are in docs/games/dinos.md."""

from arena.games.dinos.rules import Dinos

GAMES = (Dinos,)
