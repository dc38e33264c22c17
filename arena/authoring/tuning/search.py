"""Plays a bot at many settings, in rounds, each chosen from all the games before it."""

from collections.abc import Iterator, Sequence
from itertools import product, zip_longest
from statistics import fmean
from typing import NamedTuple

import numpy as np

from arena.authoring.compare import mirrored_results
from arena.authoring.observations import Observations
from arena.authoring.practice import Practice
from arena.authoring.resolve import Contender
from arena.authoring.tuning.space import Dimension
from arena.authoring.tuning.surface import Surface, Trial, spread_out
from arena.bots.params import Params, Value
from arena.errors import ArenaError
from arena.games.dice import derive
from arena.records.record import Series, SeriesRecord
from arena.stats.luck import Sums
from arena.support.progress import Advance

_MOST_SETTINGS, _FEWEST_SETTINGS = 150, 20  # with more games, each setting plays more
_SHORT_SERIES, _LONG_SERIES = 5, 50
_BLIND_SHARE, _ROUNDS = 0.3, 6


class Budget(NamedTuple):
    """How the games are shared out. A setting meets each rival in each seat, `deals` times."""

    settings: int
    deals: int
    length: int  # of a series

    @classmethod
    def of(cls, games: int, rivals: int) -> "Budget":
        pairs = games // (2 * rivals)
        if pairs < 2:
            raise ArenaError(f"--games must be at least {4 * rivals}, to try two settings in both seats.")
        each = max(-(-pairs // _MOST_SETTINGS), min(_SHORT_SERIES, pairs // _FEWEST_SETTINGS), 1)
        deals = -(-each // _LONG_SERIES)
        return cls(min(pairs // (each // deals * deals), _MOST_SETTINGS), deals, each // deals)

    def rounds(self) -> list[int]:
        """How many settings each tries. The first is blind."""
        blind = max(round(self.settings * _BLIND_SHARE), 2)
        later = np.array_split(np.arange(self.settings - blind), _ROUNDS)
        return [blind, *filter(None, map(len, later))]


class Forfeit(NamedTuple):
    """Of the bot that is tuned, at one setting."""

    setting: Params
    reason: str
    detail: str
    first_game: str | None
    games: int = 0


class Search:
    def __init__(
        self, practice: Practice, bot: Contender, space: Sequence[Dimension], field: Sequence[Contender]
    ) -> None:
        """With no field, the rival is the bot at its defaults."""
        self._practice, self._bot, self._space, self._field = practice, bot, space, field
        self._rivals = field or [bot]
        self._rng = np.random.default_rng(int.from_bytes(derive(practice.secret, "settings")))
        self._played: list[tuple[Params, list[Sums]]] = []  # with the sums against each rival
        self._deals = 0
        self.games = 0
        self.rivals_forfeits = Observations()
        self._forfeits: dict[tuple[Value, ...], Forfeit] = {}  # by cause and setting

    def run(self, games: int, advance: Advance) -> Surface:
        budget = Budget.of(games, len(self._rivals))
        blind, *later = budget.rounds()
        self._play(spread_out(self._space, blind, self._rng), budget, advance)
        for count in later:
            self._play(self._surface().promising(count, self._rng), budget, advance)
        return self._surface()

    def trials(self) -> list[Trial]:
        """The noise is pooled over all settings, as each has too few games to tell its own."""
        every = [sums for _, by_rival in self._played for sums in by_rival]
        weight, spread, freedom = sum(every, Sums()).weight(), 0.25**2, 1
        for sums in every:
            lead, squares = sums.less_luck(weight)
            spread, freedom = spread + squares - lead**2 / sums.games, freedom + sums.games - 1
        forfeited = [forfeit.setting for forfeit in self.forfeits()]
        return [
            Trial(
                setting=setting,
                score=0.5 + fmean(sums.less_luck(weight)[0] / sums.games for sums in by_rival),
                variance=spread / freedom / sum(sums.games for sums in by_rival),
                forfeited=setting in forfeited,
            )
            for setting, by_rival in self._played
        ]

    def forfeits(self) -> list[Forfeit]:
        return list(self._forfeits.values())

    def _surface(self) -> Surface:
        trials, declared = self.trials(), self._bot.params
        defaults = {one.name: declared[one.name] for one in self._space}
        if not self._field and all(one.holds(defaults[one.name]) for one in self._space):
            trials.append(Trial(defaults, score=0.5, variance=1e-6))  # against itself, it needs no games
        return Surface(self._space, trials)

    def _play(self, settings: list[Params], budget: Budget, advance: Advance) -> None:
        meetings = list(product(range(len(settings)), range(len(self._rivals)), range(budget.deals)))

        def all_series() -> Iterator[Series]:
            for deal, (setting, rival, _) in enumerate(meetings, self._deals):
                pair = self._bot.set_to(settings[setting]), self._rivals[rival]
                yield self._practice.series(2 * deal, pair, deal, budget.length)
                yield self._practice.series(2 * deal + 1, pair[::-1], deal, budget.length)

        sums = [[Sums()] * len(self._rivals) for _ in settings]
        deal: list[SeriesRecord] = []
        for series, record in self._practice.in_order(all_series(), [self._bot, *self._field]):
            setting, rival, _ = meetings[series.number // 2 - self._deals]
            self._note_forfeits(settings[setting], series, record)
            deal.append(record)
            if len(deal) == 2:
                sums[setting][rival] += Sums.of(mirrored_results(deal))
                deal = []
            self.games += series.games
            advance(series.games)
        self._deals += len(meetings)
        self._played += zip(settings, sums, strict=True)

    def _note_forfeits(self, setting: Params, series: Series, record: SeriesRecord) -> None:
        for game, game_id in zip_longest(record.games, self._practice.ids(series)):
            if game.forfeiter == series.number % 2:
                key = (game.reason, *setting.values())
                lost = self._forfeits.get(key) or Forfeit(setting, game.reason, game.detail, game_id)
                self._forfeits[key] = lost._replace(games=lost.games + 1)
            elif game.forfeiter is not None:
                self.rivals_forfeits.add(series.names, game, game_id)
