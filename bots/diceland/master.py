"""The house bot `master` for Diceland: the evaluator's best action, with a deeper look at close calls.

It sizes its search by the limit on a move and never reads the clock, so that a seed replays on any machine.
"""

from functools import lru_cache
from itertools import combinations
from pathlib import Path

import numpy as np

import arena.games.diceland
from arena.sdk import Action, Game, State, Turn, run

if __name__ == "__main__":  # the bots' SDK has no evaluators, so this bot's folder holds a copy of its own
    for package in (arena, arena.games.diceland):
        package.__path__.append(str(Path(__file__).parent))

from arena.games.diceland.evaluator import DicelandEvaluator, trained_network
from arena.games.diceland.evaluator.search import PIPS_GAINED
from arena.learning.search import chances_after

FULL_MS = 100  # with less time for a move, it looks no deeper than its own turn
HEXAGONS_PER_MS = 15  # it judges only so many actions, times the field's size, for each millisecond allowed
CLOSE = 0.02  # an action gets a deeper look if it is this close to the best
FINALISTS = {"place": 8, "attack": 3, "choose": 3, "move": 3}  # the most actions that get one
CARELESS = 0.3  # how often it expects the enemy to place on a random hexagon
REPLIES = 3  # the enemy attacks that the deeper look searches
OPENING = 3  # the pips that it will give up so as to attack first


def decide(turn: Turn) -> Action:
    if len(turn.legal) == 1:
        return turn.legal[0]
    state, actions = turn.state, turn.legal
    if state["phase"] == "place" and (hand := planned_hand(state, turn.seat)):
        state = state | {"hands": [hand if seat == turn.seat else state["hands"][seat] for seat in (0, 1)]}
        actions = [action for action in actions if action["place"] in hand[:-2]]
    if state["phase"] in ("place", "attack"):
        most = max(1, HEXAGONS_PER_MS * turn.move_ms // len(state["pips"]))
        actions = sorted(actions, key=lambda action: promise(state, action), reverse=True)[:most]
    quick, deep = evaluators(turn.game)
    chances = chances_after(quick, state, actions)
    ranked = np.argsort(-chances, kind="stable")[: FINALISTS[state["phase"]]]
    finalists = [at for at in ranked if chances[at] > chances.max() - CLOSE]
    is_decided = not CLOSE < chances.max() < 1 - CLOSE
    if len(finalists) == 1 or is_decided or turn.move_ms < FULL_MS:
        return actions[finalists[0]]
    if state["phase"] == "place":
        deeper = np.array([after_placed_reply(quick, state, actions[at]) for at in finalists])
    else:
        deeper = chances_after(deep, state, [actions[at] for at in finalists])
    return actions[finalists[(chances[finalists] + 2 * deeper).argmax()]]


def after_placed_reply(evaluator: DicelandEvaluator, state: State, action: Action) -> float:
    """Return the mover's chance after a placement, and after the enemy has then placed its highest die.

    The enemy may miss the best hexagon, so the mean over all of them counts for a share.
    """
    after = evaluator.game.after(state, action)
    if after["phase"] != "place":
        return float(chances_after(evaluator, state, [action])[0])
    highest = after["hands"][after["to_move"]][0]
    replies = [reply for reply in evaluator.game.legal(after) if reply["place"] == highest]
    chances = 1 - chances_after(evaluator, after, replies)
    return float(CARELESS * chances.mean() + (1 - CARELESS) * chances.min())


def planned_hand(state: State, seat: int) -> list[int] | None:
    """Return the seat's hand with the two dice to keep at its end, if the enemy places only its highest dice.

    Such an enemy will keep its lowest two, so the price of attacking first is known.
    """
    ours, theirs = state["hands"][seat], state["hands"][1 - seat]
    if any(
        owner == 1 - seat and pips < theirs[0]
        for owner, pips in zip(state["owner"], state["pips"], strict=True)
    ):
        return None
    needed = sum(theirs[-2:]) + (state["first"] != seat)
    worthwhile = [pair for pair in combinations(ours, 2) if needed <= sum(pair) <= sum(ours[-2:]) + OPENING]
    kept, hand = min(worthwhile, key=sum, default=ours[-2:]), ours.copy()
    for die in kept:
        hand.remove(die)
    return [*hand, *kept]


def promise(state: State, action: Action) -> float:
    """Return a quick guess at a placement's or an attack's worth: the die's pips, or the mean pips gained."""
    if "place" in action:
        return action["place"]
    attacker, partner = [*(state["pips"][at] for at in action["with"]), 0][:2]
    return PIPS_GAINED[state["pips"][action["attack"]], attacker, partner]


@lru_cache(maxsize=1)
def evaluators(game: Game) -> tuple[DicelandEvaluator, DicelandEvaluator]:
    return DicelandEvaluator(game), DicelandEvaluator(game, REPLIES)


if __name__ == "__main__":
    trained_network()  # before the clock runs
    run(decide)
