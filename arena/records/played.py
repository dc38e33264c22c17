"""A series that is over, in the one form that all readers take, wherever it is kept."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from arena.games.evaluator import result
from arena.records.record import RecordingOptions, Series, SeriesRecord, game_key, score_of
from arena.records.saved_game import SavedGame
from arena.stats.score import Score

GameId = int | str  # what `arena replay` takes: a number for a rated game, or "p3.12" for a practice game


class PlayedSeries(NamedTuple):
    series: Series
    record: SeriesRecord
    ids: Sequence[GameId] = ()  # of its games; empty if they are not kept
    versions: tuple[int, int] | None = None  # of stored bots, by seat

    def id_of(self, place: int) -> GameId | None:
        return self.ids[place] if self.ids else None

    def game(self, place: int) -> SavedGame:
        series, game_id = self.series, self.id_of(place)
        return SavedGame(
            conditions=series.conditions,
            names=series.names,
            key=game_key(series.key, series.first_game + place),
            record=self.record.games[place],
            id=game_id if isinstance(game_id, int) else None,
            opening=series.opening,
        )

    def first(self, games: int) -> "PlayedSeries":
        """Cut the series down to its first games."""
        record = SeriesRecord(self.record.games[:games])
        return self._replace(series=replace(self.series, games=len(record.games)), record=record)

    def to_analyse(self, number: int, recording: RecordingOptions) -> Series:
        """Return the order for a worker to analyse these games, without playing them again."""
        return replace(
            self.series, number=number, bundles=(), recording=recording, recorded=self.record.games
        )

    def games(self) -> list[SavedGame]:
        return [self.game(place) for place in range(len(self.record.games))]


class Side(NamedTuple):
    """A played series, from the point of view of the bot in one seat."""

    played: PlayedSeries
    seat: int

    @property
    def score(self) -> Score:
        return score_of(self.played.record.games, self.seat)

    def outcomes(self) -> list[tuple[float, float]]:
        """Return the bot's result and luck in each game. Luck is 0 if it was not worked out."""
        games, analysis = self.played.record.games, self.played.record.analysis
        results = [result(game.winner) for game in games]
        lucks = [one.luck for one in analysis.lucks] if analysis else [0.0] * len(games)
        pairs = zip(results, lucks, strict=True)
        return [(1 - share, -luck) for share, luck in pairs] if self.seat else list(pairs)
