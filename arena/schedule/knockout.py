"""The knockout format, or single elimination. Entrant 0 is the top seed."""

from arena.schedule.format import Format, Pairing, Results, StageMatch, Standing, leader

TIE_BREAKS = 2


class Knockout(Format):
    name = "knockout"
    summary = (
        "The bot that wins more of a match's games goes through, and earns a point, as does a bye. "
        "A level match is played again, at most twice; if it is still level, the higher seed goes through."
    )
    ordered_by_rating = True

    @property
    def most_games(self) -> int:
        return (self.entrants - 1) * (self.games + TIE_BREAKS * self._tie_break_games)

    @property
    def _tie_break_games(self) -> int:
        return self.games + self.games % 2  # The number is even, so that no seat's advantage decides it.

    def next_round(self, results: Results) -> list[Pairing]:
        return [
            Pairing(first, second, self._tie_break_games if tallies else self.games)
            for first, second, tallies, winner in self.layout(results)[-1]
            if winner is None and second is not None
        ]

    def standings(self, results: Results) -> list[Standing]:
        winners = [match.winner for stage in self.layout(results) for match in stage]
        return self._table(results, [(float(winners.count(entrant)),) for entrant in range(self.entrants)])

    def layout(self, results: Results) -> list[list[StageMatch]]:
        """Return the bracket up to the stage being played.

        The winners of matches 2k and 2k + 1 meet in match k.
        """
        stages = []
        alive = _draw(self.entrants)
        while len(alive) > 1:
            pairs = [sorted(alive[index : index + 2]) for index in range(0, len(alive), 2)]
            stages.append([self._match(first, second, results) for first, second in pairs])
            alive = [match.winner for match in stages[-1] if match.winner is not None]
            if len(alive) < len(pairs):
                break
        return stages

    def _match(self, first: int, second: int, results: Results) -> StageMatch:
        if second >= self.entrants:
            return StageMatch(first, None, (), first)
        tallies = tuple(tally for finished in results for tally in finished if tally.pair == (first, second))
        winner = leader(tallies[-1]) if tallies else None
        if winner is None and len(tallies) > TIE_BREAKS:
            winner = first
        return StageMatch(first, second, tallies, winner)


def _draw(entrants: int) -> list[int]:
    """Return the seeds (0 is the strongest) in bracket order, so that the best entrants meet last.

    The list is padded to a power of two, and a seed that no entrant has is a bye.
    """
    seeds = [0]
    while len(seeds) < entrants:
        seeds = [seed for high in seeds for seed in (high, 2 * len(seeds) - 1 - high)]
    return seeds
