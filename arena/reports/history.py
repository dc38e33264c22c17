"""Finds games that were played, whether they are rated or practice.

The database is imported only when it is asked for, as that takes longer than reading a practice game.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from arena.bots.params import name_in, split_setting
from arena.records.played import PlayedSeries, Side
from arena.records.record import SeatedBot
from arena.records.saved_game import SavedGame, read_game
from arena.store import practice
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.tables import Row

if TYPE_CHECKING:
    from arena.store.bots import Version
    from arena.store.database import Connection

Only = Literal["losses", "forfeits"] | None
# A history lists a bot's series, newest first. Each has the bot's side, or both sides if it played itself.
History = Iterable[list[Side]]


def find_saved_game(workspace: Workspace, reference: str) -> SavedGame:
    """Load a rated game by its number, a practice game by its id, or a saved game from its file."""
    if practice.is_id(reference):
        played, place = practice.find(workspace, reference)
        return played.game(place)
    if (number := game_number(reference)) is None:
        return read_game(Path(reference))
    from arena.store import games

    with workspace.db.reading() as sql:
        return games.load(sql, number)


def game_number(reference: str) -> int | None:
    """Return the rated game's id that `reference` spells, or None if it is not a number."""
    return int(reference[:30]) if reference.isascii() and reference.isdigit() else None


def every_version(workspace: Workspace, game: str | None) -> list["Version"]:
    """Return every stored version of a game's bots or, with no game, of all bots."""
    from arena.store import bots

    with workspace.db.reading() as sql:
        return bots.every_version(sql, game)


def rated(
    sql: "Connection",
    own: Collection["Version"],
    against: Collection["Version"] | None = None,
    before: int | None = None,
    with_logs: bool = False,
) -> History:
    """Yield the rated series of the versions `own`, newest first, optionally only those `against` others.

    Where two versions in `own` met, the newer one's side comes first.
    """
    from arena.store import games

    ours, theirs = {version.id for version in own}, {version.id for version in against or ()}
    for stored in games.find_series(sql, version_ids=ours, before_game=before, newest_first=True):
        seated = stored.versions
        seats = [seat for seat in (0, 1) if seated[seat] in ours]
        if seats := [seat for seat in seats if against is None or seated[1 - seat] in theirs]:
            played = games.played(sql, stored, with_logs)
            played = played if before is None else played.first(before - stored.first_game)
            yield [Side(played, seat) for seat in sorted(seats, key=seated.__getitem__, reverse=True)]


def rated_rows(
    workspace: Workspace,
    own: Collection["Version"],
    against: Collection["Version"] | None,
    only: Only,
    limit: int,
) -> list[Row]:
    """Return a row for each of some versions' newest rated games."""
    with workspace.db.reading() as sql:
        return list(islice(rows(rated(sql, own, against), only), limit))


def practised(
    workspace: Workspace, game: str, bot: SeatedBot | None, against: SeatedBot | None = None
) -> History:
    """Yield the practice series of a bot, or of any bot, newest first."""
    for played, first_seat in chain.from_iterable(practice.runs(workspace, game)):
        seats = _seats_of(played, bot) if bot else [first_seat, 1 - first_seat]
        if seats := [seat for seat in seats if not against or 1 - seat in _seats_of(played, against)]:
            yield [Side(played, seat) for seat in seats]


def last_practice(workspace: Workspace, game: str, bot: SeatedBot) -> list[Side]:
    """Return a bot's series from the newest run (one command's games) that has any, newest first.

    If the run has several versions or settings of the bot, only the best match is taken.
    """
    for run in map(list, practice.runs(workspace, game)):
        if namesakes := [played.series.bots[seat] for played, _ in run for seat in _seats_of(played, bot)]:
            label = max(namesakes, key=lambda seated: _likeness(seated, bot)).name
            return [
                side if side.bot.name == label else side._replace(seat=1 - side.seat)
                for side in run
                if label in side.played.series.names
            ]
    return []


def rows(history: History, only: Only) -> Iterator[Row]:
    """Yield a row for each played game of a history, newest first.

    `only` keeps just the bot's losses or forfeits. A game against itself is shown from the first seat that
    fits.
    """
    return chain.from_iterable(_rows_of(sides, only) for sides in history)


def _rows_of(sides: list[Side], only: Only) -> Iterator[Row]:
    played = sides[0].played
    names, versions = played.series.names, played.versions
    for place, game in reversed(list(enumerate(played.record.games))):
        for _, seat in sides if game.played else ():
            if {None: True, "losses": game.winner == 1 - seat, "forfeits": game.forfeiter == seat}[only]:
                yield {
                    "id": played.id_of(place),
                    "bot": names[seat],
                    "name": names[seat],
                    "version": versions[seat] if versions else None,
                    "opponent": names[1 - seat] + (f"@{versions[1 - seat]}" if versions else ""),
                    "seat": seat,
                    "result": "draw" if game.winner is None else "win" if game.winner == seat else "loss",
                    "reason": game.reason,
                    "detail": game.detail if game.forfeiter == seat else "",
                    "decisions": game.decisions,
                }
                break


def _seats_of(played: PlayedSeries, bot: SeatedBot) -> list[int]:
    """Return the seats that have a bot's name, the best match first."""
    seated = played.series.bots
    seats = [seat for seat in (0, 1) if _name_matches(seated[seat], bot)]
    return sorted(seats, key=lambda seat: _likeness(seated[seat], bot), reverse=True)


def _likeness(seated: SeatedBot, bot: SeatedBot) -> tuple[bool, int]:
    """Return a key that ranks a bot's namesakes: first by having its files, then by the nearest label."""
    return seated.digest == bot.digest, _name_matches(seated, bot)


def _name_matches(seated: SeatedBot, bot: SeatedBot) -> int:
    """Count the forms of a seat's label that are the bot's name: whole, less its values, and bare.

    So a bare name matches any version, with any parameter values.
    """
    forms = [seated.name, split_setting(seated.name)[0], name_in(seated.name)]
    return sum(name_key(form) == name_key(bot.name) for form in forms)
