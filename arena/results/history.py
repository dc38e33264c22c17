"""Stored games as flat rows, for a bot's history and for export."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from arena.store import bots, games
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.games import StoredSeries

Row = dict[str, Any]
Only = Literal["losses", "forfeits"] | None


def game_rows(sql: Connection, series: Iterable[StoredSeries]) -> Iterator[Row]:
    versions = {version.id: version for version in bots.every_version(sql)}
    for stored in series:
        first, second = (versions[version_id] for version_id in stored.versions)
        for game_id, game in enumerate(games.games_in(sql, stored), stored.first_game):
            yield {
                "id": game_id,
                "tournament": stored.tournament_id,
                "game": first.game,
                "bot0": first.name,
                "version0": first.number,
                "bot1": second.name,
                "version1": second.number,
                "winner": game.winner,
                "reason": game.reason,
                "played": game.played,
                "decisions": game.decisions,
            }


def games_of(sql: Connection, own: list[Version], against: list[Version] | None, only: Only) -> Iterator[Row]:
    """The games that any of these versions played, from its side, newest first."""
    versions = {version.id: version for version in bots.every_version(sql)}
    own_ids = {version.id for version in own}
    for stored in games.find_series(sql, version_ids=own_ids, newest_first=True):
        seat = 0 if stored.versions[0] in own_ids else 1
        version, opponent = versions[stored.versions[seat]], versions[stored.versions[1 - seat]]
        if against is not None and opponent not in against:
            continue
        for game_id, game in reversed(list(enumerate(games.games_in(sql, stored), stored.first_game))):
            wanted = {None: True, "losses": game.winner == 1 - seat, "forfeits": game.forfeiter == seat}
            if game.played and wanted[only]:
                yield {
                    "id": game_id,
                    "version": version.number,
                    "seat": seat,
                    "opponent": opponent.label,
                    "result": "draw" if game.winner is None else "win" if game.winner == seat else "loss",
                    "reason": game.reason,
                    "detail": game.detail if game.forfeiter == seat else "",
                    "decisions": game.decisions,
                }
