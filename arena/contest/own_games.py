"""The rated games that a competitor may see: their own, without what the opponent's bot wrote."""

from itertools import islice
from typing import NamedTuple

from arena.errors import ArenaError, Refusal
from arena.people.entries import own_versions
from arena.records.saved_game import SavedGame
from arena.reports import history
from arena.reports.history import Only
from arena.store import bots, games
from arena.store import contest as contest_queries
from arena.store.bots import Version
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.tables import Row
from arena.support.text import excerpt


class GameFilter(NamedTuple):
    """Which of a competitor's games to list."""

    game: str
    limit: int
    bot: str | None = None  # NAME or NAME@N
    against: str | None = None  # NAME or NAME@N
    only: Only = None
    before: int | None = None  # only games with a lower id


def listed(workspace: Workspace, competitor: Competitor, wanted: GameFilter) -> list[Row]:
    """Return a competitor's games, newest first. A game is `live` until its tournament ends."""
    with workspace.db.reading() as sql:
        own = own_versions(sql, competitor.id, wanted.game)
        rivals = _called(wanted.against, bots.every_version(sql, wanted.game)) if wanted.against else None
        rows = history.rows(history.rated(sql, _called(wanted.bot, own), rivals, wanted.before), wanted.only)
        live = contest_queries.live_games(sql)
        return [row | {"live": any(row["id"] in ids for ids in live)} for row in islice(rows, wanted.limit)]


def latest(workspace: Workspace, competitor: Competitor, version: Version, limit: int) -> list[Row]:
    """Return a version's newest games that can be opened or, if it has none, its newest live ones."""
    wanted = GameFilter(version.game, limit, version.label)
    newest = listed(workspace, competitor, wanted)
    if not (newest and newest[0]["live"]):
        return newest
    with workspace.db.reading() as sql:
        start = min(
            (ids.start for ids in contest_queries.live_games(sql) if newest[0]["id"] in ids), default=None
        )
    return listed(workspace, competitor, wanted._replace(before=start)) or newest


def opponents(workspace: Workspace, competitor: Competitor, game: str) -> list[str]:
    """Return the names of the bots that a competitor's bots have played."""
    with workspace.db.reading() as sql:
        met = games.opponents(sql, [version.id for version in own_versions(sql, competitor.id, game)])
        return list(dict.fromkeys(v.name for v in bots.every_version(sql, game) if v.id in met))


def load(workspace: Workspace, competitor: Competitor, game_id: int) -> tuple[SavedGame, tuple[int, ...]]:
    """Return one of a competitor's games, with the seats that their bots had in it."""
    with workspace.db.reading() as sql:
        try:
            seated = games.series_of(sql, game_id).versions
        except ArenaError:
            seated = (0, 0)
        own = {version.id for version in own_versions(sql, competitor.id)}
        if not (seats := tuple(seat for seat in (0, 1) if seated[seat] in own)):
            raise Refusal("not_found", f"You have no game {game_id}.")
        if any(game_id in ids for ids in contest_queries.live_games(sql)):
            raise Refusal(
                "live", f"The dice of game {game_id} are secret until its tournament ends. Try again then."
            )
        return games.load(sql, game_id).seen_by(seats), seats


def _called(wanted: str | None, versions: list[Version]) -> list[Version]:
    """Return the versions that NAME or NAME@N stands for, or all of them if no name is given."""
    if not wanted:
        return versions
    if found := [v for v in versions if name_key(wanted) in (name_key(v.name), name_key(v.label))]:
        return found
    names = ", ".join(dict.fromkeys(version.name for version in versions)) or "none yet"
    raise Refusal("not_found", f"{excerpt(wanted, 70)!r} is not one of these bots: {excerpt(names)}.")
