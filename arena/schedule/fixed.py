"""The formats whose pairings do not depend on results: round robin, gauntlet and panel."""

from arena.errors import ArenaError
from arena.schedule.format import Format, Pairing, Results, Standing, sides


class RoundRobin(Format):
    """The format in which every entrant plays every other."""

    name = "round-robin"
    summary = (
        "Every bot plays every other. A win is 1 point and a draw is half. Level bots are separated by "
        "the points that they took from each other."
    )
    tie_breaks = ("Head to head",)

    @property
    def most_games(self) -> int:
        return self.entrants * (self.entrants - 1) // 2 * self.games

    def next_round(self, results: Results) -> list[Pairing]:
        if results:
            return []
        # Pair around a circle, nearest first, so that everyone plays early and seat 0 is shared out.
        count = self.entrants
        return [
            Pairing(entrant, (entrant + step) % count, self.games)
            for step in range(1, count // 2 + 1)
            for entrant in range(step if 2 * step == count else count)
        ]

    def standings(self, results: Results) -> list[Standing]:
        points, head_to_head = _game_points(self.entrants, results), [0.0] * self.entrants
        for side in sides(results):
            if points[side.first] == points[side.second]:
                head_to_head[side.first] += side.score.points
        return self._table(results, list(zip(points, head_to_head, strict=True)))


class Gauntlet(Format):
    """The format in which the first entrant plays each of the others."""

    name = "gauntlet"
    summary = (
        "The first bot plays each of the others. A win is 1 point and a draw is half. The first bot's "
        "points are its average over its opponents, so that they compare with theirs."
    )

    @property
    def most_games(self) -> int:
        return (self.entrants - 1) * self.games

    def next_round(self, results: Results) -> list[Pairing]:
        return [] if results else [Pairing(0, other, self.games) for other in range(1, self.entrants)]

    def standings(self, results: Results) -> list[Standing]:
        points = _game_points(self.entrants, results)
        points[0] = round(points[0] / (self.entrants - 1), 2)
        return self._table(results, [(total,) for total in points])


class Panel(Format):
    """The format in which the first few entrants form a panel, and every other entrant plays each member."""

    name = "panel"
    summary = (
        "Each bot plays every member of the panel. A win is 1 point and a draw is half. The panel's own "
        "points are scaled to the same number of games, though its opponents were different."
    )
    settings = ("rounds",)  # the panel's size, as each round is against one member

    def __post_init__(self) -> None:
        super().__post_init__()
        self._default("rounds", 1)
        if self._members >= self.entrants:
            raise ArenaError(f"A panel of {self._members} leaves nobody to play it: enter more bots.")

    @property
    def _members(self) -> int:
        return self.rounds or 1

    @property
    def most_games(self) -> int:
        return self._members * (self.entrants - self._members) * self.games

    def next_round(self, results: Results) -> list[Pairing]:
        others = range(self._members, self.entrants) if len(results) < self._members else ()
        return [Pairing(other, len(results), self.games) for other in others]

    def standings(self, results: Results) -> list[Standing]:
        points = _game_points(self.entrants, results)
        for member in range(self._members):
            points[member] = round(points[member] * self._members / (self.entrants - self._members), 2)
        return self._table(results, [(total,) for total in points])


def _game_points(entrants: int, results: Results) -> list[float]:
    """Return each entrant's points, at 1 for a win and a half for a draw."""
    points = [0.0] * entrants
    for side in sides(results):
        points[side.first] += side.score.points
    return points
