"""One tournament's standings."""

from collections.abc import Sequence

from arena.schedule.plan import Plan
from arena.stats.rating import Tally
from arena.support.tables import Row


def standings_rows(plan: Plan, results: Sequence[Sequence[Tally]]) -> list[Row]:
    schedule = plan.schedule()
    tie_breaks = [name.lower().replace(" ", "_") for name in schedule.tie_breaks]
    return [
        {
            "place": standing.place,
            "name": plan.entrants[standing.entrant].name,
            "version": plan.entrants[standing.entrant].version,
            "points": standing.points,
            **dict(zip(tie_breaks, standing.tie_breaks, strict=True)),
            "wins": standing.wins,
            "draws": standing.draws,
            "losses": standing.losses,
        }
        for standing in schedule.standings(results)
    ]
