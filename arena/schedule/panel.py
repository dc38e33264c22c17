"""The panel format."""

from arena.errors import ArenaError
from arena.schedule.format import Format, Pairing, Results, Standing, sides


class Panel(Format):
    """The format in which the first few entrants are the panel, and every other entrant plays each of them."""

    name = "panel"
    summary = (
        "Each bot plays every member of the panel. A win is 1 point and a draw is half. The panel's own "
        "points are scaled to the same number of games, though its opponents were different."
    )
    settings = ("rounds",)  # Each round is against one member of the panel.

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
        points = [0.0] * self.entrants
        for side in sides(results):
            points[side.first] += side.score.points
        for member in range(self._members):
            points[member] = round(points[member] * self._members / (self.entrants - self._members), 2)
        return self._table(results, [(total,) for total in points])
