"""Begins a tournament, and plays one to its end from wherever it stands."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from arena import leaderboard
from arena.bundle import Bundle
from arena.dice import new_secret
from arena.errors import ArenaError
from arena.home import Home
from arena.plan import Course, Entrant, Fixture, Plan
from arena.pools import Pool
from arena.rating import Tally, merged
from arena.record import SERIES_GAMES, Conditions, Series
from arena.schedule import FORMATS
from arena.store import Connection, boards, bots, games, tournaments
from arena.store.bots import Version
from arena.store.tournaments import Tournament

DEFAULT_GAMES = 200


class Settings(NamedTuple):
    conditions: Conditions
    format: str = "round-robin"
    games: int = DEFAULT_GAMES
    rounds: int | None = None
    budget: int | None = None
    series_games: int = SERIES_GAMES
    fresh: bool = False
    seed: int | None = None
    title: str | None = None


def draw_up(sql: Connection, settings: Settings, entered: Sequence[Version]) -> tuple[Plan, list[Version]]:
    """The plan, and the entrants in its order. Nothing is stored."""
    format_, entered = FORMATS[settings.format], list(entered)
    past: list[Tally] = []
    if format_.seeded or format_.uses_history:
        for board in boards.every_board(sql, settings.conditions.game):
            if board.conditions == settings.conditions:
                past = boards.tallies(sql, board.id)
    if format_.seeded:
        by_id = {version.id: version for version in entered}
        entered = [by_id[placing.bot] for placing in leaderboard.place(past, list(by_id))]
    place = {version.id: number for number, version in enumerate(entered)}
    among_them = (Tally(place[a], place[b], *counts) for a, b, *counts in past if a in place and b in place)
    plan = Plan(
        settings.conditions,
        [Entrant(version.name, version.number, version.digest) for version in entered],
        settings.format,
        settings.games,
        settings.rounds,
        settings.budget,
        merged(among_them) if format_.uses_history else [],
        settings.series_games,
        settings.fresh,
        seeded=settings.seed is not None,
    )
    return plan, entered


def begin(home: Home, pool: Pool, settings: Settings, entered: Sequence[Version]) -> Tournament:
    secret = new_secret(settings.seed)
    with home.db.writing() as sql:
        plan, entered = draw_up(sql, settings, entered)
        version_ids = [version.id for version in entered]
        return tournaments.create(sql, plan, version_ids, secret, pool.sandbox, settings.title)


def play(home: Home, pool: Pool, tournament: Tournament, advance: Callable[[int], None]) -> Tournament:
    """Plays the series that are not stored yet, saving each as it ends.

    `advance` hears how many games each newly saved series has. It may raise to stop the play.
    """
    if tournament.plan.conditions.sandboxed and pool.sandbox == "none":
        raise ArenaError(
            f"Tournament {tournament.id} began in a sandbox, so it cannot go on with --sandbox none."
        )
    course = Course(tournament.plan, tournament.secret)
    in_play: dict[int, Fixture] = {}

    def unplayed(fixtures: Iterator[Fixture]) -> Iterator[Series]:
        for fixture in fixtures:
            if outcomes := stored.pop(fixture.series.number, None):
                course.score(fixture, outcomes)
            else:
                in_play[fixture.series.number] = fixture
                yield fixture.series

    def fetch(digest: str) -> Bundle:
        with home.db.reading() as sql:
            return bots.bundle(sql, digest)

    with _claimed(home, tournament.id):
        with home.db.reading() as sql:
            stored = tournaments.outcomes(sql, tournament.id)
        for fixtures in course.rounds():
            with closing(pool.play(unplayed(fixtures), fetch)) as played:
                for series, record in played:
                    fixture = in_play.pop(series.number)
                    with home.db.writing() as sql:
                        course.score(fixture, games.save(sql, tournament, fixture, record.games))
                    advance(series.games)
        with home.db.writing() as sql:
            if tournaments.get(sql, tournament.id).finished_at is None:
                tournaments.finish(sql, tournament, entrant_ratings(sql, tournament))
            return tournaments.get(sql, tournament.id)


def interrupted(home: Home) -> list[int]:
    """The unfinished tournaments that no command here is playing, oldest first."""
    with home.db.reading() as sql:
        unfinished = tournaments.ids(sql, finished=False)
    return [number for number in unfinished if not _is_claimed(home, number)]


def entrant_ratings(sql: Connection, tournament: Tournament) -> dict[int, tuple[float, float]]:
    """Mu and sigma by version id, from the board's games up to the tournament's end."""
    tallies = boards.tallies(sql, tournament.board_id, tournament.rated_through)
    return {p.bot: (p.mu, p.sigma) for p in leaderboard.place(tallies, tournament.version_ids) if p.rank}


@contextmanager
def _claimed(home: Home, number: int) -> Iterator[None]:
    """Only saves effort: two commands that did play one tournament would store each series once."""
    refusal = f"Another command is playing tournament {number}. Wait for it to end."
    with home.exclusive(f"tournament-{number}", refusal) as path:
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def _is_claimed(home: Home, number: int) -> bool:
    try:
        with _claimed(home, number):
            return False
    except ArenaError:
        return True
