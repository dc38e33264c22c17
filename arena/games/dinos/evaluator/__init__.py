"""The evaluator of Dinosaurs vs. Ponies: piece counts, and the exact odds of a fight under way."""

from collections.abc import Sequence

from arena.games import Evaluator, State
from arena.games.dinos.board import army
from arena.games.dinos.evaluator import fights


class DinosEvaluator(Evaluator):
    version = 1
    strength = "The judge counts pieces and knows the odds of a fight, but sees no threats."

    def estimate(self, states: Sequence[State]) -> list[float]:
        return [self._chance(state) for state in states]

    def kind(self, view: State) -> str:
        return {"place": "placements", "pick": "choices of piece", "move": "moves"}[view["phase"]]

    def _chance(self, state: State) -> float:
        if state["phase"] == "fight":
            won, lost = self.values(fights.ends(self.game, state))
            return lost + fights.odds(self.game, state) * (won - lost)
        if state["phase"] not in ("pick", "roll", "move"):
            return 0.5
        lead = army(state["board"], 0).bit_count() - army(state["board"], 1).bit_count()
        comeback = 0.85 ** abs(lead) / 2
        return 1 - comeback if lead > 0 else comeback
