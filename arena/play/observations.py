"""Tallies what an author should know besides the results: forfeits, and the bots' own metrics."""

import math
from dataclasses import dataclass, field

from arena.records.played import GameId, PlayedSeries
from arena.support.tables import Row

MOST_NAMES = 32  # the most metrics that are tallied for one bot


@dataclass
class Metric:
    """A running summary of one number that a bot reports with its moves."""

    count: int = 0
    total: float = 0
    least: float = math.inf
    most: float = -math.inf

    def add(self, value: float) -> None:
        self.count, self.total = self.count + 1, self.total + value
        self.least, self.most = min(self.least, value), max(self.most, value)

    def as_json(self) -> Row:
        return {"count": self.count, "mean": self.total / self.count, "min": self.least, "max": self.most}


@dataclass
class Forfeits:
    """The games that one bot forfeited for one reason."""

    first_detail: str
    first_game: GameId | None  # if it was kept
    games: int = 0


@dataclass
class Observations:
    """A running tally, over many series, of each bot's forfeits and the numbers that it reported."""

    forfeits: dict[tuple[str, str], Forfeits] = field(default_factory=dict)  # by bot and cause
    metrics: dict[str, dict[str, Metric]] = field(default_factory=dict)  # by bot and name

    def add(self, played: PlayedSeries, seats: tuple[int, ...] = (0, 1)) -> None:
        """Count a series' forfeits, and what the bots in `seats` reported."""
        names = played.series.names
        for place, game in enumerate(played.record.games):
            if game.forfeiter is not None:
                first = Forfeits(game.detail if game.forfeiter in seats else "", played.id_of(place))
                self.forfeits.setdefault((names[game.forfeiter], game.reason), first).games += 1
            for remark in game.remarks:
                if remark.metrics and remark.seat in seats:
                    self._add_metrics(names[remark.seat], remark.metrics)

    def _add_metrics(self, bot: str, values: dict[str, float]) -> None:
        known = self.metrics.setdefault(bot, {})
        for name, value in values.items():
            if name in known or len(known) < MOST_NAMES:
                known.setdefault(name, Metric()).add(value)

    def forfeits_json(self) -> list[Row]:
        return [
            {
                "name": name,
                "reason": reason,
                "games": lost.games,
                "first_game": lost.first_game,
                "detail": lost.first_detail,
            }
            for (name, reason), lost in self.forfeits.items()
        ]

    def metrics_json(self) -> Row:
        return {bot: {name: one.as_json() for name, one in own.items()} for bot, own in self.metrics.items()}
