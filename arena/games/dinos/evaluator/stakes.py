"""Converts the result of a Dinos round into the chance of winning the game, by the points and rounds left."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from arena.games.dinos.evaluator.odds import FLIER, QUEEN, attack_odds

ARMY = 12  # the pieces that each side starts with
_GOES_ON = 0.97  # roughly, the chance that a round outlasts one more move


class Stakes(NamedTuple):
    """The score and the rules that settle how much the current round matters to one side."""

    lead: int  # in points
    later: int  # rounds after this one
    max_turns: int
    advantage: str

    @classmethod
    def of(cls, points: Sequence[int], round: int, seat: int, rules: Mapping[str, Any]) -> "Stakes":
        lead = points[seat] - points[1 - seat]
        return cls(lead, rules["rounds"] - round, rules["max_turns"], rules["advantage"])

    def turned(self) -> "Stakes":
        """Return the other side's stakes."""
        return self._replace(lead=-self.lead)


def decided(moves: Any) -> Any:
    """Return the rough chance that a round is won within `moves` moves, which is a number or an array."""
    return 1 - _GOES_ON**moves


@cache
def if_drawn(stakes: Stakes) -> float:
    """Return a side's chance of winning the game if this round adds no points."""
    if not stakes.later:
        return 0.5 if stakes.lead == 0 else float(stakes.lead > 0)
    then = stakes._replace(later=stakes.later - 1)
    played = (if_won(then, ARMY, ARMY) + if_lost(then, ARMY, ARMY)) / 2
    return if_drawn(then) + float(decided(stakes.max_turns)) * (played - if_drawn(then))


@cache
def if_won(stakes: Stakes, ours: int, theirs: int) -> float:
    """Return a side's chance of winning the game if it wins this round, from armies of these sizes.

    An army whose queen has fallen has the size 0.
    """
    ways = _ways_to_win(ours, theirs, stakes.advantage)
    worth = sum(way * if_drawn(stakes._replace(lead=stakes.lead + 1 + left)) for left, way in ways.items())
    return worth / sum(ways.values())


def if_lost(stakes: Stakes, ours: int, theirs: int) -> float:
    """Return a side's chance of winning the game if it loses this round, from armies of these sizes."""
    return 1 - if_won(stakes.turned(), theirs, ours)


@cache
def _ways_to_win(ours: int, theirs: int, advantage: str) -> dict[int, float]:
    """Return the chance of winning the round with each number of pieces left, if pieces fall at random."""
    if not ours or not theirs:
        return {ours: 1.0}
    if ours == theirs == 1:
        return {1: 0.5}
    upset = 0.7 * attack_odds(FLIER, QUEEN, advantage)  # not every fight has a queen in it
    ways = {ours: upset * (ours - 1) / (ours + theirs - 2)}
    sequels = [sizes for sizes in ((ours - 1, theirs), (ours, theirs - 1)) if all(sizes)]
    for sizes in sequels:
        for left, way in _ways_to_win(*sizes, advantage).items():
            ways[left] = ways.get(left, 0) + (1 - upset) * way / len(sequels)
    return ways
