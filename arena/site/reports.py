"""A tournament, as its page tells it."""

from datetime import datetime
from typing import Any, NamedTuple

from arena.schedule.course import schedule_of
from arena.schedule.format import sides
from arena.schedule.knockout import Knockout
from arena.site import paths
from arena.site.charts import Grid, Link
from arena.site.field import Field
from arena.stats.score import Score
from arena.store import tournaments
from arena.store.database import Connection

BRACKET_STAGES = 4  # earlier ones are too tall to draw, and are listed as rounds
MOST_ROUNDS = 12


class Summary(NamedTuple):
    """A line in a list of tournaments."""

    id: int
    title: str
    path: str
    board: Link
    format: str
    bots: int
    games: int
    when: datetime
    finished: bool
    seeded: bool
    sandboxed: bool
    winners: list[Link]


def report(sql: Connection, field: Field, tournament_id: int) -> tuple[Summary, dict[str, Any]]:
    """The summary, and what else the page needs. The secret is among that only once play is over."""
    tournament = tournaments.get(sql, tournament_id)
    plan, ids, finished = tournament.plan, tournament.version_ids, tournament.finished_at is not None
    schedule = schedule_of(plan)
    bots = [field.link(version, label) for version, label in zip(ids, plan.labels(), strict=True)]
    results = tournaments.results(sql, tournament) if finished else []
    standings = schedule.standings(results) if finished else []
    stages = schedule.layout(results) if finished else []
    bracket = stages[-BRACKET_STAGES:] if isinstance(schedule, Knockout) else []
    rounds = list(enumerate(stages[: len(stages) - len(bracket)], 1))

    grid = None
    if finished and not stages:
        scores: dict[tuple[int, int], Score] = {}
        for side in sides(results):
            scores[side.pair] = scores.get(side.pair, Score()) + side.score
        order, unplayed = [standing.entrant for standing in standings], Score()
        grid = Grid.of(
            [bots[entrant] for entrant in order],
            lambda row, column: scores.get((order[row], order[column]), unplayed),
            lambda row, column: field.pairing_path(ids[order[row]], ids[order[column]]),
        )

    summary = Summary(
        id=tournament.id,
        title=tournament.title or f"Tournament {tournament.id}",
        path=paths.tournament(tournament.id),
        board=Link(field.game.title, field.path),
        format=plan.format.replace("-", " ").capitalize(),
        bots=len(bots),
        games=tournaments.totals(sql, tournament.id).games,
        when=tournament.finished_at or tournament.started_at,
        finished=finished,
        seeded=plan.seeded,
        sandboxed=plan.conditions.sandboxed,
        winners=[bots[standing.entrant] for standing in standings if standing.place == 1],
    )
    return summary, {
        "plan": plan,
        "schedule": schedule,
        "bots": bots,
        "ids": ids,
        "standings": standings,
        "rounds": rounds[-MOST_ROUNDS:],
        "bracket": bracket,
        "grid": grid,
        "sandbox": tournament.sandbox,
        "commitment": tournament.commitment,
        "secret": tournament.secret.hex() if finished else None,
    }
