"""Pig's evaluator, which estimates the chance of winning. Bots are not given this file."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp, sqrt

from arena.games import Evaluator, State


class Race(Evaluator):
    """Plays out the turn exactly, and then guesses from the two distances to the goal."""

    version = 1
    strength = "It sees to the end of the turn, and ignores the limit on turns."

    def estimate(self, states: Sequence[State]) -> list[float]:
        chances = []
        for state in states:
            seat, goal = state["player"], self.game.options["goal"]
            ours, theirs = goal - state["scores"][seat], goal - state["scores"][1 - seat]
            own = (_choosing if state["phase"] == "choose" else _throwing)(ours, theirs, state["pot"])
            chances.append(1 - own if seat else own)
        return chances

    def kind(self, view: State) -> str:
        return "holds and throws"


def _waiting(ours: int, theirs: int) -> float:
    """Our chance as their turn begins, which is worth about 4 points to them."""
    return 1 if ours <= 0 else 1 / (1 + exp(0.55 * (ours - theirs + 4) / sqrt(ours + theirs + 20)))


def _choosing(ours: int, theirs: int, pot: int) -> float:
    held = _waiting(ours - pot, theirs)
    return held if pot >= min(ours, 50) else max(held, _throwing(ours, theirs, pot))


@lru_cache(maxsize=100_000)
def _throwing(ours: int, theirs: int, pot: int) -> float:
    return (_waiting(ours, theirs) + sum(_choosing(ours, theirs, pot + face) for face in range(2, 7))) / 6
