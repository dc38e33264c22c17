"""Chooses the games that get a replay on the site.

Stored figures suggest the comebacks and close finishes, and a game's own graph must then bear the label out.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from arena.errors import ArenaError
from arena.records.record import GameLuck, GameRecord, game_key, score_of
from arena.records.saved_game import SavedGame
from arena.site import paths
from arena.site.field import Field
from arena.site.paths import Link
from arena.site.render import cause_in_words
from arena.site.writer import Writer
from arena.store import games, luck, site_queries
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.games import StoredSeries
from arena.support.text import counted

EVERY_GAME = range(2**62)
_NOTABLE = COMEBACK, CLOSE_FINISH, UPSET, FORFEIT = "A comeback", "A close finish", "An upset", "A forfeit"
_COMEBACK_CHANCE = 0.3  # A comeback's winner fell to this chance or less.
_CLOSE_MARGIN = 0.2  # A close finish was no further than this from even.
_TRIES = 3  # series, in case the newest are damaged
_CANDIDATES = 2  # games whose graphs are checked, for each of a comeback and a close finish


class Highlight(NamedTuple):
    """A game that the site offers to watch, with the path of its replay."""

    kind: str  # such as "A comeback"
    detail: str
    winner: Version
    loser: Version
    path: str


class ChosenGame(NamedTuple):
    """A game of a series that was chosen as a highlight, and the kind of highlight that it is."""

    place: int  # the game's index in its series
    kind: str


class Highlights:
    """Chooses one leaderboard's games to watch, and writes their replays.

    A replay reveals its dice, so none is taken from a tournament that is still running. Damaged games are
    reported and skipped.
    """

    def __init__(self, site: Writer, sql: Connection, field: Field) -> None:
        self._site, self._sql, self._field = site, sql, field
        self._written: set[int] = set()

    def wins(
        self, winner: int, loser: int, most: int, back: Link, among: range = EVERY_GAME
    ) -> list[Highlight]:
        """Choose up to `most` of `winner`'s wins over `loser`, from the last series that has any.

        Only that series affects the choice, so later series without a win do not change it.
        """
        for _ in range(_TRIES):
            if (start := site_queries.last_win(self._sql, self._field.id, winner, loser, among)) is None:
                break
            if found := self._from_series(start, back, most, lambda *series: self._wins(winner, *series)):
                return found
            among = range(among.start, start)
        return []

    def forfeit(self, game_id: int, back: Link) -> list[Highlight]:
        """Write the replay of a forfeited game, and return it in a list, which is empty if it is damaged."""
        return self._from_series(
            game_id, back, 1, lambda stored, _: [ChosenGame(game_id - stored.first_game, FORFEIT)]
        )

    def _wins(self, winner: int, stored: StoredSeries, records: list[GameRecord]) -> Iterator[ChosenGame]:
        seat = stored.versions.index(winner)
        won = [place for place, record in enumerate(records) if record.winner == seat and record.played]
        fought = [place for place in won if records[place].reason == "rules"]
        if not fought:
            yield from (ChosenGame(place, FORFEIT) for place in won[:1])
            return
        upset = self._field.score(winner, stored.versions[1 - seat]).lean == "behind"
        lucks = None
        with self._site.skipping_damage():
            lucks = luck.lucks_in(self._sql, stored.id, stored.first_game)
        exciting: Iterable[ChosenGame] = ()
        if lucks and len(lucks) == len(records):
            # The order differs by side, so that the two sides of a pairing show different kinds of game.
            kinds = (COMEBACK, CLOSE_FINISH) if 2 * len(won) >= len(records) else (CLOSE_FINISH, COMEBACK)
            wins = {place: lucks[place] for place in fought}
            exciting = self._comebacks_and_close_finishes(stored, records, wins, seat, kinds)
        for choice in chain(exciting, _by_length(fought, records)):
            yield choice._replace(kind=UPSET) if upset else choice
            upset = False

    def _comebacks_and_close_finishes(
        self,
        stored: StoredSeries,
        records: list[GameRecord],
        wins: dict[int, GameLuck],
        seat: int,
        kinds: Iterable[str],
    ) -> Iterator[ChosenGame]:
        """Yield one of a seat's wins for each of these kinds, if its stored figures and its graph qualify."""
        for kind in kinds:
            margins = {place: _margin(kind, figures, seat) for place, figures in wins.items()}
            likely = sorted((place for place in wins if margins[place] >= 0), key=lambda at: -margins[at])
            for place in likely[:_CANDIDATES]:
                graph = []
                with self._site.skipping_damage():
                    graph = self._site.graph(self._saved(stored, records[place], place))
                if graph and _margin(kind, _figures_of(graph), seat) >= 0:
                    yield ChosenGame(place, kind)
                    del wins[place]
                    break

    def _saved(self, stored: StoredSeries, record: GameRecord, place: int) -> SavedGame:
        first, second = (self._field.versions[version].name for version in stored.versions)
        key, game_id = game_key(stored.key, place), stored.first_game + place
        return SavedGame(self._field.conditions, (first, second), key, record.seen_by(), game_id)

    def _from_series(
        self,
        game_id: int,
        back: Link,
        most: int,
        choose: Callable[[StoredSeries, list[GameRecord]], Iterable[ChosenGame]],
    ) -> list[Highlight]:
        found: dict[int, Highlight] = {}
        with self._site.skipping_damage():
            stored = games.series_of(self._sql, game_id)
            records = games.games_in(self._sql, stored)
            _check_totals(stored, records)
            for choice in choose(stored, records):
                with self._site.skipping_damage():
                    found.setdefault(choice.place, self._shown(stored, records[choice.place], choice, back))
                if len(found) == most:
                    break
        return list(found.values())

    def _shown(self, stored: StoredSeries, record: GameRecord, choice: ChosenGame, back: Link) -> Highlight:
        """Write a game's replay, once, and return its highlight.

        It links back to the first page that chose it.
        """
        first, second = (self._field.versions[version] for version in stored.versions)
        game_id = stored.first_game + choice.place
        if game_id not in self._written:
            self._site.replay(paths.replay(game_id), self._saved(stored, record, choice.place), back)
            self._written.add(game_id)
        winner, loser = (second, first) if record.winner else (first, second)
        return Highlight(choice.kind, _detail(record), winner, loser, paths.replay(game_id))


