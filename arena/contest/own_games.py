"""The rated games that a competitor may see: their own, without what the opponent's bot wrote."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from arena.errors import ArenaError, Refusal
from arena.people.entries import own_versions
from arena.records.saved_game import SavedGame
from arena.reports import cache_paths, history
from arena.reports.history import Only
from arena.store import bots, contest_queries, games
from arena.store.bots import Version
from arena.store.database import Connection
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


class OpenGames(NamedTuple):
    """A competitor's games that can be replayed, as their tournaments have ended, newest first."""

    rows: list[Row]
    skipped_live: bool  # whether any game was left out because its tournament has not ended


def listed(workspace: Workspace, competitor: Competitor, wanted: GameFilter) -> list[Row]:
    """Return a competitor's games, newest first. A game is `live` until its tournament ends."""
    with workspace.db.reading() as sql:
        rows = _rows(sql, competitor, wanted)
        live = contest_queries.live_games(sql)
        found = list(islice(rows, wanted.limit))
    for row in found:
        row["detail"] = cache_paths.hidden_in_text(row["detail"], workspace.cache)
        row["live"] = any(row["id"] in ids for ids in live)
    return found


def openable(workspace: Workspace, competitor: Competitor, wanted: GameFilter) -> OpenGames:
    """Return a competitor's games in tournaments that have ended."""
    with workspace.db.reading() as sql:
        live, found = contest_queries.live_games(sql), OpenGames([], skipped_live=False)
        rows = _rows(sql, competitor, wanted)
        while len(found.rows) < wanted.limit and (row := next(rows, None)):
            if unfinished := next((ids for ids in live if row["id"] in ids), None):
                # Search again from before that tournament, so that its other games need not be read.
                rows = _rows(sql, competitor, wanted._replace(before=unfinished.start))
                found = found._replace(skipped_live=True)
            else:
                found.rows.append(row)
    return found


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
        return cache_paths.hidden_in_game(games.load(sql, game_id).seen_by(seats), workspace.cache), seats


def _rows(sql: Connection, competitor: Competitor, wanted: GameFilter) -> Iterator[Row]:
    own = own_versions(sql, competitor.id, wanted.game)
    rivals = _called(wanted.against, bots.every_version(sql, wanted.game)) if wanted.against else None
    return history.rows(history.rated(sql, _called(wanted.bot, own), rivals, wanted.before), wanted.only)


def _called(wanted: str | None, versions: list[Version]) -> list[Version]:
    """Return the versions that NAME or NAME@N stands for, or all of them if no name is given."""
    if not wanted:
        return versions
    if found := [v for v in versions if name_key(wanted) in (name_key(v.name), name_key(v.label))]:
        return found
    names = ", ".join(dict.fromkeys(version.name for version in versions)) or "none yet"
    raise Refusal("not_found", f"{excerpt(wanted, 70)!r} is not one of these bots: {excerpt(names)}.")
