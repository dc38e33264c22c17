"""The ladder format, which spends a budget of games on the pairs whose order is still uncertain."""

from collections import Counter

from arena.errors import ArenaError
from arena.schedule.format import Format, Pairing, Results, Standing, sides
from arena.stats.score import Tally

LEAST_GAMES = 20  # A pairing has at least this many, as starting its two series costs as much as 14 games.
_LEAST_ROUND = 8  # A round may always have this many pairings, to keep several workers busy.
_MOST_IN_A_ROUND = 4  # One bot has at most this many pairings in a round.


class Ladder(Format):
    name = "ladder"
    summary = (
        "Games go to the bots whose order is in doubt, so some play more than others. A bot's points are "
        "its rating (mu − 3 sigma) from these games and from the entrants' earlier games with each other."
    )
    uses_history = True
    settings = ("budget",)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "games", max(self.games + self.games % 2, LEAST_GAMES))
        self._default("budget", self.games * self.entrants * (self.entrants - 1).bit_length())
        least = self.games * (1 if self.history else (self.entrants + 1) // 2)
        if self.most_games < least:
            raise ArenaError(
                f"A budget of {self.budget} games is too small for {self.entrants} bots at {self.games} "
                f"games a pairing: set the budget to {least} or more."
            )

    @property
    def most_games(self) -> int:
        return self.budget or 0

    def next_round(self, results: Results) -> list[Pairing]:
        from arena.schedule.uncertainty import choose, uncertainties  # numpy is slow to import

        played: Counter[int] = Counter()  # each entrant's pairings. A double-length one counts as two
        for side in sides(results):
            played[side.first] += max(1, -(-side.score.games // self.games))
        affordable = self.most_games // self.games
        size = min(affordable - played.total() // 2, max(_LEAST_ROUND, (self.entrants + 1) // 2))
        if size <= 0:
            return []
        # One bot may be in at most a third of all the pairings or, if that is more, 1.25 times an even share
        # of them.
        allowance = max(-(-affordable // 3), -(-affordable * 5 // (2 * self.entrants)))
        room = [min(allowance - played[entrant], _MOST_IN_A_ROUND) for entrant in range(self.entrants)]
        chosen = Counter(choose(uncertainties(self.entrants, self._tallies(results)), room, size))
        return [Pairing(first, second, times * self.games) for (first, second), times in chosen.items()]

    def standings(self, results: Results) -> list[Standing]:
        from arena.schedule.uncertainty import ratings
        from arena.stats.rating import fit

        return self._table(
            results, [(points,) for points in ratings(fit(self.entrants, self._tallies(results)))]
        )

    def _tallies(self, results: Results) -> list[Tally]:
        return [*self.history, *(tally for finished in results for tally in finished)]
