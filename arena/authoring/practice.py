"""Unrated games between two bots. None of them enters the database."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, zip_longest
from typing import NamedTuple

from arena.analysis.series import halves_of
from arena.authoring.checkpoint import Checkpoint, checkpoint
from arena.authoring.kept import Run
from arena.authoring.observations import Observations
from arena.authoring.resolve import Contender
from arena.games.dice import derive
from arena.records.opening import Opening
from arena.records.record import (
    SERIES_GAMES,
    Conditions,
    Extras,
    Series,
    SeriesRecord,
    mirrored,
    score_of,
)
from arena.records.saved_game import SavedGame, saved_games
from arena.runner.pools import Pool
from arena.stats.luck import Sums, less_luck
from arena.stats.score import Score
from arena.store.workspace import Workspace

_FEWEST_IN_A_HALF = 5


class Practice(NamedTuple):
    pool: Pool
    conditions: Conditions
    secret: bytes
    fresh: bool = False
    extras: Extras = Extras()
    opening: Opening = ()
    kept: Run | None = None
    checkpoint: Checkpoint | None = None

    @contextmanager
    def keeping(self, workspace: Workspace) -> Iterator["Practice"]:
        with closing(Run(workspace)) as run:
            yield self._replace(kept=run)

    @contextmanager
    def resumable(
        self, workspace: Workspace, bots: Sequence[Contender], task: object
    ) -> Iterator["Practice"]:
        """Keeps its games too. `task` is all else that decides which are played."""
        who = [(bot.label, bot.submission.bundle.digest, bot.setting) for bot in bots]
        whole = [task, who, self.conditions, self.fresh, self.extras, self.opening]
        with self.keeping(workspace) as practice, checkpoint(workspace, whole, self.secret) as saved:
            yield practice._replace(secret=saved.secret, checkpoint=saved) if saved else practice

    def ids(self, series: Series) -> list[str]:
        """What `arena replay` takes for each game of the series that has just ended, if it was kept."""
        return self.kept.ids(series) if self.kept else []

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
            opening=self.opening,
        )

    def in_order(
        self, series: Iterable[Series], bots: Sequence[Contender]
    ) -> Iterator[tuple[Series, SeriesRecord]]:
        """Plays series that are numbered in a row, and yields them in that order whichever ends first."""
        waiting = iter(series)
        for first in waiting:
            if not (self.checkpoint and (record := self.checkpoint.recall(first))):
                yield from self._played(chain([first], waiting), first.number, bots)
                return
            yield first, record

    def _played(
        self, series: Iterator[Series], due: int, bots: Sequence[Contender]
    ) -> Iterator[tuple[Series, SeriesRecord]]:
        bundles = {bot.submission.bundle.digest: bot.submission.bundle for bot in bots}
        early: dict[int, tuple[Series, SeriesRecord]] = {}
        with closing(self.pool.run(series, bundles.__getitem__)) as played:
            for one, record in played:
                early[one.number] = one, record
                while due in early:
                    one, record = early.pop(due)
                    if self.kept:
                        self.kept.add(one, record.games)
                    if self.checkpoint:
                        self.checkpoint.add(one, record)
                    yield one, record
                    due += 1


class Leg(NamedTuple):
    """A series of a match."""

    first_seat: int  # where the first bot sat
    games: list[SavedGame]
    record: SeriesRecord
    ids: list[str]  # of its games, if they were kept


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
        yield Leg(int(cuts[one.number][1]), saved_games(one, record.games), record, practice.ids(one))


class Match:
    """Sums up a match for its first bot, and keeps a game worth seeing."""

    def __init__(self) -> None:
        self.score, self.observations = Score(), Observations()
        self._halves = [Sums(), Sums()]
        self.first_game: SavedGame | None = None
        self.first_loss: SavedGame | None = None
        self.shown_id: str | None = None  # of the first loss, or else of the first game

    def add(self, leg: Leg) -> None:
        self.score += score_of(leg.record.games, leg.first_seat)
        if analysis := leg.record.analysis:
            for odd, sums in enumerate(halves_of(leg.record.games, analysis, range(len(leg.games)))):
                self._halves[odd] += sums.swapped() if leg.first_seat else sums
        for game, game_id in zip_longest(leg.games, leg.ids):
            self.observations.add(game.names, game.record, game_id)
            if not self.first_game:
                self.first_game, self.shown_id = game, game_id
            if not self.first_loss and game.record.winner == 1 - leg.first_seat:
                self.first_loss, self.shown_id = game, game_id

    def share_without_luck(self) -> float | None:
        """None if there are too few analysed games to say."""
        even, odd = self._halves
        if min(even.games, odd.games) < _FEWEST_IN_A_HALF:
            return None
        return min(max(0.5 + less_luck(even, odd)[0] / (even.games + odd.games), 0), 1)
