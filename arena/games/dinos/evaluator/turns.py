"""Many turns judged at once. Each figure is the chance that the seat whose turn it is wins the game."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from arena.games.dinos.evaluator.batch import Array, armies, chances, positions_of, settled, trained_layers
from arena.games.dinos.evaluator.moves import Moves
from arena.games.dinos.model.stakes import ARMY, Stakes, decided, if_drawn, if_lost, if_won


class Turn(NamedTuple):
    board: str
    seat: int
    turns: int
    round: int
    points: tuple[int, ...]

    def passed(self) -> "Turn":
        return Turn(self.board, 1 - self.seat, self.turns + 1, self.round, self.points)


Named = tuple[Turn, int]  # with the square of the piece that is to move


class Judge:
    def __init__(self, options: Mapping[str, Any], sharpness: float = 1) -> None:
        """`sharpness` multiplies the network's log-odds."""
        *hidden, last = trained_layers()
        self._options, self._layers = options, [*hidden, sharpness * last]

    def standing(self, turns: Sequence[Turn]) -> dict[Turn, float]:
        """Before a piece is named."""
        if not turns:
            return {}
        judged = self._judge(_positions(turns), turns, np.arange(len(turns)))
        return dict(zip(turns, judged.tolist(), strict=True))

    def hunts(self, named: Sequence[Named]) -> dict[Named, list[float]]:
        """For each piece that may reach its prey: before its roll, and then with a 1, a 2…

        It attacks if it can and that pays. Any other move is taken to be as good as standing still.
        """
        if not named:
            return {}
        moves, replies = self._moves(named, prey_only=True), [turn.passed() for turn, _ in named]
        hunters = np.unique(moves.piece)
        positions = np.hstack([_positions([replies[hunter] for hunter in hunters]), moves.after])
        judged = self._judge(positions, replies, np.concatenate([hunters, moves.piece_of_after]))
        still, attacked = np.split(judged, [len(hunters)])
        best = np.maximum(moves.best_by_roll(moves.worth(attacked))[hunters], 1 - still[:, None])
        table = np.column_stack([(best * moves.roll_odds[hunters]).sum(axis=1).clip(0, 1), best])
        return {named[hunter]: row for hunter, row in zip(hunters, table.tolist(), strict=True)}

    def choices(self, named: Sequence[Named]) -> dict[Named, "Choices"]:
        """Every move of each piece."""
        if not named:
            return {}
        moves, replies = self._moves(named), [turn.passed() for turn, _ in named]
        worth = moves.worth(self._judge(moves.after, replies, moves.piece_of_after))
        promise = (moves.best_by_roll(worth) * moves.roll_odds).sum(axis=1).clip(0, 1).tolist()
        starts = np.searchsorted(moves.piece, np.arange(len(named) + 1)).tolist()
        spans = map(slice, starts, starts[1:])
        return {
            piece: Choices(mean, moves.steps[span], worth[span])
            for piece, mean, span in zip(named, promise, spans, strict=True)
        }

    def _moves(self, named: Sequence[Named], prey_only: bool = False) -> Moves:
        turns, squares = zip(*named, strict=True)
        return Moves(_positions(turns), np.array(squares), self._highest(len(named)), prey_only)

    def _judge(self, positions: Array, turns: Sequence[Turn], turn_of: Array) -> Array:
        """Position `n` has the score and the count of moves of `turns[turn_of[n]]`."""
        scores = [(turn.points, turn.round, turn.seat) for turn in turns]
        place = {score: place for place, score in enumerate(dict.fromkeys(scores))}
        payoffs = np.array([_payoffs(Stakes.of(*score, self._options)) for score in place])
        ours, theirs = armies(positions)
        won, drawn, lost = payoffs[np.array([place[score] for score in scores])[turn_of], ours, theirs].T
        moves_left = np.array([self._options["max_turns"] - turn.turns for turn in turns])
        in_time = np.where(settled(ours, theirs), 1, decided(moves_left)[turn_of])
        played = lost + chances(self._layers, positions, self._highest(len(turn_of))) * (won - lost)
        judged: Array = np.clip(drawn + in_time * (played - drawn), 0, 1)
        return judged

    def _highest(self, size: int) -> Array:
        return np.full(size, self._options["advantage"] == "highest", np.uint8)


class Choices(NamedTuple):
    """A piece's moves, lowest square first."""

    promise: float  # the best of them for each roll, on average
    steps: Array
    worth: Array


def _positions(turns: Sequence[Turn]) -> Array:
    return positions_of([turn.board for turn in turns], [turn.seat for turn in turns])


@cache
def _payoffs(stakes: Stakes) -> Array:
    """The chance in the game if the round is won, drawn or lost, by the sizes of the two armies."""
    table = np.empty((ARMY + 1, ARMY + 1, 3))
    for ours, theirs in np.ndindex(ARMY + 1, ARMY + 1):
        table[ours, theirs] = if_won(stakes, ours, theirs), if_drawn(stakes), if_lost(stakes, ours, theirs)
    return table
