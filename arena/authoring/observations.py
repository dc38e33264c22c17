"""What an author should hear of some games besides their results: forfeits, and the bots' own metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.records.record import GameRecord
from arena.support.tables import Row

MOST_NAMES = 32  # of one bot's metrics


@dataclass
class Metric:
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
    first_detail: str
    first_game: str | None  # if it was kept
    games: int = 0


@dataclass
class Observations:
    forfeits: dict[tuple[str, str], Forfeits] = field(default_factory=dict)  # by bot and cause
    metrics: dict[str, dict[str, Metric]] = field(default_factory=dict)  # by bot and name

    def add(self, names: Sequence[str], game: GameRecord, game_id: str | None = None) -> None:
        """`names` are by seat."""
        if game.forfeiter is not None:
            cause = names[game.forfeiter], game.reason
            self.forfeits.setdefault(cause, Forfeits(game.detail, game_id)).games += 1
        for remark in game.remarks:
            for name, value in remark.metrics.items():
                known = self.metrics.setdefault(names[remark.seat], {})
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
