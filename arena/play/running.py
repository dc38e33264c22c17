"""Stores a new tournament, and plays a new or interrupted one to its end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from arena.analysis.evaluators import require_learned
from arena.bots import Bundle
from arena.bots.house import MASTER
from arena.errors import ArenaError
from arena.games.dice import new_secret
from arena.play.forecast import Forecast
from arena.records.plan import Entrant, TournamentPlan
from arena.records.record import SERIES_GAMES, Conditions, RecordingOptions, Series
from arena.runner.pools import Pool
from arena.schedule import FORMATS
from arena.schedule.walk import ScheduledSeries, TournamentSchedule
from arena.stats.form import allow_for_form
from arena.stats.ranking import rank_by_id
from arena.stats.score import Tally, merged
from arena.store import bots, games, leaderboards, submissions, tournaments
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.files import remove_lock

DEFAULT_GAMES = 200
WITH_LUCK = RecordingOptions(luck=True)
_LONG_HISTORY = 10_000  # games


class Settings(NamedTuple):
    """The organiser's choices for a tournament."""

    conditions: Conditions
    format: str = "round-robin"
    games: int = DEFAULT_GAMES
    rounds: int | None = None
    budget: int | None = None
    series_games: int = SERIES_GAMES
    fresh: bool = False
    seed: int | None = None
    title: str | None = None
    lane: str | None = None  # in a contest, the queue that plays it: placement matches or the ladder


def draw_up(
    sql: Connection, settings: Settings, entered: Sequence[Version]
) -> tuple[TournamentPlan, list[Version]]:
    """Return a tournament's plan, and the entrants in the plan's order. Nothing is stored."""
    format_, entered = FORMATS[settings.format], list(entered)
    looks_back = format_.ordered_by_rating or format_.uses_history
    board_id = leaderboards.find(sql, settings.conditions) if looks_back else None
    past = leaderboards.tallies(sql, board_id) if board_id else []
    if format_.ordered_by_rating:
        by_id = {version.id: version for version in entered}
        entered = [by_id[placing.bot] for placing in rank_by_id(allow_for_form(past), list(by_id))]
    place = {version.id: number for number, version in enumerate(entered)}
    among_them = (
        Tally(place[tally.first], place[tally.second], tally.score)
        for tally in past
        if tally.first in place and tally.second in place
    )
    owned = submissions.owners(sql)  # A person's bot is hashed by alias, so that its name can change.
    plan = TournamentPlan(
        conditions=settings.conditions,
        entrants=[Entrant(v.name, v.number, v.digest, v.alias if v.bot_id in owned else "") for v in entered],
        format=settings.format,
        games=settings.games,
        rounds=settings.rounds,
        budget=settings.budget,
        history=merged(among_them) if format_.uses_history else [],
        series_games=settings.series_games,
        fresh=settings.fresh,
        seeded=settings.seed is not None,
    )
    return plan, entered


def begin(workspace: Workspace, pool: Pool, settings: Settings, entered: Sequence[Version]) -> Tournament:
    """Store a new tournament with its secret, before any game is played."""
    secret = new_secret(settings.seed)
    with workspace.db.writing() as sql:
        plan, entered = draw_up(sql, settings, entered)
        for master in (version for version in entered if version.house and version.name == MASTER):
            require_learned(bots.bundle(sql, master.digest).listing(), settings.conditions.load_game())
        version_ids = [version.id for version in entered]
        return tournaments.create(sql, plan, version_ids, secret, pool.sandbox, settings.title, settings.lane)


