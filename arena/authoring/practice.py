"""Unrated games between two bots. Nothing is stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from arena.analysis.series import halves_of
from arena.authoring.observations import Observations
from arena.authoring.resolve import Contender
from arena.games.dice import derive
from arena.records.record import (
    SERIES_GAMES,
    Conditions,
    Extras,
    Series,
    SeriesRecord,
    game_key,
    mirrored,
    score_of,
)
from arena.records.saved_game import SavedGame
from arena.runner.pools import Pool
from arena.stats.luck import Sums, less_luck
from arena.stats.score import Score

_FEWEST_IN_A_HALF = 5


class Practice(NamedTuple):
    pool: Pool
    conditions: Conditions
    secret: bytes
    fresh: bool = False
    extras: Extras = Extras()

    def series(
        self, number: int, seated: Sequence[Contender], deal: int, games: int, transcribe: bool = False
    ) -> Series:
        digests = seated[0].submission.bundle.digest, seated[1].submission.bundle.digest
        return Series(
            number=number,
            conditions=self.conditions,
            bundles=digests,
            key=derive(self.secret, "deal", deal),
            games=games,
            fresh=self.fresh,
            transcribe=transcribe,
            house=(seated[0].house, seated[1].house),
            extras=self.extras,
            names=(seated[0].label, seated[1].label),
            params=(seated[0].setting, seated[1].setting),
        )

    def in_order(
        self, series: Iterator[Series], bots: Sequence[Contender]
    ) -> Iterator[tuple[Series, SeriesRecord]]:
        """Plays series that are numbered from 0, and yields them in that order whichever ends first."""
        bundles = {bot.submission.bundle.digest: bot.submission.bundle for bot in bots}
        early: dict[int, tuple[Series, SeriesRecord]] = {}
        due = 0
        with closing(self.pool.run(series, bundles.__getitem__)) as played:
            for one, record in played:
                early[one.number] = one, record
                while due in early:
                    yield early.pop(due)
                    due += 1


class Leg(NamedTuple):
    """A series of a match."""

    first_seat: int  # where the first bot sat
    games: list[SavedGame]
    record: SeriesRecord


def match(
    practice: Practice,
    bots: Sequence[Contender],
    games: int,
    series_games: int = SERIES_GAMES,
    transcribe: bool = False,
) -> Iterator[Leg]:
    """The first bot has seat 0 in the first half of the games, rounded up."""
    cuts = sorted(mirrored(games, series_games), key=lambda cut: cut[1])
    seatings = (bots, bots[::-1])
    series = (
        practice.series(number, seatings[swapped], deal, length, transcribe)
        for number, (deal, swapped, length) in enumerate(cuts)
    )
    for one, record in practice.in_order(series, bots):
        swapped = cuts[one.number][1]
        names = seatings[swapped][0].label, seatings[swapped][1].label
        saved = [
            SavedGame(one.conditions, names, game_key(one.key, n), game)
            for n, game in enumerate(record.games)
        ]
        yield Leg(int(swapped), saved, record)


class Match:
    """Sums up a match for its first bot, and keeps a game worth seeing."""

    def __init__(self) -> None:
        self.score, self.observations = Score(), Observations()
        self._halves = [Sums(), Sums()]
        self.first_game: SavedGame | None = None
        self.first_loss: SavedGame | None = None

    def add(self, leg: Leg) -> None:
        self.score += score_of(leg.record.games, leg.first_seat)
        if analysis := leg.record.analysis:
            for odd, sums in enumerate(halves_of(leg.record.games, analysis, range(len(leg.games)))):
                self._halves[odd] += sums.swapped() if leg.first_seat else sums
        for game in leg.games:
            self.observations.add(game.names, game.record)
            self.first_game = self.first_game or game
            if game.record.winner == 1 - leg.first_seat:
                self.first_loss = self.first_loss or game

    def share_without_luck(self) -> float | None:
        """None if there are too few analysed games to say."""
        even, odd = self._halves
        if min(even.games, odd.games) < _FEWEST_IN_A_HALF:
            return None
        return min(max(0.5 + less_luck(even, odd)[0] / (even.games + odd.games), 0), 1)
