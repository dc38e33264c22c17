"""A game as one of its bots had it, for a list. It needs no database, so practice games share it."""

from typing import Literal

from arena.records.record import GameRecord
from arena.support.tables import Row

Only = Literal["losses", "forfeits"] | None


def row_of(game: GameRecord, seat: int) -> Row:
    return {
        "seat": seat,
        "result": "draw" if game.winner is None else "win" if game.winner == seat else "loss",
        "reason": game.reason,
        "detail": game.detail if game.forfeiter == seat else "",
        "decisions": game.decisions,
    }


def fits(game: GameRecord, seat: int, only: Only) -> bool:
    wanted = {None: True, "losses": game.winner == 1 - seat, "forfeits": game.forfeiter == seat}
    return game.played and wanted[only]
