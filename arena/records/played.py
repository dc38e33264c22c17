"""A finished series with its games, in one form whether it was rated, kept as practice or not stored."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from arena.games.evaluator import result
from arena.records.record import (
    Reanalysis,
    RecordingOptions,
    SeatedBot,
    Series,
    SeriesRecord,
    game_key,
    score_of,
)
from arena.records.saved_game import SavedGame
from arena.stats.score import Score

GameId = int | str  # A rated game's id is a number, and a practice game's is like "p3.12".


class PlayedSeries(NamedTuple):
    """A finished series: what was asked for, and the record of its games."""

    series: Series
    record: SeriesRecord
    ids: Sequence[GameId] = ()  # the games' ids, or empty if the games are not kept
    versions: tuple[int, int] | None = None  # the bots' version numbers by seat, if they are stored

    def id_of(self, place: int) -> GameId | None:
        return self.ids[place] if self.ids else None

    def game(self, place: int) -> SavedGame:
        """Return the game at index `place`, with all that is needed to replay it."""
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
        """Return a copy of the series that has only its first `games` games."""
        record = SeriesRecord(self.record.games[:games])
        return self._replace(series=replace(self.series, games=len(record.games)), record=record)

    def to_analyse(self, number: int, recording: RecordingOptions) -> Reanalysis:
        """Return a job for a worker to analyse these games without playing them again."""
        series = replace(self.series, number=number, bots=(), recording=recording)
        return Reanalysis(**asdict(series), recorded=self.record.games)

    def games(self) -> list[SavedGame]:
        return [self.game(place) for place in range(len(self.record.games))]


class Side(NamedTuple):
    """A played series, from the point of view of the bot in one seat."""

    played: PlayedSeries
    seat: int

    @property
    def bot(self) -> SeatedBot:
        return self.played.series.bots[self.seat]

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
