"""Plays mirrored games until a sequential test can say which of two bots is stronger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arena.authoring.practice import Practice
from arena.authoring.resolve import Contender
from arena.games.dice import derive
from arena.records.record import Series, score_of
from arena.stats.sequential import DEAL_GAMES, Verdict, judge

DEFAULT_MAX_GAMES = 20_000


class Comparison(NamedTuple):
    result: Verdict
    games: int
    against_field: tuple[float, float] | None  # the new and the old bot's scores
    forfeits: Counter[tuple[str, str]]  # by bot and cause


def compare(
    practice: Practice,
    new: Contender,
    old: Contender,
    field: Sequence[Contender],
    max_games: int,
    margin: float,
) -> Iterator[Comparison]:
    """Yields where things stand after each deal, and stops at the first verdict.

    Against a field, both bots meet the same opponent with the same dice, and the score is a half
    plus half the new bot's lead.
    """
    per_deal = 4 if field else 2
    length = max(1, min(DEAL_GAMES, max_games // per_deal))

    def seating(number: int) -> tuple[Contender, Contender]:
        deal, place = divmod(number, per_deal)
        # Drawn rather than taken in turn, as the test needs every deal to be alike.
        rival = field[int.from_bytes(derive(practice.secret, "rival", deal)) % len(field)] if field else old
        bot = new if place < 2 else old
        return (rival, bot) if place % 2 else (bot, rival)

    def all_series() -> Iterator[Series]:
        for number in range(max(1, max_games // (per_deal * length)) * per_deal):
            yield practice.series(number, seating(number), number // per_deal, length)

    shares: list[float] = []  # of each series, for the bot under test
    scores: list[float] = []
    forfeits: Counter[tuple[str, str]] = Counter()
    for series, record in practice.in_order(all_series(), [new, old, *field]):
        shares.append(score_of(record.games, seat=series.number % 2).share)
        forfeits.update(
            (seating(series.number)[game.forfeiter].label, game.reason)
            for game in record.games
            if game.forfeiter is not None
        )
        if len(shares) % per_deal == 0:
            deal = shares[-per_deal:]
            scores.append(0.5 + (deal[0] + deal[1] - deal[2] - deal[3]) / 4 if field else sum(deal) / 2)
            apart = (
                (_mean(shares[0::4] + shares[1::4]), _mean(shares[2::4] + shares[3::4])) if field else None
            )
            yield Comparison(verdict := judge(scores, margin), len(shares) * length, apart, forfeits)
            if verdict.verdict != "undecided":
                return


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
