"""The Swiss format, in which each round pairs bots that have similar scores. Entrant 0 is the top seed."""

from collections import Counter
from itertools import combinations

from arena.errors import ArenaError
from arena.schedule.format import Format, Pairing, Results, StageMatch, Standing, leader, sides

_BYE = -1  # the opponent of a bot that sits a round out

TimesPaired = Counter[tuple[int, int]]


class Swiss(Format):
    name = "swiss"
    summary = (
        "Each round pairs bots with like scores. Winning more of a match's games is 1 point, as is a bye, "
        "and a level match is half. Level bots are separated by their opponents' points (Buchholz), "
        "then by the points of single games."
    )
    tie_breaks = ("Buchholz", "Game points")
    ordered_by_rating = True
    settings = ("rounds",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._default("rounds", (self.entrants - 1).bit_length())  # enough to leave one bot unbeaten
        most = self.entrants - 1 + self.entrants % 2
        if self.rounds and self.rounds > most:
            raise ArenaError(
                f"{self.entrants} bots cannot play {self.rounds} Swiss rounds without meeting twice: "
                f"ask for {most} rounds or fewer."
            )

    @property
    def most_games(self) -> int:
        return (self.rounds or 0) * (self.entrants // 2) * self.games

    def next_round(self, results: Results) -> list[Pairing]:
        if len(results) >= (self.rounds or 0):
            return []
        order = [standing.entrant for standing in self.standings(results)]
        if not results:  # the top half meets the bottom half, so that the best do not meet at once
            half = self.entrants // 2
            order = [seed for high in range(half) for seed in (high, high + half)] + order[2 * half :]
        met: TimesPaired = Counter()
        for stage in self.layout(results):
            for match in stage:
                second = _BYE if match.second is None else match.second
                met.update([(match.first, second), (second, match.first)])
        # With an odd number of games, `first` has seat 0 once more, so entrants take turns at being first.
        firsts = Counter(tally.first for finished in results for tally in finished)
        return [
            Pairing(low, high, self.games) if firsts[low] < firsts[high] else Pairing(high, low, self.games)
            for high, low in _pair([_BYE] * (self.entrants % 2) + order, met, len(results))
            if high != _BYE
        ]

    def standings(self, results: Results) -> list[Standing]:
        points, buchholz, games = ([0.0] * self.entrants for _ in range(3))
        for stage in self.layout(results):
            for match in stage:
                if match.winner is not None:
                    points[match.winner] += 1
                elif match.second is not None:
                    points[match.first] += 0.5
                    points[match.second] += 0.5
        for side in sides(results):
            buchholz[side.first] += points[side.second]
            games[side.first] += side.score.points
        return self._table(results, list(zip(points, buchholz, games, strict=True)))

    def layout(self, results: Results) -> list[list[StageMatch]]:
        """Return the matches of each finished round, with its bye last."""
        stages = []
        for finished in results:
            idle = set(range(self.entrants)).difference(side.first for side in sides([finished]))
            matches = [StageMatch(tally.first, tally.second, (tally,), leader(tally)) for tally in finished]
            stages.append(matches + [StageMatch(entrant, None, (), entrant) for entrant in sorted(idle)])
        return stages


def _pair(waiting: list[int], met: TimesPaired, rounds_played: int) -> list[tuple[int, int]]:
    """Pair the entrants for a Swiss round, taking `waiting` in order from the top.

    Each gets the earliest opponent in the list that keeps the round's rematches to the fewest possible.
    A bye goes as far down the list as it can.
    """
    pairs = []
    # By Dirac's theorem, no choice can force a repeat while each has yet to meet half of those waiting.
    while len(waiting) >= 2 * rounds_played + 4:
        entrant = waiting.pop(0)
        choices = reversed(waiting) if entrant == _BYE else waiting
        other = next(other for other in choices if not met[entrant, other])
        waiting.remove(other)
        pairs.append((entrant, other))
    return pairs + _look_ahead(waiting, met)


def _look_ahead(waiting: list[int], met: TimesPaired) -> list[tuple[int, int]]:
    """Pair the last few entrants as `_pair` describes, by finding the cheapest perfect matching."""
    import networkx  # slow to import, and no other format needs it

    # A pairing's cost is a number in base `size`: the count of repeats, then each entrant's choice in
    # turn. No two pairings cost the same, so every version of the library finds the same one.
    size = len(waiting)
    graph: networkx.Graph[int] = networkx.Graph()
    for high, low in combinations(range(size), 2):
        bye, repeats = waiting[high] == _BYE, met[waiting[high], waiting[low]]
        if not (bye and repeats):
            choice = size - low if bye else low
            graph.add_edge(high, low, weight=-(repeats * size**size + choice * size ** (size - 1 - high)))
    matching = sorted(sorted(pair) for pair in networkx.max_weight_matching(graph, maxcardinality=True))
    return [(waiting[high], waiting[low]) for high, low in matching]
