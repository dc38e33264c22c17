"""The base of the evaluators that search through the dice themselves."""

from collections.abc import Sequence
from itertools import islice, pairwise

from arena.games import Evaluator, State, Swing


class SearchingEvaluator(Evaluator):
    """An evaluator for a game that hides nothing, whose `estimate` of a throw is the mean of its outcomes.

    It asks `estimate` for everything in one batch, so that a throw and its outcome can share one search.
    """

    def means(self, throws: Sequence[State]) -> Sequence[float]:
        return self.estimate(throws)

    def swings(self, path: Sequence[State]) -> list[Swing]:
        steps = [step for step in pairwise(range(len(path))) if self.game.is_throw(path[step[0]])]
        needed = {at for step in steps for at in step}
        value = dict(zip(needed, self.values([path[at] for at in needed]), strict=True))
        return [Swing(value[before], value[after]) for before, after in steps]

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        game = self.game
        afters = [[game.apply(view, action)[0] for action in game.legal(view)] for view in views]
        values = iter(self.values([state for each in afters for state in each]))
        return [list(islice(values, len(each))) for each in afters]
