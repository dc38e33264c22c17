"""The stored bots, and the games that they have played."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from arena.records.saved_game import SavedGame
from arena.results.game_rows import Only, fits, row_of
from arena.store import bots, games
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.tables import Row


class Search(NamedTuple):
    own: list[Version]
    against: list[Version] | None = None
    only: Only = None
    before: int | None = None  # a game's id
    limit: int = 20


def stored_versions(workspace: Workspace, game: str | None) -> list[Version]:
    with workspace.db.reading() as sql:
        return bots.every_version(sql, game)


def stored_game(workspace: Workspace, game_id: int) -> SavedGame:
    with workspace.db.reading() as sql:
        return games.load(sql, game_id)


def read(workspace: Workspace, search: Search) -> list[Row]:
    with workspace.db.reading() as sql:
        return load(sql, search)


def load(sql: Connection, search: Search) -> list[Row]:
    """Newest first. A game between two of its own is told once, by the newer side that fits the search."""
    return list(islice(_rows(sql, search), search.limit))


def _rows(sql: Connection, search: Search) -> Iterator[Row]:
    versions = {version.id: version for version in bots.every_version(sql)}
    own = {version.id for version in search.own}
    rivals = versions.keys() if search.against is None else {version.id for version in search.against}
    for stored in games.find_series(sql, version_ids=own, before_game=search.before, newest_first=True):
        seated = stored.versions
        seats = [seat for seat in (0, 1) if seated[seat] in own and seated[1 - seat] in rivals]
        seats.sort(key=seated.__getitem__, reverse=True)
        records = games.games_in(sql, stored) if seats else []
        for game_id, game in reversed(list(enumerate(records, stored.first_game))):
            fitting = [seat for seat in seats if fits(game, seat, search.only)]
            if fitting and (search.before is None or game_id < search.before):
                seat = fitting[0]
                yield {
                    "id": game_id,
                    "bot": versions[seated[seat]].name,
                    "version": versions[seated[seat]].number,
                    "opponent": versions[seated[1 - seat]].label,
                    **row_of(game, seat),
                }
