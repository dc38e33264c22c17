"""Stores tournaments, with their plans, secrets and entrants, and reads their results."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, func, insert, select, update

from arena.errors import ArenaError
from arena.records import format1
from arena.records.encoding import commitment, freeze_plan, thaw_plan
from arena.records.plan import TournamentPlan
from arena.schedule.walk import format_of
from arena.stats.score import Score, Tally
from arena.store import leaderboards, ratings
from arena.store.tables import added, bots, entrants, now, series, tournaments, versions

FINAL = "The final"  # the title of a contest's final tournament


class Tournament(NamedTuple):
    """A stored tournament, finished or not, with its plan and the secret from which its dice come."""

    id: int
    board_id: int
    title: str | None
    lane: str | None  # the name of the contest's tournament queue that began it, if any
    plan: TournamentPlan
    secret: bytes  # Never show the secret before `finished_at` is set.
    commitment: str
    sandbox: str
    first_game: int
    started_at: datetime
    finished_at: datetime | None
    rated_through: int | None
    redacted: bool  # If true, a name was erased from the plan, so it cannot be verified.
    version_ids: list[int]  # in the order of the plan's entrants


class Totals(NamedTuple):
    """The number of games played, and of the decisions made in them."""

    games: int
    decisions: int


def create(
    sql: Connection,
    plan: TournamentPlan,
    version_ids: Sequence[int],
    secret: bytes,
    sandbox: str,
    title: str | None = None,
    lane: str | None = None,
) -> Tournament:
    """Store a new tournament, and reserve ids for as many games as its format could play."""
    last_game = sql.scalar(select(func.max(tournaments.c.last_game))) or 0
    new = insert(tournaments).values(
        board_id=leaderboards.touch(sql, plan.conditions),
        title=title,
        lane=lane,
        plan=msgspec.json.encode(freeze_plan(plan)).decode(),
        secret=secret,
        commitment=commitment(plan, secret),
        sandbox=sandbox,
        first_game=last_game + 1,
        last_game=last_game + format_of(plan).most_games,
        started_at=now(),
    )
    new_id = added(sql, new)
    places = [
        {"tournament_id": new_id, "place": place, "version_id": v} for place, v in enumerate(version_ids)
    ]
    sql.execute(insert(entrants), places)
    return get(sql, new_id)


def finish(sql: Connection, tournament: Tournament) -> None:
    """End a tournament, and store each entrant's rating at this moment."""
    sql.execute(update(tournaments).where(tournaments.c.id == tournament.id).values(finished_at=now()))
    ratings.record(sql, tournament.id, tournament.board_id, tournament.version_ids)
    leaderboards.touch(sql, tournament.plan.conditions)


def get(sql: Connection, tournament_id: int) -> Tournament:
    storable = 0 < tournament_id < 2**31
    row = (
        sql.execute(select(tournaments).where(tournaments.c.id == tournament_id)).first()
        if storable
        else None
    )
    if row is None:
        raise ArenaError(
            f"There is no tournament {tournament_id}. Check its number, and where results are kept."
        )
    return _read(sql, row)


def ids(sql: Connection, finished: bool | None = None, board_id: int | None = None) -> list[int]:
    """Return the ids of the tournaments that match the filters, oldest first."""
    query = select(tournaments.c.id).order_by(tournaments.c.id)
    if finished is not None:
        ended = tournaments.c.finished_at
        query = query.where(ended.is_not(None) if finished else ended.is_(None))
    return list(sql.scalars(query if board_id is None else query.where(tournaments.c.board_id == board_id)))


def finals_since(sql: Connection, moment: datetime) -> set[str]:
    """Return the names of the games for which a contest's final tournament has ended since `moment`."""
    ended = select(tournaments.c.board_id).where(
        tournaments.c.title == FINAL, tournaments.c.finished_at > moment
    )
    return {leaderboards.conditions_of(sql, board_id).game for board_id in sql.scalars(ended).all()}


def entered_by(sql: Connection, bot_ids: Collection[int]) -> list[Tournament]:
    """Return the tournaments that any version of these bots entered."""
    query = (
        select(entrants.c.tournament_id).join_from(entrants, versions).where(versions.c.bot_id.in_(bot_ids))
    )
    return [get(sql, number) for number in sorted(set(sql.scalars(query)))]


def redact(sql: Connection, tournament_id: int, plan: TournamentPlan) -> None:
    """Replace a tournament's plan with one that has a name erased, and mark it as unverifiable."""
    text = msgspec.json.encode(freeze_plan(plan)).decode()
    sql.execute(update(tournaments).where(tournaments.c.id == tournament_id).values(plan=text, redacted=True))


def scores(sql: Connection, tournament_id: int) -> dict[int, Score]:
    """Return seat 0's score in each of a tournament's stored series, by the series' number."""
    query = select(series.c.number, series.c.wins, series.c.draws, series.c.losses)
    rows = sql.execute(query.where(series.c.tournament_id == tournament_id))
    return {number: Score(wins, draws, losses) for number, wins, draws, losses in rows}


def results(sql: Connection, tournament: Tournament) -> list[list[Tally]]:
    """Return a finished tournament's results as a list of rounds, each with a tally for each pairing."""
    place = {version_id: place for place, version_id in enumerate(tournament.version_ids)}
    names = ("round", "pairing", "version0", "version1", "wins", "draws", "losses")
    query = select(*(series.c[name] for name in names)).where(series.c.tournament_id == tournament.id)
    rounds: dict[int, dict[int, Tally]] = defaultdict(dict)
    for row in sql.execute(query.order_by(series.c.number)):
        tally = Tally(place[row.version0], place[row.version1], Score(row.wins, row.draws, row.losses))
        pairings = rounds[row.round]
        pairings[row.pairing] = pairings[row.pairing] + tally if row.pairing in pairings else tally
    return [list(pairings.values()) for pairings in rounds.values()]


def totals(sql: Connection, tournament_id: int | None = None) -> Totals:
    """Count the games and decisions of one tournament, or of the whole database."""
    query = select(
        func.sum(series.c.wins + series.c.draws + series.c.losses),
        func.sum(series.c.moves0 + series.c.moves1),
    )
    if tournament_id is not None:
        query = query.where(series.c.tournament_id == tournament_id)
    games, decisions = sql.execute(query).one()
    return Totals(int(games or 0), int(decisions or 0))


def _read(sql: Connection, row: Row[Any]) -> Tournament:
    query = select(entrants.c.version_id, bots.c.name).select_from(entrants.join(versions).join(bots))
    entered = sql.execute(query.where(entrants.c.tournament_id == row.id).order_by(entrants.c.place)).all()
    try:
        plan = thaw_plan(msgspec.json.decode(row.plan, type=format1.Plan))
    except msgspec.MsgspecError as error:
        raise ArenaError(f"The plan of tournament {row.id} is damaged ({error}). Restore a backup.") from None
    fields = {name: getattr(row, name) for name in Tournament._fields if name not in ("plan", "version_ids")}
    # The two differ in length only if the tournament is damaged, which `arena verify` reports.
    if len(entered) == len(plan.entrants):
        plan = plan.shown_as([name for _, name in entered])
    return Tournament(**fields, plan=plan, version_ids=[version_id for version_id, _ in entered])