def varied(highlights: Iterable[Highlight], most: int) -> list[Highlight]:
    """Pick up to `most` highlights: comebacks, close finishes, upsets and forfeits in turn, then others."""
    every = {game.path: game for game in highlights}.values()
    kinds = ([game for game in every if game.kind == kind] for kind in _NOTABLE)
    notable = [game for row in zip_longest(*kinds) for game in row if game]
    return [*notable, *(game for game in every if game.kind not in _NOTABLE)][:most]


def _margin(kind: str, figures: GameLuck, seat: int) -> float:
    """Return by how much a seat's win qualifies as a comeback or a close finish, or less than 0."""
    if kind == COMEBACK:
        return _COMEBACK_CHANCE - (1 - figures.highest if seat else figures.lowest)
    return _CLOSE_MARGIN - abs(figures.late - 0.5)


def _figures_of(graph: list[float]) -> GameLuck:
    """Return the range of a graph's chances, and its chance with a tenth of the steps to go."""
    return GameLuck(lowest=min(graph) / 100, highest=max(graph) / 100, late=graph[len(graph) * 9 // 10] / 100)


def _by_length(won: list[int], records: list[GameRecord]) -> Iterator[ChosenGame]:
    won = sorted(won, key=lambda place: -len(records[place].actions))
    long, quick = won[len(won) // 4], won[-1]  # The very longest games are tedious.
    differ = len(records[long].actions) > len(records[quick].actions)
    yield ChosenGame(long, "A long fight" if differ else "A win")
    yield ChosenGame(quick, "A quick win" if differ else "A win")


def _detail(record: GameRecord) -> str:
    if record.reason == "rules":
        return counted(len(record.actions), "turn")
    return f"the loser {cause_in_words(record.reason)}"


def _check_totals(stored: StoredSeries, records: list[GameRecord]) -> None:
    if score_of(records) != stored.score:
        raise ArenaError(
            f"The record of game {stored.first_game}'s series disagrees with its totals. Restore a backup."
        )
