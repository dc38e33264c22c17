"""Judges many Dinos turns at once. Each value is the chance that the seat to move wins the whole game."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.games import State
from arena.games.dinos.evaluator.features import round_chances
from arena.games.dinos.evaluator.moves import Moves
from arena.games.dinos.evaluator.odds import LONGEST
from arena.games.dinos.evaluator.positions import armies, positions_of, settled
from arena.games.dinos.evaluator.stakes import ARMY, Stakes, decided, if_drawn, if_lost, if_won
from arena.learning.network import Array, Network

WEIGHTS = Path(__file__).with_name("weights.npz")  # written by training/dinos.py


class TurnStart(NamedTuple):
    """A Dinos position as a turn begins: the board, the seat to move, the moves so far, and the score."""

    board: str
    seat: int
    turns: int
    round: int
    points: tuple[int, ...]

    @classmethod
    def of(cls, seat: int, board: str, state: State) -> "TurnStart":
        return cls(board, seat, state["turns"], state["round"], tuple(state["points"]))

    def passed(self) -> "TurnStart":
        """Return the next turn, as if this one changed nothing on the board."""
        return TurnStart(self.board, 1 - self.seat, self.turns + 1, self.round, self.points)


Pick = tuple[TurnStart, int]  # a turn, and the square of the piece that is to move in it


class PieceMoves(NamedTuple):
    """The moves of one picked piece, with the mover's chance of winning the game, from 0 to 1.

    `before_roll` is that chance before the movement roll. `steps` has each move's length in squares, and
    `values` the chance after each move. Both are in order of the destination square.
    """

    before_roll: float
    steps: Array
    values: Array


class MoveSearch:
    """Estimates the chance that the seat to move wins a game of Dinos, by looking one move ahead.

    From there it assumes best play. With `typical_play`, it takes the mean of that and of play with cautious
    queens, which seldom start a fight.
    """

    def __init__(self, options: Mapping[str, Any], typical_play: bool = False) -> None:
        self._options = options
        highest, styles = options["advantage"] == "highest", (0, 1) if typical_play else (0,)
        self._settings = np.array([(highest, cautious) for cautious in styles], np.uint8).T

    def before_pick(self, turns: Sequence[TurnStart]) -> dict[TurnStart, float]:
        """Return the mover's chance of winning in each turn before a piece is picked, with no search."""
        if not turns:
            return {}
        judged = self._judge(_positions(turns), turns, np.arange(len(turns)))
        return dict(zip(turns, judged.tolist(), strict=True))

    def quick_values(
        self, turns: Sequence[TurnStart], picks: Sequence[Pick]
    ) -> dict[TurnStart | Pick, list[float]]:
        """Return the mover's chance of winning for each turn, and each pick (a turn and a piece's square).

        Each list has the chance before the movement roll, and then after a roll of 1, 2 and so on. A roll
        matters only to a piece that may reach the class that it has the advantage over: it attacks if that
        pays. Any other move is taken to be as good as standing still.
        """
        moves = self._moves(picks, prey_only=True)
        hunters = np.unique(moves.piece)
        hunts, replies = (
            [picks[hunter] for hunter in hunters],
            [picks[hunter][0].passed() for hunter in hunters],
        )
        others = list(set(picks).difference(hunts))
        plain = list({*turns, *(turn for turn, _ in others)})
        listed = [*replies, *plain]
        turn_of = np.concatenate([np.arange(len(listed)), np.searchsorted(hunters, moves.piece_of_after)])
        judged = self._judge(np.hstack([_positions(listed), moves.after]), listed, turn_of)
        still, unrolled, attacked = np.split(judged, [len(replies), len(listed)])
        best = np.maximum(moves.best_by_roll(moves.values(attacked))[hunters], 1 - still[:, None])
        by_roll = np.column_stack([(best * moves.roll_odds[hunters]).sum(axis=1).clip(0, 1), best])
        values: dict[TurnStart | Pick, list[float]] = dict(zip(hunts, by_roll.tolist(), strict=True))
        values |= {
            turn: [value] * (1 + LONGEST) for turn, value in zip(plain, unrolled.tolist(), strict=True)
        }
        return values | {pick: values[pick[0]] for pick in others}

    def moves(self, picks: Sequence[Pick]) -> tuple[Moves, Array]:
        """Return every move of the picked pieces, and the mover's chance of winning after each."""
        moves, replies = self._moves(picks), [turn.passed() for turn, _ in picks]
        return moves, moves.values(self._judge(moves.after, replies, moves.piece_of_after))

    def choices(self, picks: Sequence[Pick]) -> dict[Pick, PieceMoves]:
        """Return, for each picked piece, its moves and the mover's chance of winning after each."""
        if not picks:
            return {}
        moves, values = self.moves(picks)
        starts = np.searchsorted(moves.piece, np.arange(len(picks) + 1)).tolist()
        means, spans = moves.before_roll(values).clip(0, 1).tolist(), map(slice, starts, starts[1:])
        return {
            pick: PieceMoves(mean, moves.steps[span], values[span])
            for pick, mean, span in zip(picks, means, spans, strict=True)
        }

    def _moves(self, picks: Sequence[Pick], prey_only: bool = False) -> Moves:
        turns, squares = [turn for turn, _ in picks], np.array([square for _, square in picks], int)
        return Moves(_positions(turns), squares, self._settings[0, 0].repeat(len(picks)), prey_only)

    def _judge(self, positions: Array, turns: Sequence[TurnStart], turn_of: Array) -> Array:
        """Return the chance that the side to move wins the whole game, in each position.

        Position n has the score and move count of `turns[turn_of[n]]`.
        """
        scores = [(turn.points, turn.round, turn.seat) for turn in turns]
        place = {score: place for place, score in enumerate(dict.fromkeys(scores))}
        payoffs = np.array([_payoffs(Stakes.of(*score, self._options)) for score in place])
        ours, theirs = armies(positions)
        won, drawn, lost = payoffs[np.array([place[score] for score in scores])[turn_of], ours, theirs].T
        styles, settings = self._settings.shape[1], self._settings.repeat(len(turn_of), axis=1)
        chances = round_chances(trained_network(), np.tile(positions, styles), settings)
        chances = chances.reshape(styles, -1).mean(axis=0)
        moves_left = np.array([self._options["max_turns"] - turn.turns for turn in turns])
        in_time = np.where(settled(ours, theirs), 1, decided(moves_left)[turn_of])
        judged: Array = np.clip(drawn + in_time * (lost + chances * (won - lost) - drawn), 0, 1)
        return judged


@cache
def trained_network() -> Network:
    return Network.load(WEIGHTS)


def _positions(turns: Sequence[TurnStart]) -> Array:
    return positions_of([turn.board for turn in turns], [turn.seat for turn in turns])


@cache
def _payoffs(stakes: Stakes) -> Array:
    """Return a side's chances of winning the game if this round is won, drawn or lost.

    The array is indexed by its number of pieces, the enemy's, and then those three results.
    """
    table = np.empty((ARMY + 1, ARMY + 1, 3))
    for ours, theirs in np.ndindex(ARMY + 1, ARMY + 1):
        table[ours, theirs] = if_won(stakes, ours, theirs), if_drawn(stakes), if_lost(stakes, ours, theirs)
    return table
