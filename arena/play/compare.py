"""Plays until a sequential test can say which of two bots a tournament would find stronger.

Games come in batches of two kinds. A *round* is a full-length series against each rival, in both seats.
*Singles* are lone games with new processes, which show whether a bot plays alike in every process.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, count, tee
from statistics import fmean
from typing import NamedTuple

from arena.play.lookup import Bot
from arena.play.session import Deal, Session, mean_outcomes
from arena.records.played import Side
from arena.records.record import SERIES_GAMES, GameRecord
from arena.stats.score import Score
from arena.stats.sequential import UNDECIDED, Behaviour, SequentialTest, Verdict

DEFAULT_MAX_GAMES, DEFAULT_MARGIN = 20_000, 0.02
_SINGLES = 48  # the number of singles in a batch, if series are of the default length
_SINGLES_IF_VARYING = 4  # batches of singles for each round, if the bots' play varies


class Comparison(NamedTuple):
    """The state of a comparison between a new and an old bot: the verdict so far, and its evidence."""

    result: Verdict
    games: int
    series_games: int
    behaviour: Behaviour | None  # None if no game was played again to find out
    finished: float  # the share of the new bot's games that nobody forfeited
    as_played: float  # the score, with its luck
    plain_games: int | None  # how many games with luck left in would tell as much; None if it was left in
    against_field: tuple[float, float] | None  # the new and the old bot's scores, as played
    expected_games: int  # how many games the whole comparison will probably take

    def meets(self, required: str, margin: float) -> bool:
        """Say whether the new bot is shown to be what is `required`: "better" or "not-worse".

        Not worse means a score at most `margin` below one half. Games that were all forfeited show neither.
        """
        if not self.finished or self.result.verdict == "worse":
            return False
        within_margin = 0.5 - self.result.low <= margin * self.finished
        return self.result.verdict == "better" or (required != "better" and within_margin)


class _Batch(NamedTuple):
    """The games that are played before the sequential test is next asked for a verdict."""

    long: list[Deal]  # a round: full-length series against each rival, in both seats
    singles: list[Deal]

    @property
    def games(self) -> int:
        return sum(deal.games * len(deal.seats) for deal in (*self.long, *self.singles))


class _Plan(NamedTuple):
    subjects: list[Bot]  # the new bot and, against a field, the old one; they get the same dice
    rivals: Sequence[Bot]
    length: int  # of a series

    def batches(self, behaviour: Behaviour, first: int) -> Iterator[_Batch]:
        """Yield batches of games without end, mixing full-length series and single games.

        The mix follows `behaviour`, which is what the test has seen of how the bots repeat their moves.
        "repeatable" takes turns between a round and single games that repeat some of it, "varying" gets
        mostly single games, and any other only series. The batches are numbered from `first`, and a batch's
        number chooses its dice.
        """
        for number in count(first):
            if number == 0:
                yield _Batch(self._round(0), self._singles(0))
            elif behaviour == "repeatable" and number % 2 and self._singles(0):
                yield _Batch([], self._singles(number - 1, earlier=1))
            elif behaviour == "varying" and number % (_SINGLES_IF_VARYING + 1):
                yield _Batch([], self._singles(number))
            else:
                yield _Batch(self._round(number), [])

    def _round(self, number: int) -> list[Deal]:
        return [
            Deal(bot, rival, f"{number}/{place}", self.length)
            for place, rival in enumerate(self.rivals)
            for bot in self.subjects
        ]

    def _singles(self, number: int, earlier: int = 0) -> list[Deal]:
        """Return one-game deals with the dice of batch `number`, spread over rivals, seats and game numbers.

        `earlier` is subtracted from each game number, which gives other games of the same series.
        """
        seatings = [(place, seat) for place in range(len(self.rivals)) for seat in (0, 1)]
        wanted = _SINGLES * min(self.length, SERIES_GAMES) // SERIES_GAMES
        # Every rival and seat gets as many games. If too few are wanted, each gets one, given enough places.
        seatings *= max(wanted // len(seatings), int(self.length >= len(seatings) > wanted > 0))
        return [
            Deal(
                bot,
                self.rivals[place],
                dice=f"{number}/{place}",
                games=1,
                seats=(seat,),
                first_game=(-1 - earlier - at * self.length // len(seatings)) % self.length,
            )
            for at, (place, seat) in enumerate(seatings)
            for bot in self.subjects
        ]


def compare(
    session: Session,
    new: Bot,
    old: Bot,
    field: Sequence[Bot],
    max_games: int,
    margin: float,
) -> Iterator[Comparison]:
    """Play a new bot and an old one, yielding the comparison so far, until the first verdict.

    If a `field` of other bots is given, the two do not play each other. Both meet the field with the same
    dice, and the score is a half plus half the new bot's lead. Series are shortened only if one round would
    not fit in `max_games`.
    """
    plan = _Plan([new, old] if field else [new], field or [old], 1 if session.fresh else session.series_games)
    while plan.length > 1 and next(plan.batches("repeatable", 0)).games > max_games:
        plan = plan._replace(length=min(plan.length - 1, max_games))
    tally = _Tally(plan, margin, max_games)
    while True:
        behaviour = tally.test.behaviour
        # The first batch is played alone, as it decides which kind comes next.
        budget = max_games - tally.games if tally.games else 0
        batches, queued = tee(
            _within(budget, plan.batches(behaviour, tally.batches), at_least=not tally.games)
        )
        games_before = tally.games
        with closing(session.play(chain.from_iterable(chain(*batch) for batch in queued))) as results:
            for batch in batches:
                tally.begin(batch)
                for _ in chain(*batch):
                    yield tally.comparison()
                    tally.add(next(results))
                tally.end_batch()
                yield (so_far := tally.comparison())
                if so_far.result.verdict != "undecided" or tally.shows_nothing():
                    return
                if tally.test.behaviour != behaviour:
                    break
        if tally.games == games_before:
            return


def depends_on_history(session: Session, bot: Bot, rival: Bot) -> bool:
    """Say whether either bot plays a game differently late in a series than it does in a new process.

    If two new processes also differ, the bot may just be random, and the answer is False.
    """
    places = range(session.series_games - 1, 0, -max(session.series_games // 6, 1))
    singles = [Deal(bot, rival, 0, games=1, seats=(0,), first_game=place) for place in places]
    long, *rest = (
        side.played.record.games
        for [side] in session.play(
            [Deal(bot, rival, 0, session.series_games, seats=(0,)), *singles, *singles]
        )
    )
    once, again = rest[: len(places)], rest[len(places) :]
    is_random = not all(_is_same(this, that) for [this], [that] in zip(once, again, strict=True))
    return not is_random and not all(
        _is_same(game, long[at]) for [game], at in zip(once, places, strict=True)
    )


def _within(games: int, batches: Iterator[_Batch], at_least: bool) -> Iterator[_Batch]:
    """Yield the first batches that fit in a budget of `games`.

    With `at_least`, the first is always yielded.
    """
    for batch in batches:
        if (games := games - batch.games) < 0 and not at_least:
            return
        at_least = False
        yield batch


class _Tally:
    """Feeds the results of each batch of games to the sequential test, and keeps the bots' scores."""

    def __init__(self, plan: _Plan, margin: float, max_games: int) -> None:
        self.test, self.games, self.batches = SequentialTest(), 0, 0
        self._plan, self._margin, self._max_games = plan, margin, max_games
        self._luckless = False  # whether any game's luck was worked out
        self._result = UNDECIDED
        self._scores = [Score() for _ in plan.subjects]
        self._finished = self._expected_games = 0
        self._batch = _Batch([], [])
        self._played: list[list[Side]] = []  # the results so far of the current batch, by deal
        self._last_round: list[list[Side]] = []

    def begin(self, batch: _Batch) -> None:
        """Start on a batch, and estimate how many such batches a verdict will take."""
        self._batch, self._played = batch, []
        growth = self.test.growth_needed(self._result, self._margin) if self.batches else 1
        batches = max(math.ceil(self.games * (growth - 1) / batch.games), 1)
        self._expected_games = min(self.games + batches * batch.games, self._max_games)

    def add(self, sides: list[Side]) -> None:
        """Count the batch's next deal. Only full-length series count towards the scores as played."""
        score, place = sum((side.score for side in sides), Score()), len(self._played)
        self._played.append(sides)
        self.games += score.games
        self._luckless |= any(played.record.analysis for played, _ in sides)
        if place < len(self._batch.long):
            subject = place % len(self._plan.subjects)
            self._scores[subject] += score
            if subject == 0:
                games = (game for played, _ in sides for game in played.record.games)
                self._finished += sum(game.forfeiter is None for game in games)

    def end_batch(self) -> None:
        subjects = len(self._plan.subjects)
        long, singles = self._played[: len(self._batch.long)], self._played[len(self._batch.long) :]
        if long:
            self._last_round = long
            self.test.add_round(mean_outcomes(self._for_the_new_bot(long)))
        if singles:
            same_dice = (singles[at : at + subjects] for at in range(0, len(singles), subjects))
            outcomes = [mean_outcomes(self._for_the_new_bot(deals))[0] for deals in same_dice]
            self.test.add_singles(
                outcomes, repeated=self.test.behaviour == "repeatable" and self._repeat(singles)
            )
        self.batches += 1
        # Forfeits hide a difference, so it takes a narrower interval to call two bots equal.
        self._result = self.test.verdict(self._margin * self._finished_share())

    def shows_nothing(self) -> bool:
        """Say whether to give up: a series' worth of games were all forfeited, and neither bot is ahead."""
        return not self._finished and self.games >= SERIES_GAMES and self.test.as_played.lead == 0

    def comparison(self) -> Comparison:
        shares = [score.share if score.games else 0.5 for score in self._scores]
        against_field = (shares[0], shares[1]) if shares[1:] else None
        as_played = fmean([shares[0], 1 - shares[1]]) if against_field else shares[0]
        return Comparison(
            result=self._result if self.batches else UNDECIDED._replace(score=as_played),
            games=self.games,
            series_games=self._plan.length,
            behaviour=self.test.behaviour if self.test.has_singles else None,
            finished=self._finished_share(),
            as_played=as_played,
            plain_games=round(self.games * self.test.saving()) if self._luckless and self.batches else None,
            against_field=against_field,
            expected_games=self._expected_games,
        )

    def _finished_share(self) -> float:
        return self._finished / max(self._scores[0].games, 1)

    def _for_the_new_bot(self, deals: list[list[Side]]) -> Iterator[Side]:
        """Yield each series from the side whose wins favour the new bot.

        That is the new bot's own side or, in a series of the old bot, the rival's.
        """
        for place, sides in enumerate(deals):
            is_old = place % len(self._plan.subjects)
            yield from (Side(played, 1 - seat if is_old else seat) for played, seat in sides)

    def _repeat(self, singles: list[list[Side]]) -> bool:
        """Say whether each single game repeated the moves and winner of its twin in the last round."""
        subjects = len(self._plan.subjects)
        originals = {
            (place % subjects, played.series.key, seat): played.record.games
            for place, sides in enumerate(self._last_round)
            for played, seat in sides
        }
        return all(
            _is_same(played.record.games[0], originals[place % subjects, played.series.key, seat][at])
            for place, [(played, seat)] in enumerate(singles)
            for at in [played.series.first_game]
        )


def _is_same(game: GameRecord, original: GameRecord) -> bool:
    same_moves = game.digest == original.digest if original.played else game.forfeiter is not None
    return same_moves and game.winner == original.winner
