"""A fight under way: its exact odds, and the two ways in which it can end."""

from functools import cache

from arena.games import Game, State, Throw


def odds(game: Game, fight: State) -> float:
    """The chance that seat 0 wins it."""
    thrown = fight["pending"].get("dice")
    return chance(_dice(game, fight), game.options["advantage"], tuple(thrown) if thrown else None)


def ends(game: Game, fight: State) -> tuple[State, State]:
    """What follows if seat 0 wins it, and if seat 1 does."""
    first, second = _dice(game, fight)
    fresh = _turn_of(0, fight)
    return (
        game.land(game.land(fresh, [6] * first)[0], [1] * second)[0],
        game.land(game.land(fresh, [1] * first)[0], [6] * second)[0],
    )


@cache
def chance(dice: tuple[int, int], advantage: str, thrown: tuple[int, ...] | None = None) -> float:
    """That the first of two fighters wins, with so many dice each, and perhaps its own already `thrown`."""
    count = sum if advantage == "sum" else max
    win = tie = 0.0
    for own_odds, own in [(1.0, thrown)] if thrown else Throw(0, dice[0]).odds():
        for other_odds, other in Throw(1, dice[1]).odds():
            win += own_odds * other_odds * (count(own) > count(other))
            tie += own_odds * other_odds * (count(own) == count(other))
    return win + tie * chance(dice, advantage) if thrown else win / (1 - tie)


def _dice(game: Game, fight: State) -> tuple[int, int]:
    return game.throw(_turn_of(0, fight)).dice, game.throw(_turn_of(1, fight)).dice


def _turn_of(seat: int, fight: State) -> State:
    return {**fight, "pending": {**fight["pending"], "seat": seat}}