def play_out(
    workspace: Workspace,
    pool: Pool,
    tournament: Tournament,
    advance: Callable[[int], None],
    recording: RecordingOptions = WITH_LUCK,
    forecast: Forecast | None = None,
) -> Tournament:
    """Play a tournament's series that are not stored yet, saving each as it ends, and then finish it.

    `advance` hears how many games each newly saved series has. It may raise to stop the play.
    """
    check_sandbox(tournament, pool)
    schedule = TournamentSchedule(tournament.plan, tournament.secret)
    forecast = forecast or Forecast(schedule.format.most_games)
    in_play: dict[int, ScheduledSeries] = {}

    def unplayed(round_series: Iterator[ScheduledSeries]) -> Iterator[Series]:
        for scheduled in round_series:
            if score := stored.pop(scheduled.series.number, None):
                schedule.score(scheduled, score)
                forecast.skip(scheduled)
            else:
                in_play[scheduled.series.number] = scheduled
                forecast.start(scheduled)
                seated = tuple(
                    replace(bot, house=tournament.version_ids[entrant] in house)
                    for bot, entrant in zip(scheduled.series.bots, scheduled.seats, strict=True)
                )
                yield replace(scheduled.series, bots=seated, recording=recording)

    def fetch(digest: str) -> Bundle:
        with workspace.db.reading() as sql:
            return bots.bundle(sql, digest)

    with _claimed(workspace, tournament.id):
        with workspace.db.reading() as sql:
            stored = tournaments.scores(sql, tournament.id)
            house = bots.house_version_ids(sql)
        for round_series in schedule.rounds():
            forecast.expect(schedule.pairings)
            with closing(pool.run(unplayed(round_series), fetch)) as played:
                for series, record in played:
                    scheduled = in_play.pop(series.number)
                    with workspace.db.writing() as sql:
                        schedule.score(
                            scheduled, games.save(sql, tournament, scheduled, record.games, record.analysis)
                        )
                    forecast.end(scheduled, record.games)
                    advance(series.games)
        # Rating a long history needs the workers' memory. A contest's next tournament needs the workers.
        if tournament.first_game + schedule.format.most_games > _LONG_HISTORY and not tournament.lane:
            pool.rest()
        with workspace.db.writing() as sql:
            if tournaments.get(sql, tournament.id).finished_at is None:
                tournaments.finish(sql, tournament)
            return tournaments.get(sql, tournament.id)


def check_sandbox(tournament: Tournament, pool: Pool) -> None:
    if tournament.plan.conditions.sandboxed and pool.sandbox == "none":
        raise ArenaError(
            f"Tournament {tournament.id} began in a sandbox, so it cannot go on without one.", "needs_sandbox"
        )


def interrupted(workspace: Workspace) -> list[int]:
    """Return the unfinished tournaments that no command is playing, oldest first."""
    with workspace.db.reading() as sql:
        unfinished = tournaments.ids(sql, finished=False)
    return [number for number in unfinished if not _is_claimed(workspace, number)]


def to_resume(workspace: Workspace, number: int | None) -> Tournament:
    """Return the numbered tournament; or else the latest interrupted, unfinished or finished one."""
    numbers = interrupted(workspace) if number is None else [number]
    with workspace.db.reading() as sql:
        if numbers := numbers or tournaments.ids(sql, finished=False) or tournaments.ids(sql):
            return tournaments.get(sql, numbers[-1])
    raise ArenaError("There is no tournament to resume. Start one with `arena tournament`.", "which_results")


def games_played(workspace: Workspace, tournament: Tournament) -> int:
    with workspace.db.reading() as sql:
        return tournaments.totals(sql, tournament.id).games


@contextmanager
def _claimed(workspace: Workspace, number: int) -> Iterator[None]:
    """Lock a tournament, so that no other command plays it meanwhile.

    The lock only saves effort: two commands would still store each series once.
    """
    refusal = f"Another command is playing tournament {number}. Wait for it to end."
    with workspace.exclusive(f"tournament-{number}", refusal) as path:
        try:
            yield
        finally:
            remove_lock(path)


def _is_claimed(workspace: Workspace, number: int) -> bool:
    try:
        with _claimed(workspace, number):
            return False
    except ArenaError:
        return True
