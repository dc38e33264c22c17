"""The formats whose pairings do not depend on results: round robin, gauntlet and panel."""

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
        # Pair the entrants around a circle, nearest first, so that everyone plays early and seat 0 is shared
        # out.
        count = self.entrants
        return [
            Pairing(entrant, (entrant + step) % count, self.games)
            for step in range(1, count // 2 + 1)
            for entrant in range(step if 2 * step == count else count)
        ]

    def standings(self, results: Results) -> list[Standing]:
        points, head_to_head = [0.0] * self.entrants, [0.0] * self.entrants
        for side in sides(results):
            points[side.first] += side.score.points
        for side in sides(results):
            if points[side.first] == points[side.second]:
                head_to_head[side.first] += side.score.points
        return self._table(results, list(zip(points, head_to_head, strict=True)))
