"""The sequential test behind `arena compare`, which may be asked after every batch of games.

It estimates the score that a tournament would give. A tournament plays a whole series in one process, so the
test takes *rounds*: sets of whole series that share their dice. If a bot plays differently from one process
to the next, a round tells less than its number of games suggests. *Singles*, games that are each played by
new processes, show whether it does. docs/ratings.md explains the method.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from arena.stats.luck import Sums

Outcome = tuple[float, float]  # the new bot's result and luck, averaged over the games that shared dice
Interval = tuple[float, float]
# How a game in new processes compares with the same game in a long series: move for move the same
# ("repeatable"), different ("varying"), or so different that the scores disagree ("history").
Behaviour = Literal["repeatable", "varying", "history"]


class _Boundary(NamedTuple):
    """The shape of a confidence sequence. A unit is one independent score: a game's, or a round's."""

    tightest_at: int  # the number of units at which the interval is closest to a fixed-size test's
    risk: float  # the chance that luck alone ever crosses it, if it is looked at after every unit


# The score over games is read only once a round, not after every game, so it crosses its boundary far less
# often than the risk says.
_FOR_GAMES, _FOR_ROUNDS = _Boundary(100, 0.1), _Boundary(20, 0.05)
# If a bot loses a whole series in one process out of n, then 3.2 n processes in a row show no such collapse
# only 4% of the time.
_CLEAN_PROCESSES = 3.2
_FEWEST_UNITS = 5  # With fewer, there is no interval.


class Verdict(NamedTuple):
    """How the new bot compares with the old, and its estimated share of the points."""

    verdict: Literal["better", "worse", "equal", "undecided"]
    score: float
    low: float  # with a chance of 95%, every interval of a comparison holds the true score
    high: float

    @property
    def has_interval(self) -> bool:
        return (self.low, self.high) != (0, 1)


UNDECIDED = Verdict("undecided", 0.5, 0, 1)


class SequentialTest:
    """Decides whether a new bot is better than an old one, and may be asked again as games come in.

    It takes rounds of whole series, and single games that each had new bot processes.
    """

    def __init__(self) -> None:
        self.behaviour: Behaviour = "repeatable"
        self.as_played = Sums()  # with luck left in, and a unit for each game number in each round
        # Scores with luck taken out. Their units are those game numbers, whole rounds, and single games.
        self._games, self._rounds, self._singles = Sums(), Sums(), Sums()
        self._halves = [Sums(), Sums()]  # the even and the odd games; see `stats.luck.Half`

    @property
    def has_singles(self) -> bool:
        return self._singles.games > 0

    def add_round(self, outcomes: Sequence[Outcome]) -> None:
        """Add a round of series, given as the new bot's (result, luck) for each game number in them.

        Each outcome is the average over the games that shared the same dice.
        """
        before = self.as_played.games
        for odd in (0, 1):
            self._halves[(before + odd) % 2] += Sums.of(outcomes[odd::2])
        weights = self._halves[1].weight(), self._halves[0].weight()
        scores = [result - weights[at % 2] * luck for at, (result, luck) in enumerate(outcomes, before)]
        self.as_played += Sums.of(outcomes)
        self._games += _units(scores)
        self._rounds += _units([sum(scores) / len(scores)])

    def add_singles(self, outcomes: Sequence[Outcome], repeated: bool) -> None:
        """Add the new bot's (result, luck) in games that were each played by newly started processes.

        `repeated` says that every one went exactly as it did within a long series.
        """
        weight = self.as_played.weight()
        self._singles += _units([result - weight * luck for result, luck in outcomes])
        if self.behaviour == "repeatable" and not repeated:
            self.behaviour = "varying"

    def verdict(self, margin: float) -> Verdict:
        """Say whether the games so far show the new bot to be better, worse or equal, or leave it undecided.

        "equal" means that its true share of the points is within `margin` of 0.5.
        """
        if not self._games.games:
            return UNDECIDED
        low, high = _interval(self._rounds, self._rounds.games, _FOR_ROUNDS)
        if self.has_singles and (quick := self._quick_interval()):
            low, high = max(low, quick[0]), min(high, quick[1])
        score = min(max(_mean(self._games), 0), 1)
        low, high = max(min(low, score), 0), min(max(high, score), 1)
        if low > 0.5:
            return Verdict("better", score, low, high)
        if high < 0.5:
            return Verdict("worse", score, low, high)
        return Verdict("equal" if max(0.5 - low, high - 0.5) <= margin else "undecided", score, low, high)

    def growth_needed(self, so_far: Verdict, margin: float) -> float:
        """Estimate the factor by which the games must grow to give a verdict, if the score stays as it is."""
        if not so_far.has_interval:
            return (_FEWEST_UNITS + 1) / self._rounds.games
        lead = abs(so_far.score - 0.5)
        reach = so_far.score - so_far.low if so_far.score > 0.5 else so_far.high - so_far.score
        return (reach / max(lead, margin)) ** 2  # an interval narrows with the square root of the games

    def saving(self) -> float:
        """Return the factor by which taking out luck cuts the number of games needed.

        A factor of 3 means that raw results would need three times as many games to be as precise.
        """
        return (_variance(self.as_played) + 1e-5) / (_variance(self._games) + 1e-5)

    def _quick_interval(self) -> Interval | None:
        """Return an interval for the new bot's score that counts games, not whole rounds, as its samples.

        It narrows sooner, but holds only if one bot process plays like another. Return None once the single
        games, in new processes, have disagreed with the long series.
        """
        processes = self._singles.games + self._rounds.games
        if self.behaviour == "repeatable":
            return _interval(self._games, processes, _FOR_GAMES)
        # The long series show how play changes with history, and the single games how processes differ.
        among_rounds = _variance(self._rounds) * self._games.games / self._rounds.games
        long = _interval(self._games, processes, _FOR_GAMES, least_variance=among_rounds)
        single = _interval(self._singles, processes, _FOR_GAMES)
        if long[0] > single[1] or single[0] > long[1]:
            self.behaviour = "history"
        return None if self.behaviour == "history" else (min(long[0], single[0]), max(long[1], single[1]))


def _interval(units: Sums, processes: int, boundary: _Boundary, least_variance: float = 0) -> Interval:
    """Return an interval for the mean of independent scores, which stays valid however often it is read.

    It is an asymptotic confidence sequence (Waudby-Smith and others, 2021). That uses the variance seen so
    far, which would miss a bot that collapses in a rare process. So the interval is widened by what such a
    collapse could cost, given that `processes` processes have not shown one.
    """
    count = units.games
    if count < _FEWEST_UNITS:
        return -math.inf, math.inf
    variance = max(_variance(units), least_variance) * (count - 1) / (count - 4)  # wide at first, like t
    age = 9 * count / boundary.tightest_at  # a normal mixture's boundary is tightest where this is 9
    chance = math.sqrt(variance / count * (1 + 1 / age) * math.log((1 + age) / boundary.risk**2))
    reach = math.hypot(chance, 0.5 * _CLEAN_PROCESSES / processes)
    return _mean(units) - reach, _mean(units) + reach


def _units(scores: Sequence[float]) -> Sums:
    return Sums.of((score, 0) for score in scores)


def _mean(units: Sums) -> float:
    return 0.5 + units.lead / units.games


def _variance(units: Sums) -> float:
    return max(units.lead_squared - units.lead**2 / max(units.games, 1), 0) / max(units.games - 1, 1)
