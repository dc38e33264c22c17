"""The results of an evaluator's analysis of a series. Figures are chances of winning, from 0 to 1."""

import msgspec

from arena.games import Action


class GameLuck(msgspec.Struct, frozen=True):
    """Seat 0's total luck in one game, and how its chance of winning ranged."""

    luck: float = 0.0
    lowest: float = 0.5  # This is seat 0's lowest chance, before or after any throw.
    highest: float = 0.5
    late: float = 0.5  # This is seat 0's chance with a tenth of the throws still to come.


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """An evaluator's judgement of one decision that had more than one legal action."""

    turn: int
    seat: int
    kind: str
    played: Action
    better: Action  # This is the best action, or the one played if none was better.
    cost: float  # This is the chance that the seat lost, judged on what it could know.


class Analysis(msgspec.Struct, frozen=True):
    """The luck and the judged decisions of each game in a series."""

    evaluator: int  # This is the evaluator's version.
    lucks: list[GameLuck]  # There is one for each game.
    decisions: list[list[Decision]]  # Each game has a list, for the seats that were to be judged.
