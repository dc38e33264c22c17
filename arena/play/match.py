"""A match: a set number of unrated games between two bots."""

from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import NamedTuple

from arena.play.lookup import Bot
from arena.play.session import Deal, Session
from arena.records.played import GameId, Side
from arena.records.record import mirrored
from arena.records.saved_game import SavedGame
from arena.stats.luck import Half, Sums
from arena.stats.score import Score, SeriesTally, Share, Tally

_FEWEST_TO_TAKE_LUCK_OUT = 10  # games
_MOST_UNUSABLE = 100  # Play for training stops after this many unusable games in a row.


def play_match(session: Session, bot: Bot, rival: Bot, games: int) -> Iterator[Side]:
    """Yield a match's series. The bot has seat 0 for the first half, and the second half repeats its dice."""
    return chain.from_iterable(session.play(_deals(session, bot, rival, games)))


def _deals(session: Session, bot: Bot, rival: Bot, games: int) -> list[Deal]:
    """Split a match into requests for one series each. Those with the bot in seat 0 come first."""
    series = mirrored(games, session.series_games)
    deals = (Deal(bot, rival, dice, length, seats=(int(swapped),)) for dice, swapped, length in series)
    return sorted(deals, key=lambda deal: deal.seats)


def play_for_training(
    session: Session, bot: Bot, rival: Bot, games: int, use: Callable[[SavedGame], bool]
) -> Iterator[Side]:
    """Yield series, passing each game to `use`, until `use` has returned True `games` times.

    Play also stops when it has refused a hundred games in a row.

    No dice are repeated, as two like bots would then play each game twice.
    """
    dice, unusable = count(), 0
    while games and unusable < _MOST_UNUSABLE:
        deals = [deal._replace(dice=next(dice)) for deal in _deals(session, bot, rival, games)]
        for [side] in session.play(deals):
            for game in side.played.games():
                games, unusable = (games - 1, 0) if use(game) else (games, unusable + 1)
            yield side


class Example(NamedTuple):
    """The game of a match that its author is shown: the bot's first loss, or else the first game."""

    game: SavedGame
    id: GameId | None
    is_loss: bool


class MatchSummary:
    """Adds up a match's series from the first bot's side: its score, and a game to show its author."""

    def __init__(self) -> None:
        self.example: Example | None = None  # its first loss, or else the first game
        self._series: list[SeriesTally] = []  # the bot is number 0, and its rival 1
        self._halves: list[Half] = []

    def add(self, side: Side) -> None:
        played, seat = side
        numbers = seat, 1 - seat  # of the bots in seats 0 and 1
        house = [number for number, bot in zip(numbers, played.series.bots, strict=True) if bot.house]
        self._series.append(SeriesTally.of_series(*numbers, Side(played, 0).score, house))
        if played.record.analysis:
            outcomes = side.outcomes()
            self._halves += [Half(0, 1, bool(odd), Sums.of(outcomes[odd::2])) for odd in (0, 1)]
        losses = [place for place, game in enumerate(played.record.games) if game.winner == 1 - seat]
        if self.example is None or (losses and not self.example.is_loss):
            place = losses[0] if losses else 0
            self.example = Example(played.game(place), played.id_of(place), bool(losses))

    def score(self) -> Score:
        return sum(self._tallies(), Tally(0, 1)).score

    def without_luck(self) -> Share | None:
        """Return the first bot's score with the luck taken out, or None if too few games were analysed."""
        if sum(half.sums.games for half in self._halves) < _FEWEST_TO_TAKE_LUCK_OUT:
            return None
        from arena.stats import without_luck  # numpy takes longer to import than a short match takes to play

        return without_luck.shares(self._tallies(), self._halves)[0, 1]

    def _tallies(self) -> list[Tally]:
        if len(self._series) <= 2:  # one series in each seat cannot show how a bot varies by series
            return list(self._series)
        from arena.stats.form import allow_for_form

        return allow_for_form(self._series)
