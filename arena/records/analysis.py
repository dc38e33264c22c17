"""What an evaluator made of a series. Figures are in win chance, from 0 to 1."""

import msgspec

from arena.games import Action


class GameLuck(msgspec.Struct, frozen=True):
    """How the dice treated seat 0 in one game."""

    luck: float = 0.0
    lowest: float = 0.5  # of its chances, around each throw
    highest: float = 0.5
    late: float = 0.5  # its chance with a tenth of the throws still to come


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """One that had more than one choice."""

    turn: int
    seat: int
    kind: str
    played: Action
    better: Action  # the best; what was played, if nothing was better
    cost: float  # to that seat, on what it could know


class Analysis(msgspec.Struct, frozen=True):
    evaluator: int  # its version
    lucks: list[GameLuck]  # by game
    decisions: list[list[Decision]]  # by game, of the seats that were to be judged
