"""The games that get a replay. They are chosen from their records, so none is played to find out."""

from collections.abc import Iterator
from typing import NamedTuple

from arena.errors import ArenaError
from arena.records.record import GameRecord, game_key
from arena.records.saved_game import SavedGame
from arena.results.leaderboard import RatedBot
from arena.site import paths
from arena.site.field import Field
from arena.store import games, site_queries
from arena.store.database import Connection

FEW_PAIRINGS = 6  # a board with no more than these shows a quick win beside each long one


class Highlight(NamedTuple):
    why: str
    winner: RatedBot
    loser: RatedBot
    tournament_id: int
    saved: SavedGame  # without anything that a bot wrote
    path: str


def choose(sql: Connection, field: Field) -> list[Highlight]:
    """For each pairing with a page, wins by both sides. A replay gives its dice away, so none is
    taken from a tournament that is still running."""
    return [
        highlight
        for high, low in field.pairings.values()
        for winner, loser in ((high, low), (low, high))
        for highlight in _wins(sql, field, winner, loser)
    ]


def _wins(sql: Connection, field: Field, winner: RatedBot, loser: RatedBot) -> Iterator[Highlight]:
    first_game = site_queries.last_win(sql, field.id, winner.version.id, loser.version.id)
    if first_game is None:
        return
    stored = games.series_of(sql, first_game)
    records = games.games_in(sql, stored)
    seat = stored.versions.index(winner.version.id)
    won = [place for place, record in enumerate(records) if record.winner == seat and record.played]
    if not won:
        raise ArenaError(
            f"The record of game {first_game}'s series disagrees with its totals. Restore a backup."
        )
    won = [place for place in won if records[place].reason == "rules"] or won[:1]
    won.sort(key=lambda place: -len(records[place].actions))
    long = won[len(won) // 4]  # the very longest are tedious
    places = {long: _why(records[long], field.score(winner.version.id, loser.version.id).lean, len(won))}
    if len(field.pairings) <= FEW_PAIRINGS:
        places.setdefault(won[-1], "A quick win")
    first, second = (field.versions[version].name for version in stored.versions)
    for place, why in places.items():
        game_id, key = first_game + place, game_key(stored.key, place)
        saved = SavedGame(field.conditions, (first, second), key, records[place].seen_by(), game_id)
        yield Highlight(why, winner, loser, stored.tournament_id, saved, paths.replay(game_id))


def _why(record: GameRecord, lean: str, wins: int) -> str:
    if record.reason != "rules":
        return f"A forfeit ({record.reason})"
    return "An upset" if lean == "behind" else "A long fight" if wins > 1 else "A win"
