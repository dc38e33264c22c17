"""Plays a bot at many settings (sets of parameter values), choosing each round's from earlier games."""

from collections.abc import Sequence
from itertools import count, product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from arena.bots.params import Params
from arena.errors import ArenaError
from arena.games.dice import derive
from arena.play.compare import depends_on_history
from arena.play.lookup import Bot
from arena.play.observations import Forfeits
from arena.play.session import Deal, Session, mean_outcomes
from arena.play.tuning.space import Dimension
from arena.play.tuning.surface import Surface, Trial, spread_out
from arena.records.played import GameId
from arena.stats.luck import Sums
from arena.support.progress import Advance

_MOST_SETTINGS, _FEWEST_SETTINGS = 150, 20  # past the most, further games go to the same settings
_SHORT_SERIES, _LONG_SERIES = 5, 50  # games
_FEWEST_WHOLE_SETTINGS = 4  # A search with full-length series must afford this many settings.
_BLIND_SHARE, _ROUNDS = 0.3, 6  # the first round's share of the settings, and the number of later rounds


class Budget(NamedTuple):
    """How a tuning's games are shared among the settings (sets of parameter values) that it tries.

    Each setting plays each rival in each seat, `deals` times.
    """

    settings: int
    deals: int
    length: int  # of a series

    @classmethod
    def of(cls, games: int, rivals: int) -> "Budget":
        """Return a budget that spends `games` on short series, so that many settings can be tried."""
        pairs = games // (2 * rivals)
        if pairs < 2:
            raise ArenaError(
                f"The search needs at least {4 * rivals} games, to try two settings in both seats."
            )
        each = max(-(-pairs // _MOST_SETTINGS), min(_SHORT_SERIES, pairs // _FEWEST_SETTINGS), 1)
        deals = -(-each // _LONG_SERIES)
        return cls(min(pairs // (each // deals * deals), _MOST_SETTINGS), deals, each // deals)

    @classmethod
    def of_whole_series(cls, games: int, rivals: int, session: Session) -> "Budget | None":
        """Return a budget that spends `games` on tournament-length series.

        Return None if that would try too few settings, or if each game starts new processes anyway.
        """
        deals = games // (2 * rivals * session.series_games)
        if session.fresh or deals < _FEWEST_WHOLE_SETTINGS:
            return None
        each = -(-deals // _MOST_SETTINGS)
        return cls(deals // each, each, session.series_games)

    def rounds(self) -> list[int]:
        """Return how many settings each round tries. The first round's are spread out with no data."""
        blind = max(round(self.settings * _BLIND_SHARE), 2)
        later = np.array_split(np.arange(self.settings - blind), _ROUNDS)
        return [blind, *filter(None, map(len, later))]


class Forfeit(NamedTuple):
    """The games that the tuned bot forfeited for one reason, at one setting."""

    setting: Params
    reason: str
    detail: str
    first_game: GameId | None
    games: int


class SettingSearch:
    """A search for the setting of a bot's parameters that scores best."""

    def __init__(self, session: Session, bot: Bot, space: Sequence[Dimension], field: Sequence[Bot]) -> None:
        """Prepare to tune `bot` over `space` against the rivals in `field`, or else against its defaults."""
        self._session, self._bot, self._space, self._field = session, bot, space, field
        self._rivals = field or [bot]
        self._rng = np.random.default_rng(int.from_bytes(derive(session.secret, "settings")))
        self._played: list[tuple[Params, list[Sums]]] = []  # with the sums against each rival
        self._settings: dict[str, Params] = {}  # by the label that the bot played under
        self._dice = count()
        self.games = 0

    def run(self, games: int, advance: Advance) -> Surface:
        """Spend about `games` games on trying settings, and return the model fitted to their scores.

        Series are of full length only if the bot's moves depend on its earlier games.
        """
        budget = Budget.of(games, len(self._rivals))
        if (whole := Budget.of_whole_series(games, len(self._rivals), self._session)) and self._has_history():
            budget = whole
        blind, *later = budget.rounds()
        self._play(spread_out(self._space, blind, self._rng), budget, advance)
        for tried in later:
            self._play(self._surface().promising(tried, self._rng), budget, advance)
        return self._surface()

    def trials(self) -> list[Trial]:
        """Return each tried setting with its mean score, from 0 to 1 and with luck taken out.

        The variance per game is pooled over all settings, as each has few games.
        """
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
        return [
            Forfeit(self._settings[label], reason, lost.first_detail, lost.first_game, lost.games)
            for (label, reason), lost in self._session.observations.forfeits.items()
            if label in self._settings
        ]

    def rivals_forfeits(self) -> dict[tuple[str, str], Forfeits]:
        every = self._session.observations.forfeits
        return {cause: lost for cause, lost in every.items() if cause[0] not in self._settings}

    def _has_history(self) -> bool:
        """Say whether the bot's moves depend on its earlier games, at its defaults or at a trial setting."""
        [setting] = spread_out(self._space, 1, np.random.default_rng(0))
        session = self._session.part("history")
        return depends_on_history(session, self._bot.set_to(setting), self._bot)

    def _surface(self) -> Surface:
        trials, declared = self.trials(), self._bot.params
        defaults = {one.name: declared[one.name] for one in self._space}
        if not self._field and all(one.holds(defaults[one.name]) for one in self._space):
            trials.append(Trial(defaults, score=0.5, variance=1e-6))  # against itself, it needs no games
        return Surface(self._space, trials)

    def _play(self, settings: list[Params], budget: Budget, advance: Advance) -> None:
        bots = [self._bot.set_to(setting) for setting in settings]
        self._settings |= {bot.label: setting for bot, setting in zip(bots, settings, strict=True)}
        pairings = list(product(range(len(bots)), range(len(self._rivals)), range(budget.deals)))
        deals = (
            Deal(bots[setting], self._rivals[rival], next(self._dice), budget.length)
            for setting, rival, _ in pairings
        )
        sums = [[Sums()] * len(self._rivals) for _ in settings]
        for sides, (setting, rival, _) in zip(self._session.play(deals), pairings, strict=True):
            sums[setting][rival] += Sums.of(mean_outcomes(sides))
            self.games += 2 * budget.length
            advance(2 * budget.length)
        self._played += zip(settings, sums, strict=True)
