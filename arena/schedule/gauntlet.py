"""The gauntlet format."""

from arena.schedule.format import Format, Pairing, Results, Standing, sides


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
        points = [0.0] * self.entrants
        for side in sides(results):
            points[side.first] += side.score.points
        points[0] = round(points[0] / (self.entrants - 1), 2)
        return self._table(results, [(total,) for total in points])
