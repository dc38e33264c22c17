"""Plays mirrored games until a sequential test can say which of two bots is stronger."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from arena.analysis.series import has_evaluator
from arena.authoring.observations import Observations
from arena.authoring.practice import Practice
from arena.authoring.resolve import Contender
from arena.games.dice import derive
from arena.games.evaluator import result
from arena.records.record import Series, SeriesRecord
from arena.stats.luck import Units
from arena.stats.score import Score
from arena.stats.sequential import LUCKLESS_GAMES, PLAIN_GAMES, Verdict, judge, judge_without_luck

DEFAULT_MAX_GAMES, DEFAULT_MARGIN = 20_000, 0.02
# The seat that is good for the new bot in each series of a deal: it plays the first two, and against a
# field the old bot plays the others.
_SIDES = (0, 1, 1, 0)


class Comparison(NamedTuple):
    result: Verdict
    games: int
    as_played: float  # the score, with its luck
    plain_games: int | None  # that would have told as much; None if luck was left in
    against_field: tuple[float, float] | None  # the new and the old bot's scores, as played
    observations: Observations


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
    luckless = practice.extras.luck and has_evaluator(practice.conditions.load_game())
    per_deal = 4 if field else 2
    length = max(1, min(LUCKLESS_GAMES if luckless else PLAIN_GAMES, max_games // per_deal))

    def seating(number: int) -> tuple[Contender, Contender]:
        deal, place = divmod(number, per_deal)
        # Drawn rather than taken in turn, as the test needs every deal to be alike.
        rival = field[int.from_bytes(derive(practice.secret, "rival", deal)) % len(field)] if field else old
        bot = new if place < 2 else old
        return (rival, bot) if place % 2 else (bot, rival)

    def all_series() -> Iterator[Series]:
        for number in range(max(1, max_games // (per_deal * length)) * per_deal):
            yield practice.series(number, seating(number), number // per_deal, length)

    units, observations, own_scores = Units(), Observations(), [Score(), Score()]
    deal: list[SeriesRecord] = []
    for series, record in practice.in_order(all_series(), [new, old, *field]):
        place = series.number % per_deal
        own_scores[place // 2] += Score.of((game.winner for game in record.games), seat=place % 2)
        for game, game_id in zip_longest(record.games, practice.ids(series)):
            observations.add(series.names, game, game_id)
        deal.append(record)
        if len(deal) < per_deal:
            continue
        units.add(mirrored_results(deal))
        deal, games = [], (series.number + 1) * length
        verdict = (
            judge_without_luck(units.without_luck, margin, per_deal)
            if luckless
            else judge(units.as_played, margin)
        )
        yield Comparison(
            result=verdict,
            games=games,
            as_played=fmean(units.as_played),
            plain_games=round(games * units.saving()) if luckless else None,
            against_field=(own_scores[0].share, own_scores[1].share) if field else None,
            observations=observations,
        )
        if verdict.verdict != "undecided":
            return


def meets(result: Verdict, required: str, margin: float) -> bool:
    """To be not worse needs proof too: that the new bot is at most `margin` behind."""
    if required == "better" or result.verdict == "worse":
        return result.verdict == "better"
    return round(0.5 - result.low, 9) <= margin


def mirrored_results(deal: Sequence[SeriesRecord]) -> Iterator[tuple[float, float]]:
    """The new bot's mean result and luck, over each set of games that had the same dice."""
    for place in range(len(deal[0].games)):
        results, lucks = [], []
        for record, seat in zip(deal, _SIDES, strict=False):
            share = result(record.games[place].winner)
            luck = record.analysis.fortunes[place].luck if record.analysis else 0
            results.append(1 - share if seat else share)
            lucks.append(-luck if seat else luck)
        yield fmean(results), fmean(lucks)
